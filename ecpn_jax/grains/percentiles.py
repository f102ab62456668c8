"""Weighted percentiles of grain size, and their bootstrap intervals."""

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.grains.runs import groups

RESAMPLES = 1000
_MOST_GROUPS = 500


def weighted_percentiles(sizes: np.ndarray, weight: np.ndarray, percents: ArrayLike) -> np.ndarray:
    """Each grain stands at the middle of its own weight, with straight lines between. NaN with no weight."""
    sizes, weight = _sorted(sizes, weight)
    if not len(sizes):
        return np.full(np.shape(percents), np.nan)
    return np.interp(np.asarray(percents), _percent_finer(weight), sizes)


def bootstrap_intervals(sizes: np.ndarray, weight: np.ndarray, percents: ArrayLike) -> np.ndarray:
    """(2, P) limits of the 95% intervals, by a seeded Bayesian bootstrap over grains (Rubin 1981).

    Each grain's weight is multiplied by an exponential draw. So that the cost is bounded, grains next to each
    other in size share one gamma draw, of the same mean and variance as their sum, once there are hundreds.
    """
    sizes, weight = _sorted(sizes, weight)
    if len(sizes) < 2:
        return np.full((2, *np.shape(percents)), np.nan)
    progress = np.linspace(0, 1, len(sizes)) + _percent_finer(weight) / 100
    first, _ = groups((progress * _MOST_GROUPS / 2).astype(int))
    total, squares, moment = (np.add.reduceat(v, first) for v in (weight, weight**2, weight * sizes))
    draws = np.random.default_rng(0).standard_gamma(total**2 / squares, (RESAMPLES, len(first)))
    finer = _percent_finer(draws * (squares / total))
    wanted = np.clip(np.ravel(percents), finer[:, :1], finer[:, -1:])
    offset = 101 * np.arange(RESAMPLES)[:, None]  # lays the resamples' curves end to end
    resampled = np.interp(wanted + offset, (finer + offset).ravel(), np.tile(moment / total, RESAMPLES))
    return np.percentile(resampled, [2.5, 97.5], axis=0).reshape(2, *np.shape(percents))


def _sorted(sizes: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By size, and equal sizes by weight. Quick on sizes that are in order already."""
    sizes, weight = sizes[weight > 0], weight[weight > 0].astype(float)
    order = np.argsort(sizes + 1j * weight, kind="stable")
    return sizes[order], weight[order]


def _percent_finer(weight: np.ndarray) -> np.ndarray:
    cumulative = np.cumsum(weight, axis=-1)
    return (cumulative - weight / 2) * (100 / cumulative[..., -1:])
