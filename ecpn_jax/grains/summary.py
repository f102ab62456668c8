"""A sample's statistics from its table of grains, under stated conventions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.grains import sedimentology, stereology
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.percentiles import bootstrap_intervals, weighted_percentiles
from ecpn_jax.grains.table import Table
from ecpn_jax.grains.weighting import unit_of, weigh

PERCENTS = (5, 10, 16, 25, 50, 75, 84, 90, 95)
HEADLINE_PERCENTS = (16, 50, 84)
CURVE_PERCENTS = tuple(range(101))
BINS_PER_PHI = 4
ROSE_SECTORS = 18
SHAPES = ("aspect_ratio", "circularity", "solidity", "roundness")

_SPACE_FILLING_PERCENT = 5


class Statistics(NamedTuple):
    """Plain numbers and text, with None where there is nothing to measure.

    Attributes:
      summary: the sample's columns of summary.csv.
      percentiles: the rows of percentiles.csv.
      plots: `curves` (the size at each of `CURVE_PERCENTS`, by weighting), `histogram` (percent in each bin
        of log2 size, from `first_bin / BINS_PER_PHI` up) and `rose` (percent in each sector).
      weight_by: (N,) what each grain counts for, by weighting.
    """

    summary: dict[str, Any]
    percentiles: list[dict[str, Any]]
    plots: dict[str, Any]
    weight_by: dict[str, np.ndarray]


def summarise(
    grains: Table,
    *,
    area_px: int,
    pixel_size_mm: float | None = None,
    conventions: Conventions | None = None,
) -> Statistics:
    """Statistics of a table from `measure_grains`. docs/outputs.md defines them.

    Args:
      area_px: the number of pixels on the sample, in grains or not.
      pixel_size_mm: as given to `measure_grains`.
    """
    conventions = conventions or Conventions()
    weight_by = weigh(grains, conventions, pixel_size_mm)
    size = grains[f"{conventions.axis}_{unit_of(pixel_size_mm)}"]
    limits_by = {name: bootstrap_intervals(size, weight, PERCENTS) for name, weight in weight_by.items()}
    sample_area = area_px * (pixel_size_mm or 1.0) ** 2
    return describe(grains, weight_by, limits_by, sample_area, pixel_size_mm, conventions)


def describe(
    grains: Table,
    weight_by: dict[str, np.ndarray],
    limits_by: dict[str, np.ndarray],
    sample_area: float,
    pixel_size_mm: float | None,
    conventions: Conventions,
) -> Statistics:
    """Statistics of grains that have been weighed.

    Args:
      limits_by: (2, P) the intervals of `PERCENTS`, by weighting.
      sample_area: in the table's unit.
    """
    unit = unit_of(pixel_size_mm)
    size, area, count = grains[f"{conventions.axis}_{unit}"], grains[f"area_{unit}2"], weight_by["number"]
    as_seen = weigh(grains, replace(conventions, edge_rule="include"), pixel_size_mm)["area"]

    percentiles = [
        row
        for name in weight_by
        for row in _percentile_rows(size, weight_by[name], limits_by[name], name, unit)
    ]
    no_grain_percent = 100 * (1 - area.sum() / (sample_area or np.nan))
    summary = {
        "grains": len(size),
        "grains_counted": np.count_nonzero(count),
        **_percentile_columns(percentiles, unit),
        f"d50_area_with_cut_grains_{unit}": weighted_percentiles(size, as_seen, 50),
        **_sedimentology(size, weight_by[conventions.weighting], unit),
        f"sample_area_{unit}2": sample_area,
        "no_grain_percent": np.round(no_grain_percent, 9) + 0.0,
        "cut_by_frame_percent": 100 * _mean(grains["cut_by_frame"], area),
        **_stereology(grains, count, unit, space_filling=no_grain_percent < _SPACE_FILLING_PERCENT),
        **(_saltykov(grains[f"equivalent_diameter_{unit}"], count, unit) if conventions.saltykov else {}),
        **_shape(grains, count),
        "mean_confidence": _mean(grains["confidence"], as_seen),
        "unit": unit,
        "axis": conventions.axis,
        f"cutoff_{unit}": conventions.cutoff(pixel_size_mm),
        "edge_rule": conventions.edge_rule,
        "weighting": conventions.weighting,
    }
    plots = (
        _plots(size, grains["orientation_deg"], weight_by, conventions.weighting)
        if weight_by["area"].any()
        else {}
    )
    return Statistics(plain(summary), [plain(row) for row in percentiles], plots, weight_by)


def with_fabric(
    summary: Mapping[str, Any], porosity: Mapping[str, Any], packing: Mapping[str, Any]
) -> dict[str, Any]:
    """With those columns after `no_grain_percent`."""
    columns = {**porosity, **packing}
    others = [(name, value) for name, value in summary.items() if name not in columns]
    place = [name for name, _ in others].index("no_grain_percent") + 1
    return dict([*others[:place], *columns.items(), *others[place:]])


def _percentile_rows(
    size: np.ndarray, weight: np.ndarray, limits: np.ndarray, weighting: str, unit: str
) -> list[dict[str, Any]]:
    values = weighted_percentiles(size, weight, PERCENTS)
    names = ("weighting", "percent", f"size_{unit}", f"low_{unit}", f"high_{unit}")
    rows = zip(PERCENTS, values, *limits, strict=True)
    return [dict(zip(names, (weighting, *row), strict=True)) for row in rows]


def _percentile_columns(rows: list[dict[str, Any]], unit: str) -> dict[str, float]:
    named = [(f"d{row['percent']}_{row['weighting']}", row) for row in rows]
    return {f"{name}_{unit}": row[f"size_{unit}"] for name, row in named} | {
        f"{name}_{limit}_{unit}": row[f"{limit}_{unit}"]
        for name, row in named
        if row["percent"] in HEADLINE_PERCENTS
        for limit in ("low", "high")
    }


def _sedimentology(size: np.ndarray, weight: np.ndarray, unit: str) -> dict[str, Any]:
    """Sorting, skewness and kurtosis need no scale; phi itself and the size classes do."""
    size, weight = size[weight > 0], weight[weight > 0]
    phi_percentiles = -np.log2(weighted_percentiles(size, weight, 100 - sedimentology.FOLK_WARD_PERCENTS))
    effective = sedimentology.effective_number(weight)
    columns: dict[str, Any] = {"grains_used": len(size), "grains_effective": effective}
    for method, found in (
        ("folk_ward", sedimentology.folk_ward(phi_percentiles)),
        ("moment", sedimentology.moments(-np.log2(size), weight)),
    ):
        columns[f"{method}_mean_{unit}"] = 2**-found.mean
        if unit == "mm":
            columns[f"{method}_mean_phi"] = found.mean
            columns[f"{method}_mean_class"] = sedimentology.wentworth_class(2**-found.mean)
        columns[f"{method}_sorting_phi"] = found.sorting
        columns |= {f"{method}_{name}": getattr(found, name) for name in found._fields[2:]}
    if unit == "mm":
        for name, percent in sedimentology.wentworth_percents(size, weight).items():
            columns[f"{name.replace(' ', '_')}_percent"] = percent
    return sedimentology.without_unfounded_classes(columns, effective)


def _stereology(grains: Table, count: np.ndarray, unit: str, *, space_filling: bool) -> dict[str, float]:
    mean_area = _mean(grains[f"area_{unit}2"], count)
    intercept = np.pi * mean_area / _mean(grains[f"perimeter_{unit}"], count)
    columns = {f"mean_intercept_{unit}": intercept}
    if unit == "mm":
        columns["astm_g_intercept"] = stereology.astm_from_intercept(intercept) if space_filling else np.nan
        columns["astm_g_planimetric"] = (
            stereology.astm_from_density(1 / mean_area) if space_filling else np.nan
        )
    return columns


def _saltykov(diameters: np.ndarray, count: np.ndarray, unit: str) -> dict[str, float]:
    sizes = stereology.saltykov_percentiles(diameters, count, HEADLINE_PERCENTS)
    return {
        f"d{percent}_saltykov_{unit}": size for percent, size in zip(HEADLINE_PERCENTS, sizes, strict=True)
    }


def _shape(grains: Table, count: np.ndarray) -> dict[str, float]:
    """Means by number. An axis has no head or tail, so its angle is doubled before averaging."""
    doubled = np.radians(2 * grains["orientation_deg"])
    cosine, sine = _mean(np.cos(doubled), count), _mean(np.sin(doubled), count)
    return {f"mean_{name}": _mean(grains[name], count) for name in SHAPES} | {
        "mean_orientation_deg": np.degrees(np.arctan2(sine, cosine) / 2).round(6) % 180,
        "orientation_strength": np.hypot(cosine, sine),
    }


def _plots(
    size: np.ndarray, orientation_deg: np.ndarray, weight_by: dict[str, np.ndarray], weighting: str
) -> dict[str, Any]:
    counted = weight_by["area"] > 0
    bins = np.floor(BINS_PER_PHI * np.log2(size[counted])).astype(int)
    histogram = np.bincount(bins - bins.min(), weight_by[weighting][counted])
    rose = np.histogram(orientation_deg, ROSE_SECTORS, (0, 180), weights=weight_by["number"])[0]
    return {
        "curves": {
            name: [float(f"{value:.4g}") for value in weighted_percentiles(size, weight, CURVE_PERCENTS)]
            for name, weight in weight_by.items()
            if weight.any()
        },
        "first_bin": int(bins.min()),
        "histogram": (100 * histogram / (histogram.sum() or 1)).round(3).tolist(),
        "rose": (100 * rose / (rose.sum() or 1)).round(3).tolist(),
    }


def _mean(values: np.ndarray, weight: np.ndarray) -> float:
    keep = (weight > 0) & ~np.isnan(values)
    return float(np.average(values[keep], weights=weight[keep])) if keep.any() else np.nan


def plain(row: dict[str, Any]) -> dict[str, Any]:
    """Python's own numbers and text, with None for NaN and for no text."""
    values = {name: np.asarray(value).item() for name, value in row.items()}
    return {name: None if value != value or value == "" else value for name, value in values.items()}
