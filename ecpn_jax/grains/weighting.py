"""Which grains count towards the statistics, and for how much."""

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.table import Table


def unit_of(pixel_size_mm: float | None) -> str:
    return "px" if pixel_size_mm is None else "mm"


def weigh(
    grains: Table, conventions: Conventions, pixel_size_mm: float | None = None
) -> dict[str, np.ndarray]:
    """(N,) the weight by number, by area and by grid; 0 for grains under the cut-off."""
    unit = unit_of(pixel_size_mm)
    require(f"b_axis_{unit}" in grains, "give the pixel size that the grains were measured with")
    area, b_axis = grains[f"area_{unit}2"], grains[f"b_axis_{unit}"]
    resolved = (b_axis >= conventions.cutoff(pixel_size_mm)) & (b_axis > 0)
    by_rule = {"weighted": grains["edge_weight"], "include": 1.0, "exclude": ~grains["cut_by_frame"]}
    count = resolved * np.asarray(by_rule[conventions.edge_rule], float)
    by_area = count * area
    if conventions.edge_rule == "weighted":
        by_area = _share_out_cut_area(grains[f"{conventions.axis}_{unit}"], resolved * area, count)
    return {"number": count, "area": by_area, "grid": by_area / area * grains["grid_nodes"]}


def _share_out_cut_area(size: np.ndarray, area: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Weights by area that add up to the area seen, cut grains included.

    Each whole grain takes on the area that its edge weight expects of cut grains like it, but never before
    cut grains that look as small have supplied that area. What is left over belongs to grains larger than any
    whole one, and stays with the largest cut grains at the size that they show. Edge weights alone would lose
    that area, and in a small frame they make the percentiles both low and erratic.
    """
    order = np.argsort(size, kind="stable")
    area, count = area[order], count[order]
    whole = count > 0
    cut, expected = area * ~whole, np.cumsum(area * (count - 1) * whole)
    left_over = np.clip(np.cumsum(cut) - expected.max(initial=0), 0, cut)
    shared = np.diff(np.minimum(expected, np.cumsum(cut - left_over)), prepend=0)
    weight = np.empty(len(size))
    weight[order] = area * whole + shared + left_over
    return weight
