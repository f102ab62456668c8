"""95% intervals for the percentiles of a site, from a few fields of it or from many.

Woodruff's (1952) way: find how far the share of the weight that is finer than a percentile may be out, and
read the sizes at those shares off the curve. scripts/check_pooling.py measures how often they hold the truth.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ecpn_jax.grains.percentiles import bootstrap_intervals, weighted_percentiles
from ecpn_jax.grains.runs import groups

_Z = special.ndtri(0.975)
# Fields that agree get the 90% interval of their grains. They differ by chance often enough to make that 95%.
_LEAST_Z = special.ndtri(0.95)
_FARTHEST_BEYOND_GRAINS = 2.0
# Once one field outweighs the rest by this much, more changes nothing but the rounding errors.
_MOST_ODDS = 100


class Draw(NamedTuple):
    """(N,) columns of the pooled grains, in order of size.

    Attributes:
      whole_size: the size, or more for a grain that is known to be larger than it looks.
      brought: what it added to the total weight, before the cut grains' area was shared out.
      field: the number of its field, from 0.
    """

    size: np.ndarray
    whole_size: np.ndarray
    weight: np.ndarray
    brought: np.ndarray
    field: np.ndarray


def pooled_intervals(draw: Draw, percents: ArrayLike, cutoff: float) -> np.ndarray:
    """(2, P) limits. Where one field has all the weight, they are that field's own."""
    brought, weight = np.bincount(draw.field, draw.brought), np.bincount(draw.field, draw.weight)
    share = np.where(brought > 0, brought, weight)  # by grid, a few grains can bring less than nothing
    if np.count_nonzero(share > 1e-9 * share.sum()) < 2 or np.count_nonzero(draw.weight) < 2:
        return bootstrap_intervals(draw.size, draw.weight, percents)
    fractions = np.asarray(percents) / 100
    below, above = margins(*_residuals(draw, fractions), share / share.sum())
    # In normal scores, a log-normal curve is straight and has no ends.
    score = special.ndtri(fractions)
    per_fraction = np.sqrt(2 * np.pi) * np.exp(score**2 / 2)
    scores = np.stack([score - below * per_fraction, score + above * per_fraction])
    low, high = _sizes_at(scores, draw.size, draw.weight)
    if (draw.whole_size > draw.size)[draw.weight > 0].any():
        high = np.maximum(high, _sizes_at(scores[1], draw.whole_size, draw.weight))
    estimate = weighted_percentiles(draw.size, draw.weight, percents)
    least = min(cutoff, draw.size[draw.weight > 0].min())
    return np.stack([np.clip(low, least, estimate), np.maximum(high, estimate)])


def _residuals(draw: Draw, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(P, F) how much each field adds to the error in each fraction, and the variance of that by chance."""
    weight, brought = draw.weight / draw.weight.sum(), draw.brought / draw.weight.sum()
    first, _ = groups(draw.size)
    reached = np.append(0, np.cumsum(np.add.reduceat(weight, first)))
    bounds = np.append(first, len(weight))
    sums, squares = [], []
    for fraction in fractions:
        at = np.searchsorted(reached, fraction) - 1
        start, stop = bounds[at : at + 2]
        residual = -fraction * brought
        residual[:start] += weight[:start]
        residual[start:stop] += (
            weight[start:stop] * (fraction - reached[at]) / (reached[at + 1] - reached[at])
        )
        sums.append(np.bincount(draw.field, residual))
        squares.append(np.bincount(draw.field, residual**2))
    return np.array(sums), np.array(squares)


def margins(residual: np.ndarray, by_chance: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(P,) how far each fraction may be out, downwards and upwards. `share` is each field's of the weight.

    The grains' own variance is well known, and is the least that there can be. What the fields add to it is
    found by leaving each out in turn, and takes Student's t. The fewer they are, the less of their scatter is
    put down to chance, because a few fields can agree by luck.
    """
    within = by_chance.sum(axis=1)
    scatter = ((residual / (1 - share)) ** 2).sum(axis=1)
    chance_scatter = (by_chance + _pull(share) * (within[:, None] - by_chance)).sum(axis=1)
    to_variance, degrees_of_freedom = _scatter_of_unlike_fields(share)
    t = special.stdtrit(degrees_of_freedom, 0.975)
    between = to_variance * np.maximum(scatter - _LEAST_Z**2 / (_Z * t) * chance_scatter, 0)
    margin = np.sqrt(_LEAST_Z**2 * within + t**2 * between)
    # Johnson's (1978) term for skewness, where it widens. By number, a rare fine field weighs much.
    skewness = (residual**3).sum(axis=1) / np.maximum((residual**2).sum(axis=1) ** 1.5, np.finfo(float).tiny)
    lean = skewness * (2 * _Z**2 + 1) / 6 * np.sqrt(between)
    return margin + np.maximum(lean, 0), margin + np.maximum(-lean, 0)


def _scatter_of_unlike_fields(share: np.ndarray) -> tuple[float, float]:
    """The pool's variance over the expected scatter, and Satterthwaite's degrees of freedom for the scatter.

    Both are for fields that vary about the site independently and alike (Bell and McCaffrey 2002).
    """
    share = np.minimum(share, _MOST_ODDS * (1 - share))
    share /= share.sum()
    variance, pull = share @ share, _pull(share)
    offset = variance / 2 - share  # two fields' departures from the pool covary by the sum of theirs
    expected = pull @ (1 + 2 * offset)
    half_its_variance = 2 * pull.sum() * (pull @ offset**2) + 2 * (pull @ offset) ** 2
    half_its_variance += pull**2 @ (1 + 4 * offset)
    return variance / expected, max(expected**2 / half_its_variance, 1)


def _pull(share: np.ndarray) -> np.ndarray:
    """The square of how far leaving each field out moves the pool, for each unit that it lies from it."""
    return (share / (1 - share)) ** 2


def _sizes_at(scores: np.ndarray, size: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The percentiles at these normal scores. Past its last grain, the curve goes on as a log-normal one."""
    size, weight = size[weight > 0], weight[weight > 0] / weight.sum()
    log_size = np.log(size)
    spread = np.sqrt(np.average((log_size - np.average(log_size, weights=weight)) ** 2, weights=weight))
    first, last = special.ndtri(weight[[size.argmin(), size.argmax()]] / 2) * [1, -1]
    farthest = np.log(_FARTHEST_BEYOND_GRAINS)
    beyond = np.clip(spread * (scores - np.clip(scores, first, last)), -farthest, farthest)
    return weighted_percentiles(size, weight, 100 * special.ndtr(scores)) * np.exp(beyond)
