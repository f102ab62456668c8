"""Cumulative curves from single stones, from amounts in classes, and from cumulative percents."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ecpn_jax.comparing.entries import Size
from ecpn_jax.comparing.headings import Side
from ecpn_jax.errors import EcpnError

Points = list[tuple[float, float]]
"""Sizes in mm, with the percent finer."""

_SAME_SIZE = 0.035  # 22 for 22.6, and 0.063 for 0.0625
_LEAST_STONES_FOR_CLASSES = 20


class Tally(NamedTuple):
    """One row: a stone, or a class with its amount."""

    size: Size
    amount: float
    place: str


def of_stones(stones: Sequence[Tally]) -> Points:
    """Each stands at the middle of its share, as our grains do. Those such as "<2" make an open class.

    Where they differ, or measured stones lie among them, the open class takes in all up to the largest limit.
    """
    for size, _, place in stones:
        if not size.high:
            raise EcpnError(f"{place}: a stone cannot be of size 0; write <2 for sand, or leave it empty")
        if size.is_range:
            raise EcpnError(f"{place}: a range among single stones; give all as ranges, or none")
    bottom = max((size.high for size, _, _ in stones if not size.low), default=0)
    top = min((size.low for size, _, _ in stones if size.high == math.inf), default=math.inf)
    sizes = sorted(size.low for size, _, _ in stones if size.is_single and bottom <= size.low <= top)
    if not sizes:
        raise EcpnError(f"{stones[0].place}: no stone has a measured size between the open classes")
    under = sum(not size.low or size.high < bottom for size, _, _ in stones)
    ranks = [(bottom or sizes[0], under), *((size, under + n + 0.5) for n, size in enumerate(sizes))]
    ranks.append((sizes[-1] if top == math.inf else top, under + len(sizes)))
    return [(size, 100 * rank / len(stones)) for size, rank in ranks]


def tallied(stones: Sequence[Tally]) -> list[Tally] | None:
    """Stones that were noted by class, as ranges or as a gravelometer's holes, with the count of each."""
    counts, places = Counter(each.size for each in stones), {each.size: each.place for each in stones}
    has_singles = any(size.is_single for size in counts)
    if has_singles and (len(stones) < _LEAST_STONES_FOR_CLASSES or not _holes(stones)):
        return None
    return [Tally(size, count, places[size]) for size, count in counts.items()]


def with_unused_holes(tallies: Sequence[Tally]) -> list[Tally]:
    """A tally leaves out the classes of a gravelometer that no stone fell in."""
    if not (holes := _holes(tallies)):
        return list(tallies)
    step = math.gcd(*(hole - min(holes) for hole in holes))
    unused = (2 ** (hole / 2) for hole in range(min(holes), max(holes), step) if hole not in holes)
    return [*tallies, *(Tally(Size(size, size), 0, tallies[0].place) for size in unused)]


def _holes(tallies: Sequence[Tally]) -> set[int]:
    """The single sizes in half steps of phi, if they are a gravelometer's."""
    singles = {each.size.low for each in tallies if each.size.is_single}
    holes = {round(2 * math.log2(size)) for size in singles}
    return holes if len(singles) == len(holes) > 2 and all(map(_is_hole, singles)) else set()


def side_shown(tallies: Sequence[Tally], usual: Side) -> Side:
    """Which limit single sizes are, by the open classes: beside "<2", the class "2" must be from 2 up."""
    singles = sorted(size.low for size, _, _ in tallies if size.is_single)
    sure: dict[Side, str] = {}
    likely: dict[Side, str] = {}
    for size, _, place in tallies:
        if not size.low:
            adjoins = not size.high or _is_same(size.high, singles[0])
            (sure if adjoins else likely)["lower" if adjoins else "upper"] = place
        elif size.high == math.inf:
            adjoins = _is_same(size.low, singles[-1])
            (sure if adjoins else likely)["upper" if adjoins else "lower"] = place
    if len(sure) == 1:
        return next(iter(sure))
    if sure or (likely and usual not in likely):
        raise EcpnError(
            f"{max((sure or likely).values())}: each size could be its class's lower or upper limit; "
            "head the sizes 'retained on (mm)' or 'passes (mm)', or give ranges such as 16-22.6"
        )
    return usual


