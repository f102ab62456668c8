"""Outlined grains that are blue all over: pebbles, minerals, or the moulds of dissolved grains."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed
from ecpn_jax.pores.dye import Dye
from ecpn_jax.pores.lighting import Crossed

_ALL_OVER, _LEAST_PIXELS = 0.8, 4
# Under a half, as some are missed.
_MOST = 0.4
# How far a mould may be from the dye: in hue, in `Crossed.light`, and as a factor of density or clarity.
_HUE_TOLERANCE, _LIGHT_TOLERANCE, _FACTOR = 0.2, 0.2, 1.6


@dataclass(frozen=True, eq=False)
class BlueGrains:
    """Of a thumbnail.

    Attributes:
      labels: theirs on their blue pixels, and 0 elsewhere.
      blue: all blue pixels, in grains or not.
    """

    labels: np.ndarray
    blue: np.ndarray

    @classmethod
    def among(cls, labels: np.ndarray, blue: np.ndarray) -> "BlueGrains":
        _, grain, areas = np.unique(labels, return_inverse=True, return_counts=True)
        is_blue = np.bincount(grain[blue], minlength=len(areas)) > _ALL_OVER * areas
        return cls(labels * ((is_blue & (areas >= _LEAST_PIXELS))[grain] & blue), blue)

    @property
    def share(self) -> float:
        """Of all that is blue."""
        return float(np.mean(self.labels[self.blue] > 0))

    def hold_most_of(self, blue: np.ndarray) -> bool:
        """The largest aside, as a vug may be outlined too."""
        numbers, areas = np.unique(self.labels[blue], return_counts=True)
        largest = areas[numbers > 0].max(initial=0)
        return bool(areas[numbers > 0].sum() - largest > _MOST * (areas.sum() - largest))

    def minerals(self, passed: Passed, dye: Dye, crossed: Crossed | None) -> np.ndarray:
        """The labels of those whose blue is not the dye's, or that are lit between crossed polars."""
        within = self.labels > 0
        numbers, grain, areas = np.unique(self.labels[within], return_inverse=True, return_counts=True)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(grain, values[within]) / areas

        is_unlike = np.abs(mean(passed.hue) - dye.hue) > _HUE_TOLERANCE
        for ratio in (mean(passed.density) / dye.density, mean(passed.clarity) / dye.clarity):
            is_unlike |= (ratio > _FACTOR) | (ratio < 1 / _FACTOR)
        if crossed is not None and numbers.size:
            light = crossed.light()
            is_unlike |= mean(light) > np.quantile(light[self.blue], 0.1) + _LIGHT_TOLERANCE
        return numbers[is_unlike]
