"""Coordinates in which grains that look alike lie close: kernel principal components of their features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

_MOST_LANDMARKS, _MOST_COMPONENTS = 300, 100
_STEEPNESS = 0.2  # of each block's kernel, over the squared distance in that block's standard deviations
_POOLED_EXAMPLES = 10  # what the block's mean variance counts for in the variance of one of its columns
# A block counts for less at first unless one of these words is in its name.
_LEADING, _MINOR_WEIGHT = ("traits", "encoder", "extinction"), 0.1
_LEAST_TELLING, _CLEARNESS_POWER = 0.05, 6


@dataclass(frozen=True, eq=False)
class _Block:
    """`landmarks` are standardised, to a mean squared length of about 1."""

    mean: np.ndarray
    spread: np.ndarray
    landmarks: np.ndarray
    weight: float

    def squared_distances(self, rows: np.ndarray) -> np.ndarray:
        rows = (rows - self.mean) / self.spread
        lengths = np.square(rows).sum(axis=1)[:, None] + np.square(self.landmarks).sum(axis=1)
        return np.maximum(lengths - 2 * rows @ self.landmarks.T, 0)


class Likeness:
    """Grains are compared with a few hundred of the examples, block by block.

    A block counts for as much as it tells the classes apart. One that is the same in all examples is unused.
    """

    def __init__(self, features: Mapping[str, np.ndarray], truth: np.ndarray, weights: np.ndarray) -> None:
        """`truth` is (N,) class numbers, and `weights` is (N,) with a mean of 1."""
        landmarks = _from_each_class(truth)
        self._blocks = {
            name: _block(name, features[name].astype(float), truth, weights, landmarks)
            for name in sorted(features)
            if np.ptp(features[name], axis=0).any()
        }
        self._count = len(landmarks)
        kernel, distances = self._compare({name: rows[landmarks] for name, rows in features.items()})
        self._centre = kernel.mean(axis=0)
        centred = kernel - self._centre
        variances, axes = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))
        kept = np.flatnonzero(variances > 1e-6)[-_MOST_COMPONENTS:]
        self._axes = axes[:, kept] / np.sqrt(variances[kept])
        nearest = np.partition(distances, 1, axis=1)[:, 1]
        self._usual_distance = max(float(np.quantile(nearest, 0.9)), 1.0)

    def place(self, features: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """(M, C) coordinates, and (M,) squared distances to the nearest example over those of a lone one."""
        kernel, distances = self._compare(features)
        return (kernel - self._centre) @ self._axes, distances.min(axis=1) / self._usual_distance

    def _compare(self, features: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        kernel, distances = np.zeros((2, len(next(iter(features.values()))), self._count))
        total = sum(block.weight for block in self._blocks.values())
        for name, block in self._blocks.items():
            squared, share = block.squared_distances(features[name]), block.weight / total
            kernel += share / (2 * _STEEPNESS) * np.exp(-_STEEPNESS * squared)
            distances += share * squared
        return kernel, distances


def class_means(rows: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (K, D) weighted mean row of each number in `truth`, and its (K,) weight. An absent one has 0."""
    totals = np.bincount(truth, weights)
    members = sparse.csr_array((weights / totals[truth], (truth, np.arange(len(truth)))))
    return members @ rows, totals


def turns_within(groups: np.ndarray) -> np.ndarray:
    """A seeded shuffle of 0, 1, 2... among the members of each group."""
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    turns = np.empty(len(groups), int)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns


def _from_each_class(truth: np.ndarray) -> np.ndarray:
    return np.argsort(turns_within(truth), kind="stable")[:_MOST_LANDMARKS]


def _block(
    name: str, rows: np.ndarray, truth: np.ndarray, weights: np.ndarray, landmarks: np.ndarray
) -> _Block:
    count, columns = rows.shape
    mean = weights @ rows / count
    variance = weights @ np.square(rows - mean) / count
    variance = (count * variance + _POOLED_EXAMPLES * variance.mean()) / (count + _POOLED_EXAMPLES)
    spread = np.sqrt(variance * columns)
    rows = (rows - mean) / spread
    means, totals = class_means(rows, truth, weights)
    between, total = totals @ np.square(means), weights @ np.square(rows)
    return _Block(mean, spread, rows[landmarks], _weight(name, between, total, count - len(totals)))


def _weight(name: str, between: np.ndarray, total: np.ndarray, spare_examples: int) -> float:
    """From each column's sums of squares. One clear column, such as a colour, raises a minor block."""
    telling = float(between.sum() / total.sum()) + _LEAST_TELLING
    if any(word in name for word in _LEADING):
        return telling
    clearest = float(np.max(between / np.maximum(total, 1e-12)))
    belief = spare_examples / (spare_examples + _POOLED_EXAMPLES)
    return _MINOR_WEIGHT * telling + belief * clearest**_CLEARNESS_POWER
