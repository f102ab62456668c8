"""The chance that a grain is right: that a true grain overlaps it by over half of their union.

It is a logistic regression on signs of doubt in the maps. scripts/fit_confidence.py fits it.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ecpn_jax.inference.maps import DIAMETERS_PX, LOGITS, PROBABILITIES, grain_areas, grain_means
from ecpn_jax.inference.stretches import contacts, stretches
from ecpn_jax.models.ecpn import DEPTH, EDGE, INSIDE, SIZE


class Signs(NamedTuple):
    """What is known of each of N grains, as (N,) arrays; or how much each sign counts.

    Attributes:
      inside: the log odds of its mean probability of being inside a grain.
      peak_depth: the log odds of its greatest depth, which is near 1 where the model is sure.
      rim_depth: the log of the mean depth along its outline, which is near 0 where the model is sure.
      size_misfit: the octaves between its diameter and the one that the model expects there.
      size_spread: how much that expectation varies across it, in octaves.
      raggedness: the log of its outline's length over a disc's.
      smallness: 10 px over its diameter.
    """

    inside: np.ndarray | float
    peak_depth: np.ndarray | float
    rim_depth: np.ndarray | float
    size_misfit: np.ndarray | float
    size_spread: np.ndarray | float
    raggedness: np.ndarray | float
    smallness: np.ndarray | float


INTERCEPT = -3.2
COEFFICIENTS = Signs(
    inside=0.51,
    peak_depth=0.47,
    rim_depth=-1.23,
    size_misfit=-0.97,
    size_spread=-2.8,
    raggedness=-0.6,
    smallness=-0.04,
)


def confidence(maps: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N,) in (0, 1). With the edge output alone, only each grain's mean probability of being no edge."""
    if len(maps) == 1:
        return grain_means(labels, grain_areas(labels), 1 - PROBABILITIES, maps[EDGE])[1:]
    return special.expit(INTERCEPT + np.array(COEFFICIENTS) @ np.array(signs(maps, labels)))


def signs(maps: np.ndarray, labels: np.ndarray) -> Signs:
    octaves, areas = np.log2(DIAMETERS_PX), grain_areas(labels)
    diameter_px = np.sqrt(4 / np.pi * areas[1:])
    expected = grain_means(labels, areas, octaves, maps[SIZE])[1:]
    sides, rim_depth = _rims(labels, maps[DEPTH])
    peaks = np.zeros(len(areas), np.uint8)
    for rows, label, start, _ in stretches(labels):
        np.maximum.at(peaks, label, np.maximum.reduceat(maps[DEPTH, rows].ravel(), start))
    return Signs(
        inside=special.logit(grain_means(labels, areas, PROBABILITIES, maps[INSIDE])[1:].clip(0.01, 0.95)),
        peak_depth=LOGITS[peaks[1:]].clip(max=5),
        rim_depth=np.log(rim_depth + 0.01),
        size_misfit=np.abs(expected - np.log2(diameter_px)),
        size_spread=np.sqrt((grain_means(labels, areas, octaves**2, maps[SIZE])[1:] - expected**2).clip(0)),
        raggedness=np.log((sides / (4 * diameter_px)).clip(1)),
        smallness=10 / diameter_px.clip(5),
    )


def _rims(labels: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N,) the pixel sides on each grain's outline, the frame apart, and the mean depth along them."""
    sides, sums = np.zeros((2, labels.max() + 1))
    for grains, levels in contacts(labels, depth):
        shallower = PROBABILITIES[levels.min(axis=0)]
        for grain in grains:
            sides += np.bincount(grain, minlength=len(sides))
            sums += np.bincount(grain, shallower, len(sides))
    return sides[1:], sums[1:] / sides[1:].clip(1)
