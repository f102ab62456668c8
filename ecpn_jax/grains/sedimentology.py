"""Folk & Ward (1957) and moment statistics on the phi scale, and Wentworth's (1922) size classes.

phi = -log2(size / 1 mm). Verbal limits follow GRADISTAT (Blott & Pye 2001). A value on a limit belongs to
the class above it.
"""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

FOLK_WARD_PERCENTS = np.array([5, 16, 25, 50, 75, 84, 95])
WENTWORTH_LOWER_LIMITS_MM = {
    "clay": 0.0,
    "silt": 1 / 256,
    "very fine sand": 1 / 16,
    "fine sand": 1 / 8,
    "medium sand": 1 / 4,
    "coarse sand": 1 / 2,
    "very coarse sand": 1.0,
    "granule": 2.0,
    "pebble": 4.0,
    "cobble": 64.0,
    "boulder": 256.0,
}
# The effective grains at which a statistic's standard error is about half the width of a class.
FEWEST_FOR_CLASS = {"mean": 5, "sorting": 20, "skewness": 100, "kurtosis": 100}

_SORTING = ("very well", "well", "moderately well", "moderately", "poorly", "very poorly", "extremely poorly")
_SORTING_LIMITS = (0.35, 0.5, 0.7, 1, 2, 4)
_SKEWNESS = ("very coarse skewed", "coarse skewed", "symmetrical", "fine skewed", "very fine skewed")
_KURTOSIS = ("very platy", "platy", "meso", "lepto", "very lepto", "extremely lepto")
_LEAST_SPREAD_PHI = 1e-9


class Description(NamedTuple):
    """A distribution's four statistics in phi, and the names of their classes. NaN and "" where undefined."""

    mean: float
    sorting: float
    skewness: float
    kurtosis: float
    sorting_class: str
    skewness_class: str
    kurtosis_class: str


def folk_ward(phi: np.ndarray) -> Description:
    """Graphic statistics from phi at `FOLK_WARD_PERCENTS`, counted from the coarse end."""
    p5, p16, p25, p50, p75, p84, p95 = phi
    skewness = _ratio(p16 + p84 - 2 * p50, 2 * (p84 - p16)) + _ratio(p5 + p95 - 2 * p50, 2 * (p95 - p5))
    return _describe(
        (
            (p16 + p50 + p84) / 3,
            (p84 - p16) / 4 + (p95 - p5) / 6.6,
            skewness,
            _ratio(p95 - p5, p75 - p25) / 2.44,
        ),
        skewness_limits=(-0.3, -0.1, 0.1, 0.3),
        kurtosis_limits=(0.67, 0.9, 1.11, 1.5, 3),
    )


def moments(phi: np.ndarray, weight: np.ndarray) -> Description:
    """Logarithmic moment statistics, with no n - 1. A normal distribution's kurtosis is 3."""
    values = (np.nan,) * 4
    if weight.any():
        mean = np.average(phi, weights=weight)
        sorting = np.sqrt(np.average((phi - mean) ** 2, weights=weight))
        standard = (phi - mean) * _ratio(1, sorting)
        values = (mean, sorting, *(np.average(standard**power, weights=weight) for power in (3, 4)))
    return _describe(values, skewness_limits=(-1.3, -0.43, 0.43, 1.3), kurtosis_limits=(1.7, 2.55, 3.7, 7.4))


def effective_number(weight: np.ndarray) -> int:
    """How many grains of equal weight would tell as much (Kish 1965)."""
    return round(weight.sum() ** 2 / np.sum(weight**2)) if weight.any() else 0


def without_unfounded_classes(columns: Mapping[str, Any], effective_grains: int) -> dict[str, Any]:
    """A summary's columns, with no verbal class that so few grains cannot bear."""
    unfounded = tuple(
        f"_{name}_class" for name, least in FEWEST_FOR_CLASS.items() if effective_grains < least
    )
    return {name: "" if name.endswith(unfounded) else value for name, value in columns.items()}


def wentworth_class(size_mm: float) -> str:
    return _name(size_mm, tuple(WENTWORTH_LOWER_LIMITS_MM.values())[1:], tuple(WENTWORTH_LOWER_LIMITS_MM))


def wentworth_percents(sizes_mm: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """The share of the weight in each class."""
    index = np.searchsorted(list(WENTWORTH_LOWER_LIMITS_MM.values()), sizes_mm, side="right") - 1
    totals = np.bincount(index, weight, len(WENTWORTH_LOWER_LIMITS_MM))
    return dict(zip(WENTWORTH_LOWER_LIMITS_MM, 100 * totals / (totals.sum() or np.nan), strict=True))


def _describe(
    values: tuple[float, ...], *, skewness_limits: tuple[float, ...], kurtosis_limits: tuple[float, ...]
) -> Description:
    mean, sorting, skewness, kurtosis = map(float, values)
    return Description(
        mean,
        sorting,
        skewness,
        kurtosis,
        _name(sorting, _SORTING_LIMITS, _SORTING, " sorted"),
        _name(skewness, skewness_limits, _SKEWNESS),
        _name(kurtosis, kurtosis_limits, _KURTOSIS, "kurtic"),
    )


def _name(value: float, limits: tuple[float, ...], names: tuple[str, ...], ending: str = "") -> str:
    return "" if np.isnan(value) else names[bisect_right(limits, value)] + ending


def _ratio(numerator: float, spread: float) -> float:
    return numerator / spread if spread > _LEAST_SPREAD_PHI else np.nan
