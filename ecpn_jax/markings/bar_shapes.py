"""From a stripe to the whole bar that it is part of, and to that bar's two ends."""

from typing import NamedTuple

import numpy as np

from ecpn_jax.boxes import Box, box_of, widened
from ecpn_jax.markings.bar_ends import End, end_of
from ecpn_jax.markings.inks import impurity, runs_of
from ecpn_jax.markings.stripes import SHORTEST_PX, Stripe, apart, core_rows, track_of, wobble

CUT = "the scale bar is cut by the picture's edge"
HIDDEN = "an end of the scale bar cannot be told from the picture behind it"
BROKEN = "the scale bar is in pieces"
_MOST_WOBBLE = 0.55


class Shape(NamedTuple):
    """Attributes:
    start, stop: the columns between which it measures.
    box: round its ticks too.
    doubt: why its ends may be wrong.
    gap: between its two halves, where its label must be.
    hollow: what its line and ticks enclose, with a second line.
      wobble: see `stripes.wobble`.
    """

    stripe: Stripe
    start: float
    stop: float
    box: Box
    is_ticked: bool
    doubt: str = ""
    gap: Box | None = None
    hollow: Box | None = None
    wobble: float = 0


def shape_of(view: np.ndarray, stripe: Stripe) -> Shape | None:
    """None if no software drew it as a bar."""
    parts, is_open = _alternation(view, stripe)
    if len(parts) == 1 and stripe.length < max(SHORTEST_PX // 2, 2 * stripe.thickness):
        return None
    unevenness = wobble(view, stripe)
    if unevenness > _MOST_WOBBLE:
        return None
    if len(parts) > 1:
        whole = stripe._replace(left=parts[0].left, right=parts[-1].right)
        first, last = end_of(view, parts[0], -1), end_of(view, parts[-1], 1)
        is_even = np.ptp([part.length for part in parts]) <= 2 + 0.02 * stripe.length
        is_clear = is_even and first.is_plain and last.is_plain and not is_open
        shape = Shape(whole, first.edge, last.edge, whole.box, True, "" if is_clear else HIDDEN)
    else:
        shape = _with_ends(view, *_joined(view, stripe))
    whole = shape.stripe
    if len(parts) == 1 and whole.length > stripe.length and not shape.gap:
        unevenness = wobble(view, whole)
    cuts = (whole.left <= 0) + (whole.right >= view.shape[1])
    if cuts == 2 or whole.length < max(SHORTEST_PX, 3 * whole.thickness) or _is_corner(shape):
        return None
    box = widened(shape.box, 0, view.shape)
    runs_out = shape.is_ticked and (box[0].start == 0 or box[0].stop == len(view))  # as a cut box's sides do
    doubt = CUT if cuts or runs_out else shape.doubt
    return shape._replace(box=box, doubt=doubt, wobble=unevenness if len(parts) < 3 else 0)


def _is_corner(shape: Shape) -> bool:
    """Of a frame or a table, whose sides are too long for ticks."""
    return shape.is_ticked and shape.box[0].stop - shape.box[0].start > 0.9 * shape.stripe.length


def _alternation(view: np.ndarray, stripe: Stripe) -> tuple[list[Stripe], bool]:
    """The equal black and white parts of which it is one, and whether more might lie unseen beyond."""
    if stripe.thickness < 3 or np.ptp(stripe.colour) > 40 or impurity(stripe.colour) > 50:
        return [stripe], False
    colours = stripe.colour, np.full(3, 0 if stripe.colour[0] > 127 else 255, np.float32)
    parts, is_open, slack = [stripe], False, 3 + stripe.length // 12 + stripe.thickness // 3
    for way in (-1, 1):
        last, unseen = stripe, []
        for count in range(1, 21):
            left = last.right if way > 0 else last.left - stripe.length
            part = stripe._replace(left=left, right=left + stripe.length, colour=colours[count % 2])
            if part.left < 0 or part.right > view.shape[1]:
                rest = range(max(0, part.left), min(view.shape[1], part.right))
                if len(rest) < 2 or np.median(apart(view, part, core_rows(part), rest)) < 45:
                    unseen.append(part)
                break
            track = track_of(view, part._replace(tolerance=40), slack + 4)
            runs = (
                runs_of(track.on < np.clip(0.5 * np.median(np.maximum(track.above, track.below)), 20, 70))
                + track.left
            )
            covering = runs[(runs[:, 0] <= part.left + slack) & (runs[:, 1] >= part.right - slack)]
            if not len(covering):
                break
            inner = slice(max(0, part.left - track.left), part.right - track.left)
            shows = np.mean(np.minimum(track.above, track.below)[inner] > track.on[inner] + 15) > 0.3
            if covering[0, 1] - covering[0, 0] <= stripe.length + slack:
                left, right = covering[0].tolist()
                contrast = float(np.median(np.maximum(track.above, track.below)[inner]))
                last = part._replace(
                    left=left, right=right, tolerance=max(14, contrast / 4), contrast=contrast
                )
                unseen.append(last)
                if shows or count % 2 == 0:
                    parts, unseen = parts + unseen, []
            else:
                unseen.append(part)
                break
        is_open |= bool(unseen)
    return sorted(parts, key=lambda part: part.left), is_open


def _joined(view: np.ndarray, stripe: Stripe) -> tuple[Stripe, Box | None, str]:
    """With the other half, if there is one in line with it; the gap between them; and any doubt."""
    track = track_of(view, stripe, 4 * stripe.length + 200)
    shows = np.minimum(track.above, track.below) > track.on + max(15, 0.2 * stripe.contrast)
    pieces = [
        stripe._replace(left=track.left + start, right=track.left + stop)
        for start, stop in runs_of(track.inked).tolist()
        if stop - start >= max(8, 1.5 * stripe.thickness) and shows[start:stop].mean() > 0.4
    ]
    whole, others = stripe, []
    for piece in sorted(pieces, key=lambda piece: abs(piece.left - stripe.left)):
        gap = max(piece.left - whole.right, whole.left - piece.right)
        if gap <= 2:
            whole = whole._replace(left=min(whole.left, piece.left), right=max(whole.right, piece.right))
        elif gap < 12 or (piece.length > 0.4 * stripe.length and wobble(view, piece) <= _MOST_WOBBLE):
            others.append(piece)
    if len(others) != 1 or abs(others[0].length - whole.length) > 4 + 0.15 * whole.length:
        return whole, None, BROKEN if others else ""
    one, other = sorted([whole, *others], key=lambda piece: piece.left)
    gap_box = box_of(stripe.top, one.right, stripe.bottom, other.left)
    return whole._replace(left=one.left, right=other.right), gap_box, ""


def _with_ends(view: np.ndarray, stripe: Stripe, gap: Box | None, doubt: str) -> Shape:
    first, last = ends = end_of(view, stripe, -1), end_of(view, stripe, 1)
    up, down = (min(first.reaches[side], last.reaches[side]) for side in (0, 1))
    box = box_of(stripe.top - up, stripe.left, stripe.bottom + down, stripe.right)
    if chequered := _chequered(view, stripe, first, last):
        return chequered
    if first.tick and last.tick and abs(first.tick.width - last.tick.width) <= 1.5 + 0.2 * last.tick.width:
        hollow = _hollow(view, stripe, up, down)
        # Some programs measure between the ticks' centres and some over them. Half way errs least.
        start, stop = first.tick.centre - first.tick.width / 4, last.tick.centre + last.tick.width / 4
        return Shape(stripe, start, stop, box, True, doubt, gap, hollow)
    # An L gives the scale of both axes.
    arms = [end.tick is not None and abs(max(end.reaches) / stripe.length - 1) < 0.1 for end in ends]
    start, stop = (
        end.tick.centre if arm and end.tick else end.edge for end, arm in zip(ends, arms, strict=True)
    )
    if not all(end.is_plain or arm for end, arm in zip(ends, arms, strict=True)):
        doubt = doubt or HIDDEN
    return Shape(stripe, start, stop, box, False, doubt, gap)


def _hollow(view: np.ndarray, stripe: Stripe, up: int, down: int) -> Box | None:
    reach = max(up, down)
    far = (
        range(stripe.top - up, stripe.top) if up > down else range(stripe.bottom, stripe.bottom + down)[::-1]
    )
    if reach < stripe.thickness + 2:
        return None
    across = apart(view, stripe, far[: min(reach - 1, 3 + reach // 8)], range(stripe.left, stripe.right))
    if np.mean(across.min(axis=0) < 0.5 * stripe.contrast) < 0.85:
        return None
    return box_of(min(far), stripe.left, max(far) + 1, stripe.right)


def _chequered(view: np.ndarray, stripe: Stripe, first: End, last: End) -> Shape | None:
    """If it is the outline of a bar whose parts are inked in turn."""
    pen, columns = stripe.thickness, range(stripe.left, stripe.right)
    for side, rows in enumerate(
        (range(stripe.top - 3, stripe.top - 1), range(stripe.bottom + 1, stripe.bottom + 3))
    ):
        blocks = runs_of(apart(view, stripe, rows, columns).mean(axis=0) < 0.5 * stripe.contrast)
        blocks = blocks[blocks[:, 1] - blocks[:, 0] > pen + 2]
        parts = np.diff(np.unique([0, *blocks.ravel(), stripe.length]))
        parts = parts[parts > pen + 2]
        if 3 <= len(parts) <= 20 and np.ptp(parts) <= 2 * pen + 3 and parts.min() > 2 * pen + 2:
            if min(first.reaches[side], last.reaches[side]) < 2:  # no outline closes it
                continue
            reach = max(first.reaches[side], last.reaches[side])
            top, bottom = (stripe.top, stripe.bottom + reach) if side else (stripe.top - reach, stripe.bottom)
            box = box_of(top, stripe.left, bottom, stripe.right)
            # Dark rock that touches an end lengthens it, but not the inner parts.
            surplus = last.edge - first.edge - len(parts) * parts[1:-1].mean()
            doubt = HIDDEN if surplus > pen + max(2, 0.01 * stripe.length) else ""
            return Shape(stripe, first.edge + pen / 4, last.edge - pen / 4, box, True, doubt)
    return None
