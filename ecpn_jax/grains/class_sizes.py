"""The sizes of one class's grains, as if they were all the grains there are."""

from typing import Any

import numpy as np

from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.percentiles import bootstrap_intervals, weighted_percentiles
from ecpn_jax.grains.sedimentology import FOLK_WARD_PERCENTS, effective_number, folk_ward
from ecpn_jax.grains.summary import HEADLINE_PERCENTS, plain
from ecpn_jax.grains.table import Table
from ecpn_jax.grains.weighting import unit_of, weigh

_FEWEST_FOR_SPREAD = 10


def sizes_of_sample(grains: Table, conventions: Conventions, pixel_size_mm: float | None) -> dict[str, Any]:
    unit = unit_of(pixel_size_mm)
    size = grains[f"{conventions.axis}_{unit}"]
    weight = weigh(grains, conventions, pixel_size_mm)[conventions.weighting]
    return class_size_columns(size, weight, bootstrap_intervals(size, weight, HEADLINE_PERCENTS), unit)


def class_size_columns(size: np.ndarray, weight: np.ndarray, limits: np.ndarray, unit: str) -> dict[str, Any]:
    """`limits` are the (2, P) intervals of `HEADLINE_PERCENTS`. Few grains give none, and no sorting."""
    effective = effective_number(weight)
    is_few = effective < _FEWEST_FOR_SPREAD
    limits = np.where(is_few, np.nan, limits)
    columns: dict[str, Any] = {"grains_used": np.count_nonzero(weight), "grains_effective": effective}
    values = weighted_percentiles(size, weight, HEADLINE_PERCENTS)
    for percent, *sizes in zip(HEADLINE_PERCENTS, values, *limits, strict=True):
        columns |= {
            f"d{percent}{end}_{unit}": each for end, each in zip(("", "_low", "_high"), sizes, strict=True)
        }
    graphic = folk_ward(-np.log2(weighted_percentiles(size, weight, 100 - FOLK_WARD_PERCENTS)))
    sorting = np.nan if is_few else graphic.sorting
    return plain(columns | {f"folk_ward_mean_{unit}": 2**-graphic.mean, "folk_ward_sorting_phi": sorting})
