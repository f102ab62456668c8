"""Weighted percentiles of grain size, and their bootstrap intervals."""

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.grains.runs import groups

RESAMPLES = 1000
_MOST_GROUPS = 500


def weighted_percentiles(sizes: np.ndarray, weights: np.ndarray, percents: ArrayLike) -> np.ndarray:
    """Each grain stands at the middle of its own weight, with straight lines between. NaN with no weight."""
    sizes, weights = _sorted(sizes, weights)
    if not len(sizes):
        return np.full(np.shape(percents), np.nan)
    return np.interp(np.asarray(percents), _percent_finer(weights), sizes)


def bootstrap_intervals(sizes: np.ndarray, weights: np.ndarray, percents: ArrayLike) -> np.ndarray:
    """(2, P) limits of the 95% intervals, by a seeded Bayesian bootstrap over grains (Rubin 1981).

    Each grain's weight is multiplied by an exponential draw. So that the cost is bounded, grains next to each
    other in size share one gamma draw, of the same mean and variance as their sum, once there are hundreds.
    """
    sizes, weights = _sorted(sizes, weights)
    if len(sizes) < 2:
        return np.full((2, *np.shape(percents)), np.nan)
    progress = np.linspace(0, 1, len(sizes)) + _percent_finer(weights) / 100
    first, _ = groups((progress * _MOST_GROUPS / 2).astype(int))
    total, squares, moment = (np.add.reduceat(v, first) for v in (weights, weights**2, weights * sizes))
    draws = np.random.default_rng(0).standard_gamma(total**2 / squares, (RESAMPLES, len(first)))
    sizes = moment / total
    wanted = np.asarray(percents)
    resampled = [np.interp(wanted, finer, sizes) for finer in _percent_finer(draws * (squares / total))]
    return np.percentile(resampled, [2.5, 97.5], axis=0)


def _sorted(sizes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes, weights = sizes[weights > 0], weights[weights > 0].astype(float)
    order = np.lexsort((weights, sizes))
    return sizes[order], weights[order]


def _percent_finer(weights: np.ndarray) -> np.ndarray:
    cumulative = np.cumsum(weights, axis=-1)
    return (cumulative - weights / 2) * (100 / cumulative[..., -1:])
