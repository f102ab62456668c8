"""The table and the curves that compare samples, or groups of them. overview.html shows these."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ecpn_jax.drawing import figures
from ecpn_jax.drawing.svg import COLOURS, without_size
from ecpn_jax.grains.sedimentology import FOLK_WARD_PERCENTS
from ecpn_jax.grains.summary import HEADLINE_PERCENTS
from ecpn_jax.report.wording import in_range, three_digits
from ecpn_jax.results.records import Record


class Basis(NamedTuple):
    """What sizes must share to be compared. The cut-off is in the unit, to three digits."""

    axis: str
    weighting: str
    unit: str
    edge_rule: str
    cutoff: float


class Row(NamedTuple):
    """`anchor` is the id of its section, and `values` are the sortable columns after its name."""

    name: str
    anchor: str
    flags: list[str]
    checked: bool
    basis: Basis
    values: dict[str, Any]
    on_one_grain: set[int]
    curve: list[float]


class Overview(NamedTuple):
    """Rows and their figures.

    Attributes:
      shared: those fields of `Basis` that all rows agree on.
      figures: an SVG and its number of curves for each axis, weighting and unit, the fullest first.
    """

    rows: Sequence[Row]
    shared: dict[str, Any]
    figures: list[tuple[str, int]]


class SharedGrain(NamedTuple):
    """Percentiles that fall on one grain. Results of release 0.1.0 do not say which."""

    percents: list[int]
    label: int | None

    @property
    def names(self) -> list[str]:
        return [f"D{percent}" for percent in self.percents]


def row_of(
    name: str, anchor: str, summary: Mapping[str, Any], plots: Mapping[str, Any], *, checked: bool = False
) -> Row:
    """The summary has its `flags` as a list."""
    axis, weighting, unit, edge_rule = (summary[field] for field in Basis._fields[:-1])
    basis = Basis(axis, weighting, unit, edge_rule, float(f"{summary[f'cutoff_{unit}'] or 0:.3g}"))
    values = {
        "grains": summary["grains"],
        "effective": summary.get("grains_effective"),
        **{f"d{percent}": summary[f"d{percent}_{weighting}_{unit}"] for percent in (16, 50, 84)},
        "d50_number": summary[f"d50_number_{unit}"],
        "sorting": summary["folk_ward_sorting_phi"],
        "class": summary.get("folk_ward_mean_class"),
        "mean": summary[f"folk_ward_mean_{unit}"],
        "no_grain": summary["no_grain_percent"],
        "porosity": summary.get("porosity_percent"),
        "with_porosity": summary.get("samples_with_porosity"),
    }
    on_one_grain = {each for shared in shared_grains(summary, plots, weighting) for each in shared.percents}
    curve = plots.get("curves", {}).get(weighting) or []
    return Row(name, anchor, summary["flags"], checked, basis, values, on_one_grain, curve[::2])


def shared_grains(summary: Mapping[str, Any], plots: Mapping[str, Any], weighting: str) -> list[SharedGrain]:
    """Those that take in a headline percentile."""
    labels, percents = plots.get("grains_at", {}).get(weighting), FOLK_WARD_PERCENTS.tolist()
    marks = labels or [summary[f"d{percent}_{weighting}_{summary['unit']}"] for percent in percents]
    on_mark = defaultdict[Any, list[int]](list)
    for percent, mark in zip(percents, marks, strict=True):
        on_mark[mark].append(percent)
    found = (SharedGrain(on, mark if labels else None) for mark, on in on_mark.items() if mark and on[1:])
    return [shared for shared in found if set(shared.percents) & set(HEADLINE_PERCENTS)]


def overview_of(rows: Sequence[Row]) -> Overview:
    drawn = [(_figure(alike, len(rows)), len(alike)) for alike in _sharing_axes(rows)]
    return Overview(rows, _shared(rows), drawn)


def first_release_figure(records: Iterable[Record]) -> str:
    """Release 0.1.0 wrote the fullest figure with no size and no notes, and a key only for a few curves."""
    for alike in _sharing_axes([row_of(each.name, "", each.summary, each.plots) for each in records]):
        axis, weighting, unit, *_ = alike[0].basis
        curves, keyed = [figures.Curve(row.name, row.curve) for row in alike], len(alike) <= len(COLOURS)
        return without_size(
            figures.compare_curves(curves, axis=axis, unit=unit, weighting=weighting, keyed=keyed)
        )
    return ""


def _shared(rows: Sequence[Row]) -> dict[str, Any]:
    columns = zip(Basis._fields, map(set, zip(*(row.basis for row in rows), strict=True)), strict=False)
    shared = {field: values.pop() for field, values in columns if len(values) == 1}
    return {field: value for field, value in shared.items() if field != "cutoff" or "unit" in shared}


def _sharing_axes(rows: Iterable[Row]) -> list[list[Row]]:
    alike = defaultdict[tuple[str, ...], list[Row]](list)
    for row in rows:
        if row.curve:
            alike[row.basis[:3]].append(row)
    return sorted(alike.values(), key=len, reverse=True)


def _figure(rows: Sequence[Row], total: int) -> str:
    """It is also a file of its own, so it says itself what the curves do not share."""
    (axis, weighting, unit, *_), shared = rows[0].basis, _shared(rows)
    cutoffs = in_range([row.basis.cutoff for row in rows], unit)
    rules = ", ".join(sorted({row.basis.edge_rule for row in rows}))
    captions = [
        f"Cut-off: {cutoffs}." if "cutoff" in shared else f"Cut-offs differ, from {cutoffs}.",
        f"Edge rule: {rules}." if "edge_rule" in shared else f"Edge rules differ: {rules}.",
    ]
    if len(rows) < total:
        captions.append(f"{len(rows):,} of {total:,} are shown: those with a curve in {unit} on these axes.")

    def note(basis: Basis) -> str:
        parts = {"cutoff": f"from {three_digits(basis.cutoff)} {unit}", "edge_rule": basis.edge_rule}
        return ", ".join(words for field, words in parts.items() if field not in shared)

    curves = [figures.Curve(row.name, row.curve, note(row.basis)) for row in rows]
    return figures.compare_curves(curves, axis=axis, unit=unit, weighting=weighting, captions=captions)
