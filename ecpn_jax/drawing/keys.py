"""What the colours of the outlines stand for."""

from collections.abc import Mapping
from typing import Any

COUNTED, LEFT_OUT, QUADRAT, GAUGE = "#ffd60a", "#ff46c8", "#00dcff", "#5cff7a"
PORE, PORE_OPACITY = "#6400c8", 0.75

_CUT_WITHOUT_WEIGHT = {
    "weighted": "cut and stood in for by whole grains",
    "include": "",
    "exclude": "cut by the frame",
}


def describe_colours(
    summary: Mapping[str, Any], *, has_quadrat: bool, has_non_grains: bool
) -> tuple[str, str]:
    """Which grains have a weight in the headline values, and which have none."""
    weighting = summary["weighting"]
    reasons = [
        "under the cut-off" * bool(summary[f"cutoff_{summary['unit']}"]),
        "not a grain" * has_non_grains,
        "outside the quadrat" * has_quadrat,
        "on no grid node" * (weighting == "grid"),
        _CUT_WITHOUT_WEIGHT[summary["edge_rule"]],
    ]
    listed = ", or ".join(filter(None, reasons))
    return f"counted by {weighting}", f"no weight: {listed}" if listed else "no weight"
