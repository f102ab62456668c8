"""Reasons to distrust a sample's statistics."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecpn_jax.grains.table import Table

_FEWEST_GRAINS, _FEWEST_EFFECTIVE_GRAINS = 50, 10
_WIDEST_INTERVAL = 1.5
_LEAST_CUTOFF_PX = 8
_NEAR_LIMIT_PX = 18
_MOST_AREA_NEAR_LIMIT = 0.25
_MOST_CUT_PERCENT = 50
_MOST_AREA_IN_PIECES = 0.05
_MOST_RESIDUAL_PX = 1.5
_LEAST_CONFIDENCE = 0.6

EXPLANATIONS = {
    "no grains": "No grain was found. Check the picture and the mask, or give --grain-size.",
    "few grains": (
        f"Fewer than {_FEWEST_GRAINS} grains count by number, or a handful hold most of the weight. "
        "Take a wider view, or pool several photos in a group."
    ),
    "wide interval": (
        f"The 95% interval of D50 or D84 spans more than a factor of {_WIDEST_INTERVAL}. "
        "Quote the interval, check the heaviest grains' outlines, and pool more photos in a group."
    ),
    "near resolution limit": (
        f"Over {_MOST_AREA_NEAR_LIMIT:.0%} of the grain area is in grains under {_NEAR_LIMIT_PX} px wide, "
        "so finer grains are probably missed. Photograph from closer, or magnify more."
    ),
    "low cut-off": (
        f"The cut-off is under {_LEAST_CUTOFF_PX} px. Grains that small are mostly missed or mismeasured, "
        "so the fine end is not what it seems. Measure again with --cutoff 12px or more."
    ),
    "frame too small": (
        f"Over {_MOST_CUT_PERCENT}% of the grain area is in grains that the frame cuts, "
        "so the coarse end is poorly sampled. Take a wider view, or magnify less."
    ),
    "grains in pieces": (
        "Some labels cover separate regions. Each label is measured as one grain, so give each part of a "
        "split grain a label of its own."
    ),
    "poor alignment": (
        f"The frames still differ by over {_MOST_RESIDUAL_PX} px after alignment, which blurs outlines. "
        "Check that all show one field at one magnification, and take again or remove any that does not."
    ),
    "low confidence": (
        f"The model's mean confidence is under {_LEAST_CONFIDENCE}, so many outlines may be wrong. "
        "Correct them with ecpn review; for many such pictures, fine-tune on those with ecpn train."
    ),
    "no scale": (
        "The samples have no scale, so their pixels were taken to be of one size. "
        "Give --pixel-size unless they were all taken at one magnification."
    ),
    "samples left out": (
        "Some samples were not pooled: they have no scale, cannot be read, or are copies of another. "
        "Run ecpn measure on them with --pixel-size, or move the copies away."
    ),
    "partly dyed": (
        "Dye was found in only some samples, and the porosity is of those alone. If the others are tight or "
        "their dye was missed, it is too high. Give them a pores.png, or put them in another group."
    ),
    "edits not measured": "The labels were edited after these numbers were made. Run ecpn measure again.",
    "last run failed": (
        "The last run on this sample failed, so its files may be out of date. "
        "Mend what its error names, and run it again."
    ),
}


OF_SAMPLING = ("no grains", "few grains", "wide interval", "frame too small")
"""Those that pooling may cure."""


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
    cutoff_px = round(summary[f"cutoff_{summary['unit']}"] / (pixel_size_mm or 1), 6)
    applies = dict.fromkeys(summary_flags(summary), True) | {
        "near resolution limit": np.sum(area[near_limit]) > _MOST_AREA_NEAR_LIMIT * area.sum(),
        "low cut-off": len(area) > 0 and cutoff_px < _LEAST_CUTOFF_PX,
        "grains in pieces": in_pieces > (0 if corrected else _MOST_AREA_IN_PIECES * area.sum()),
        "poor alignment": (alignment_residual_px or 0) > _MOST_RESIDUAL_PX,
    }
    return [flag for flag in EXPLANATIONS if applies.get(flag)]


def summary_flags(summary: Mapping[str, Any]) -> list[str]:
    """Those that a summary alone tells, be it of one sample or of pooled ones."""
    counted, confidence = summary["grains_counted"], summary.get("mean_confidence")
    is_few = counted < _FEWEST_GRAINS or summary.get("grains_effective", counted) < _FEWEST_EFFECTIVE_GRAINS
    applies = {
        "no grains": not summary["grains"],
        "few grains": summary["grains"] and is_few,
        "wide interval": max(_interval_span(summary, percent) for percent in (50, 84)) > _WIDEST_INTERVAL,
        "frame too small": (summary.get("cut_by_frame_percent") or 0) > _MOST_CUT_PERCENT,
        "low confidence": confidence is not None and confidence < _LEAST_CONFIDENCE,
    }
    return [flag for flag, raised in applies.items() if raised]


def _interval_span(summary: Mapping[str, Any], percent: int) -> float:
    low, high = (
        summary[f"d{percent}_{summary['weighting']}_{end}_{summary['unit']}"] for end in ("low", "high")
    )
    return high / low if low and high else 1
