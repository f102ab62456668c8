"""One end of a stripe, to a fraction of a pixel: plain, with a tick, or lost in the picture."""

from typing import NamedTuple

import numpy as np

from ecpn_jax.markings.stripes import Stripe, apart, core_rows

_BEYOND_PX = 6


class Tick(NamedTuple):
    centre: float
    width: float


class End(NamedTuple):
    """Attributes:
    edge: where the ink stops.
    reaches: how far ink runs up and down from there.
    is_plain: whether it stops squarely, clear of anything that looks like ink, such as a box's corner.
    """

    edge: float
    tick: Tick | None
    reaches: tuple[int, int]
    is_plain: bool


def end_of(view: np.ndarray, stripe: Stripe, way: int) -> End:
    """`way` is -1 for the left end and 1 for the right. Profiles here run outwards."""
    within = max(4, min(stripe.length // 3, 3 * stripe.thickness + 8))
    origin = stripe.right - within if way > 0 else stripe.left + within
    first = origin if way > 0 else origin - 1
    columns = range(first, first + way * (within + _BEYOND_PX), way)
    core = apart(view, stripe, core_rows(stripe), columns)
    line = core.mean(axis=0)
    edge = _crossing(line, within - 2, stripe.tolerance)
    inner = int(np.clip(round(edge or within) - 1 - (stripe.thickness > 2), 1, within + 2))
    ticks: dict[int, Tick] = {}
    reaches: list[int] = []
    clear, is_bent = [], False
    for rows in (range(stripe.top - 1, -1, -1), range(stripe.bottom, len(view))):
        rows = rows[: int(1.2 * stripe.length)]
        if len(rows) < 3:
            reaches.append(0)
            clear.append(True)
            continue
        profile = apart(view, stripe, rows[1 : 3 + stripe.thickness // 3], columns).mean(axis=0)
        centre = inner - 1 + int(profile[inner - 1 : inner + 2].argmin())
        level = max(stripe.tolerance, 0.5 * min(line[within:].max(), stripe.contrast))
        tick = _tick(profile, centre, stripe) if profile[centre] < 1.3 * level else None
        if tick and abs(tick.centre + tick.width / 2 - (edge or within)) <= 2:
            ticks[len(reaches)] = tick
        last = profile[max(0, inner - 3) : inner + 1]
        clear.append(last.min() > max(stripe.tolerance, 0.5 * float(np.median(last))))
        onward = apart(view, stripe, rows[:4], columns[within : within + 4]).min(axis=0)
        is_bent |= bool(
            onward.max() < max(stripe.tolerance, 0.35 * stripe.contrast) < 0.5 * np.median(profile)
        )
        along = apart(view, stripe, rows, columns[centre : centre + 1])[:, 0]
        reaches.append(int(np.append(along > max(level, 1.5 * profile[centre] * bool(tick)), True).argmax()))
    tick = ticks[max(ticks, key=lambda side: reaches[side])] if ticks else None
    if all(clear) and stripe.thickness > 3:
        tick = None
    is_plain = (
        edge is not None
        and not is_bent
        and abs(edge - within) <= 1.5
        and (all(clear) or (any(clear) and not tick))
    )
    if is_plain and not all(clear):  # then it must be square
        edges = [_crossing(row, within - 2, stripe.tolerance) or np.inf for row in core]
        is_plain = (
            len(core) > 2 and max(edges) < min(edges) + 0.5 and line[within + 1] > 0.5 * stripe.contrast
        )
    tick = tick and tick._replace(centre=origin + way * tick.centre)
    return End(origin + way * (edge or within), tick, (reaches[0], reaches[1]), is_plain)


def _crossing(profile: np.ndarray, start: int, least: float) -> float | None:
    """Where it has risen half way from the ink at `start` to the ground, if it rises sharply."""
    rises = np.flatnonzero(profile[start:] > profile[start] + 0.7 * least)
    if not len(rises):
        return None
    first = start + int(rises[0])
    ink, ground = profile[max(0, first - 3) : first].min(), profile[first : first + 3].max()
    if ground - ink < 1.3 * least:
        return None
    half = (ink + ground) / 2
    after = first - 1 + int((profile[first - 1 :] > half).argmax())
    if profile[after - 1] >= half or after == 0:
        return float(after)
    return float(after + 0.5 - (profile[after] - half) / (profile[after] - profile[after - 1]))


def _tick(profile: np.ndarray, centre: int, stripe: Stripe) -> Tick | None:
    outer = _crossing(profile, centre, stripe.tolerance)
    inner = _crossing(profile[::-1], len(profile) - 1 - centre, stripe.tolerance)
    if outer is None or inner is None:
        return None
    width = outer + inner - len(profile)
    return Tick(outer - width / 2, width) if width <= 2 * stripe.thickness + 3 else None