def of_classes(tallies: Sequence[Tally], side: Side) -> Points:
    """A gap of up to an eighth of a size, as between 8-15 and 16-31, is closed; a larger one is empty."""
    classes = sorted(_bounded(tallies, side))
    total = math.fsum(each.amount for each in classes)
    finer = [100 * math.fsum(each.amount for each in classes[:n]) / total for n in range(len(classes))]
    points: Points = []
    for (size, _, place), before, after in zip(classes, finer, [*finer[1:], 100.0], strict=True):
        last = points[-1][0] if points else 0
        if size.low < last and not (_is_same(size.low, last) and size.high > last):
            raise EcpnError(f"{place}: its class overlaps another; give each once, or add a column 'site'")
        if size.low > 1.125 * last:
            points.append((size.low, before))
        if size.high < math.inf:
            points.append((size.high, after))
    return [(size, min(round(percent, 10), 100.0)) for size, percent in points]


def of_cumulative(tallies: Sequence[Tally], *, is_finer: bool) -> Points:
    """A range's percent takes in the whole class."""
    has_ranges = any(each.size.is_range for each in tallies)
    rows = []
    for size, percent, place in tallies:
        limit = size.high if is_finer else size.low
        if not has_ranges and not 0 < limit < math.inf and size.high:  # "<2" or ">2" for the sieve itself
            others = {each.size.low for each in tallies if each.size.is_single}
            limit = 0 if others or percent > 99.5 else size.low or size.high
        if percent > 100.5:
            raise EcpnError(f"{place}: {percent:g} is more than 100%")
        if 0 < limit < math.inf:
            rows.append((limit, min(percent, 100) if is_finer else max(100 - percent, 0), place))
    rows.sort()
    for (smaller, percent, _), (larger, next_percent, place) in itertools.pairwise(rows):
        if smaller == larger and percent != next_percent:
            raise EcpnError(f"{place}: its size is there twice; give each once, or add a column 'site'")
        if next_percent < percent:
            trend = "finer must rise" if is_finer else "coarser must fall"
            raise EcpnError(f"{place}: the percent {trend} with size; check the number and the heading")
    points = [(size, float(percent)) for size, percent, _ in rows]
    if has_ranges:
        if max(each.amount for each in tallies) < 99:
            raise EcpnError(
                f"{tallies[-1].place}: the classes never reach 100%; give one size for each percent"
            )
        limits = [limit for each in tallies for limit in each.size]
        end = (min(limits), 0.0) if is_finer else (max(limits), 100.0)
        points = sorted([*points, end]) if 0 < end[0] < math.inf else points
    return points


def _bounded(tallies: Sequence[Tally], side: Side) -> list[Tally]:
    """With both limits. A row of signs, such as <2, <4 and <8, gives each class the limit of the next."""
    limits = sorted({limit for each in tallies for limit in each.size} | {0, math.inf})
    if len(limits) < 4:
        raise EcpnError(f"{tallies[0].place}: a curve needs classes of at least two sizes")
    below, above = dict(itertools.pairwise(limits[::-1])), dict(itertools.pairwise(limits))
    has_ranges, bounded = any(each.size.is_range for each in tallies), []
    for tally in tallies:
        low, high = tally.size
        if tally.size.is_single and has_ranges:
            raise EcpnError(f"{tally.place}: a single size among ranges; write it as a range, or with < or >")
        if tally.size.is_single and side == "middle":
            finer, coarser = below[low], above[low]
            low, high = math.sqrt(low * (finer or low**2 / coarser)), math.sqrt(low * coarser)
            high = high if coarser < math.inf else tally.size.low**2 / low
        elif not high or (tally.size.is_single and side == "lower") or (high == math.inf and not has_ranges):
            high = above[low]
        elif tally.size.is_single or (not low and not has_ranges):
            low = below[high]
        bounded.append(tally._replace(size=Size(low, high)))
    return bounded


def _is_hole(size: float) -> bool:
    return _is_same(size, 2 ** (round(2 * math.log2(size)) / 2))


def _is_same(size: float, other: float) -> bool:
    return math.isclose(size, other, rel_tol=_SAME_SIZE)
