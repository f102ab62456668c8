"""What the report shows of groups. groups.html lays it out."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from ecpn_jax.drawing import figures
from ecpn_jax.grains.conventions import Weighting
from ecpn_jax.grains.flags import OF_SAMPLING
from ecpn_jax.report.groups import Group
from ecpn_jax.report.overview import Row, row_of, shared_grains


def group_row(number: int, group: Group, anchors: Mapping[str, str]) -> Row:
    """A group of one sample leads to that sample's section. `anchors` are the samples', by name."""
    anchor = f"group-{number}" if group.samples[1:] else anchors.get(group.samples[0], "")
    row = row_of(group.name, anchor, group.summary, group.plots)
    return row._replace(values=row.values | {"samples": len(group.samples)})


def group_section_of(row: Row, group: Group, anchors: Mapping[str, str]) -> dict[str, Any]:
    summary, plots = group.summary, group.plots
    return {
        "anchor": row.anchor,
        "group": group,
        "anchors": anchors,
        "figures": figures.sample_figures(summary, plots),
        "shared": {weighting: shared_grains(summary, plots, weighting) for weighting in get_args(Weighting)},
    }


def count_to_check(rows: Sequence[Row], groups: Sequence[Group]) -> int:
    """A sample that is only too small is no worry in a group that is large enough."""
    sound = (group for group in groups if set(OF_SAMPLING).isdisjoint(group.summary["flags"]))
    pooled = {name for group in sound for name in group.samples}
    cured = set(OF_SAMPLING) - {"no grains"}
    return sum(
        bool(set(row.flags) - (cured if row.name in pooled else set())) for row in rows if not row.checked
    )
