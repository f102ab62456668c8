"""Reasons to distrust a sample's statistics."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecpn_jax.grains.table import Table

_FEWEST_GRAINS = 50
_NEAR_LIMIT_PX = 18
_MOST_AREA_NEAR_LIMIT = 0.25
_MOST_CUT_PERCENT = 50
_MOST_AREA_IN_PIECES = 0.05
_MOST_RESIDUAL_PX = 1.5
_LEAST_CONFIDENCE = 0.6

EXPLANATIONS = {
    "no grains": "No grain was found.",
    "few grains": f"Fewer than {_FEWEST_GRAINS} grains count towards the statistics.",
    "near resolution limit": (
        f"Over {_MOST_AREA_NEAR_LIMIT:.0%} of the grain area is in grains under {_NEAR_LIMIT_PX} px wide, "
        "so finer grains are probably missed."
    ),
    "frame too small": (
        f"Over {_MOST_CUT_PERCENT}% of the grain area is in grains that the frame cuts, "
        "so the coarse end is poorly sampled."
    ),
    "grains in pieces": (
        "Some labels cover separate regions. Each label is measured as one grain, so give each part of a "
        "split grain a label of its own."
    ),
    "poor alignment": f"The frames still differ by over {_MOST_RESIDUAL_PX} px after alignment.",
    "low confidence": f"The model's mean confidence is under {_LEAST_CONFIDENCE}.",
    "edits not measured": "The labels were edited after these numbers were made. Run ecpn measure again.",
    "last run failed": "The last run on this sample failed, so its files may be out of date.",
}


def find_flags(
    grains: Table,
    summary: Mapping[str, Any],
    *,
    pixel_size_mm: float | None = None,
    alignment_residual_px: float | None = None,
    corrected: bool = False,
) -> list[str]:
    """The keys of `EXPLANATIONS` that apply to a table and its summary."""
    area, b_axis = grains[f"area_{summary['unit']}2"], grains[f"b_axis_{summary['unit']}"]
    near_limit = b_axis < _NEAR_LIMIT_PX * (pixel_size_mm or 1)
    in_pieces = np.sum(area[grains["pieces"] > 1])
    confidence = summary["mean_confidence"]
    applies = {
        "no grains": not len(area),
        "few grains": len(area) and summary["grains_counted"] < _FEWEST_GRAINS,
        "near resolution limit": np.sum(area[near_limit]) > _MOST_AREA_NEAR_LIMIT * area.sum(),
        "frame too small": (summary["cut_by_frame_percent"] or 0) > _MOST_CUT_PERCENT,
        "grains in pieces": in_pieces > (0 if corrected else _MOST_AREA_IN_PIECES * area.sum()),
        "poor alignment": (alignment_residual_px or 0) > _MOST_RESIDUAL_PX,
        "low confidence": confidence is not None and confidence < _LEAST_CONFIDENCE,
    }
    return [flag for flag, raised in applies.items() if raised]
