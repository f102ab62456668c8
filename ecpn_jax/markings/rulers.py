"""The scale of a photo, from the regular marks of a ruler, tape or scale card that lies in it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.graduation_units import OTHER_WAY, period_in_mm
from ecpn_jax.markings.graduations import Level, find_levels, straighten
from ecpn_jax.markings.ruler_bodies import Body, find_body
from ecpn_jax.markings.ruler_marks import Marks, are_regular, is_on_a_mesh, purity_of, squared
from ecpn_jax.markings.ruler_rows import Row, trace_row
from ecpn_jax.markings.ruler_sampling import Pyramid
from ecpn_jax.markings.ruler_seeds import Seed, find_seeds
from ecpn_jax.markings.sighting import Sighting

_MOST_TRACED_A_LEVEL, _LEAST_PROMISE = 16, 2.0
_MOST_RULERS = 12
_MOST_PERSPECTIVE = 0.12  # the change in spacing from end to end
_MOST_DISAGREEMENT = 0.04
_WIDEST_BLOCKS, _WIDEST_TICKS = 3.5, 11  # periods
_LEAST_RIVAL = 0.15


class _Ruler(NamedTuple):
    row: Row
    marks: Marks
    body: Body


def find_ruler(frame: np.ndarray, spacing_mm: float) -> Sighting:
    """Measure the ruler in an (H, W, 3) uint8 frame, whose marks are `spacing_mm` apart.

    Raises:
      EcpnError: if there is none, or the scale is in doubt.
    """
    pyramid = Pyramid(frame)
    rulers = _rulers(frame, pyramid)
    if not rulers:
        raise EcpnError(
            "no ruler was found; it needs five or more even marks in clear view, at least 6 px apart. "
            f"Use a closer photo, {OTHER_WAY}"
        )
    best = rulers[0]
    period_mm = _period_mm(pyramid, best, spacing_mm)
    _require_no_perspective(best.row)
    outlines = [best.body.outline(best.row)]
    for other in rulers[1:]:
        if _agrees(pyramid, other, best, spacing_mm, best.row.period_px / period_mm):
            outlines.append(other.body.outline(other.row))
    ends = best.row.repeats[[0, -1]]
    start, end = best.row.points(ends + _first_mark(best), best.marks.clearest).tolist()
    return Sighting(tuple(start), tuple(end), float(np.ptp(ends) * period_mm), tuple(outlines))


def _rulers(frame: np.ndarray, pyramid: Pyramid) -> list[_Ruler]:
    """The best row of each object, and the best of those first."""
    rulers: list[_Ruler] = []
    rows = sorted(_regular_rows(pyramid), key=lambda found: -_worth(*found))
    for row, marks in rows:
        if len(rulers) == _MOST_RULERS or any(each.body.holds(each.row, row.origin) for each in rulers):
            continue
        body = find_body(frame, row, marks)
        if _is_printed(row, marks, body):
            rulers.append(_Ruler(row, marks, body))
    return rulers


def _is_printed(row: Row, marks: Marks, body: Body) -> bool:
    if marks.squareness < 0.45:
        # Numerals and blurred ticks are as round as pebbles, but lie on something plain and straight.
        is_on_paper = body.has_straight_sides and body.plain_width > max(0.6, 0.15 * body.width)
        is_on_paper &= marks.length < 1.5 or len(row.repeats) >= 20  # a net's strings are long
        return is_on_paper and marks.kind != "blocks" and len(row.repeats) >= 10
    if marks.length > 0.9 and _may_be_a_tread(row, marks, body):
        return False
    if body.has_straight_sides:
        return True
    # With no body to vouch for them, marks must be many or flawless. Paper is smoother than the ground.
    purity, (fewest, least_purity) = (
        purity_of(row, marks),
        (7, 0.92) if marks.kind == "blocks" else (18, 0.78),
    )
    is_many = len(row.repeats) >= fewest and purity > least_purity
    is_flawless = marks.purity > 0.955 or (purity > max(0.9, least_purity) and body.plain_width > 0.6)
    return (is_many or is_flawless) and len(row.repeats) > 0.7 * row.span


def _may_be_a_tread(row: Row, marks: Marks, body: Body) -> bool:
    """Of long stripes. Those of a boot or a tyre are few, with bare ground between and beside them."""
    is_few = len(row.repeats) < 10
    is_on_paper = body.has_straight_sides and (body.plain_width > 0.1 or body.width < 2.5 * marks.length)
    if marks.kind == "ticks":
        return is_few and not is_on_paper and not (marks.are_thin and marks.squareness > 0.8)
    is_exact = (not is_few or (marks.squareness > 0.7 and marks.purity > 0.93)) and row.scatter < 0.015
    return not (is_exact and (is_on_paper or marks.length < 1.1))


def _worth(row: Row, marks: Marks) -> float:
    # Among few marks, one false one spoils the fit.
    trust = row.likeness**30 if len(row.repeats) <= 5 else 1
    return trust * row.period_px * len(row.repeats) * marks.purity**4 * max(marks.squareness, 0.4)


def _regular_rows(pyramid: Pyramid) -> Iterator[tuple[Row, Marks]]:
    traced: list[tuple[Row, tuple[float, float]]] = []
    tries: Counter[int] = Counter()
    for seed in find_seeds(pyramid):
        if seed.promise < _LEAST_PROMISE or tries[seed.level] == _MOST_TRACED_A_LEVEL:
            continue
        if any(_repeats(seed, row, sides) for row, sides in traced):
            continue
        tries[seed.level] += 1
        row = trace_row(pyramid, seed)
        if row is None or (len(row.repeats) < 5 and row.likeness < 0.93):
            continue
        row, marks = squared(pyramid, row)
        if are_regular(row, marks):
            if len(row.repeats) > 5 and row.likeness > 0.9:
                traced.append((row, marks.sides))
            if not is_on_a_mesh(pyramid, row, marks):
                yield row, marks


def _repeats(seed: Seed, row: Row, sides: tuple[float, float]) -> bool:
    """Whether the seed would only give that row again, or every second or third mark of it."""
    along, across = row.places(seed.point)
    is_on_row = row.repeats[0] - 1 < along < row.repeats[-1] + 1 and sides[0] - 0.2 < across < sides[1] + 0.2
    return bool(is_on_row and np.hypot(*seed.step) > 0.8 * row.period_px)


def _period_mm(pyramid: Pyramid, ruler: _Ruler, spacing_mm: float) -> float:
    row, marks, body = ruler
    face = straighten(pyramid, row, body, marks)
    levels = find_levels(face)
    if not (fits := [level for level in levels if abs(level.period - 1) < 0.03]):
        # The row may be of every second or third mark.
        fits = [
            level
            for level in levels
            if level.is_firm and abs(round(1 / level.period) * level.period - 1) < 0.02
        ]
    own = fits[0] if fits else Level(1.0, marks.kind, marks.purity, 1)
    widest = np.clip(0.6 * row.span, 3, _WIDEST_BLOCKS if own.kind == "blocks" else _WIDEST_TICKS)
    if own.period > 0.9 and body.width * own.lines / len(face.grey) > widest:
        raise EcpnError(
            f"the regular marks that were found seem a mesh or cloth; crop that away, {OTHER_WAY}"
        )
    is_vague = marks.squareness < 0.45 and own.clarity < 0.7
    if is_vague or (len(row.repeats) < 5 and 0.012 < abs(own.period - 1) < 0.03):
        raise EcpnError(f"too few of the ruler's marks are in clear view; use another photo, {OTHER_WAY}")
    own = own._replace(period=1 / round(1 / own.period))
    if own.period == 1 and (own.kind == "blocks") != (marks.kind == "blocks"):
        own = own._replace(kind=marks.kind if marks.purity > 0.88 else "unclear")
    # A clear ruler may be eight times as wide as its ticks are long.
    is_opaque = body.has_straight_sides and (
        body.plain_width > 0.6 or own.clarity > 0.8 or np.ptp(marks.profile) > 80
    )
    width = body.width if is_opaque or own.kind == "blocks" else max(body.width, 8 * marks.length)
    return period_in_mm(face, own, levels, width, spacing_mm)


def _require_no_perspective(row: Row) -> None:
    change = 2 * abs(row.shrinkage) * (row.span - 1)
    if change > _MOST_PERSPECTIVE:
        raise EcpnError(
            f"the ruler's marks are {change:.0%} further apart at one end than at the other, so the photo is "
            "oblique and has no single scale; give a quadrat's corners and size instead"
        )


def _agrees(pyramid: Pyramid, other: _Ruler, best: _Ruler, spacing_mm: float, px_per_mm: float) -> bool:
    """False for a doubtful thing. A clear ruler with another scale is an error."""
    try:
        ratio = other.row.period_px / _period_mm(pyramid, other, spacing_mm) / px_per_mm
    except EcpnError:
        return False
    is_same = abs(ratio - 1) < _MOST_DISAGREEMENT
    if not is_same and _worth(other.row, other.marks) > _LEAST_RIVAL * _worth(best.row, best.marks):
        raise EcpnError(
            f"two rulers give different scales, {1 / px_per_mm:.3g} and {1 / px_per_mm / ratio:.3g} "
            f"mm a pixel; crop one away, give a quadrat if the photo is oblique, {OTHER_WAY}"
        )
    return is_same


def _first_mark(ruler: _Ruler) -> float:
    """How far from a repeat its tick is, or the edge of its block, in periods."""
    profile = ruler.marks.profile
    if ruler.marks.kind == "blocks":
        return float(np.argmax(np.abs(np.roll(profile, -1) - profile)) + 1) / len(profile) - 0.5
    return float(np.argmax(np.abs(profile - np.median(profile))) + 0.5) / len(profile) - 0.5
