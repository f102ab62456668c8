"""Our curve against a reference, like with like."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ecpn_jax.comparing.references import Reference
from ecpn_jax.grains.summary import CURVE_PERCENTS, HEADLINE_PERCENTS

# A stone is picked, as it is sieved, in proportion to the area that it shows (Kellerhals & Bray 1971).
WEIGHTING = "area"


class Difference(NamedTuple):
    """One percentile; None where it falls in an open class. Differences are ours less theirs, both cut."""

    percent: int
    ours_mm: float | None
    ours_above_cutoff_mm: float | None
    theirs_mm: float | None
    theirs_above_cutoff_mm: float | None
    difference_mm: float | None = None
    difference_percent: float | None = None
    difference_phi: float | None = None


class Comparison(NamedTuple):
    """Two curves from one cut-off up.

    Attributes:
      ours, theirs: those curves; None if nothing is known above the cut-off.
      cutoff_mm: ours; or the top of their open finest class, such as "<8", if that is larger.
      largest_gap_percent: our percent finer less theirs, where they are farthest apart.
    """

    reference: Reference
    ours: Reference | None
    theirs: Reference | None
    cutoff_mm: float
    differences: list[Difference]
    theirs_under_cutoff_percent: float | None
    largest_gap_percent: float | None
    largest_gap_at_mm: float | None

    def rows(self) -> list[dict[str, Any]]:
        """Of comparison.csv: one for each percentile."""
        of_curves = ("cutoff_mm", "theirs_under_cutoff_percent", "largest_gap_percent", "largest_gap_at_mm")
        shared = {name: getattr(self, name) for name in of_curves} | {"weighting": WEIGHTING}
        shared |= {name: getattr(self.reference, name) for name in ("kind", "stones", "read_as")}
        return [difference._asdict() | shared for difference in self.differences]


def compare(reference: Reference, curves: Mapping[str, Sequence[float]], cutoff_mm: float) -> Comparison:
    """`curves` are a sample's or a group's sizes in mm at `CURVE_PERCENTS`, by weighting."""
    all_ours = ours = None
    if sizes := tuple(curves.get(WEIGHTING, ())):
        all_ours = ours = Reference(
            kind="count", sizes_mm=sizes, percents_finer=CURVE_PERCENTS, in_classes=False
        )
    if reference.percents_finer[0] > 0 and reference.sizes_mm[0] > cutoff_mm:
        cutoff_mm = reference.sizes_mm[0]
        ours = ours and ours.above(cutoff_mm)[1]
    under, theirs = reference.above(cutoff_mm)
    differences = [
        _difference(
            percent,
            *(each.size_at(percent) if each else None for each in (all_ours, ours, reference, theirs)),
        )
        for percent in HEADLINE_PERCENTS
    ]
    gap, at_mm = _largest_gap(ours, theirs) if ours and theirs else (None, None)
    return Comparison(reference, ours, theirs, cutoff_mm, differences, under, gap, at_mm)


def _difference(
    percent: int, all_ours: float | None, ours: float | None, all_theirs: float | None, theirs: float | None
) -> Difference:
    apart = (ours - theirs, 100 * (ours / theirs - 1), math.log2(theirs / ours)) if ours and theirs else ()
    return Difference(percent, all_ours, ours, all_theirs, theirs, *apart)


def _largest_gap(ours: Reference, theirs: Reference) -> tuple[float | None, float | None]:
    """Classes are known only at their limits. Equal sizes make a step, which is tried from both sides."""
    sizes = sorted({*theirs.sizes_mm, *(() if theirs.in_classes else ours.sizes_mm)})
    gaps = []
    for size in sizes:
        for side in (size, math.nextafter(size, math.inf)):
            our_percent, their_percent = ours.percent_under(side), theirs.percent_under(side)
            if our_percent is not None and their_percent is not None:
                gaps.append((our_percent - their_percent, size))
    return max(gaps, key=lambda gap: abs(gap[0])) if gaps else (None, None)
