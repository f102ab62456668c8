"""The model's outputs as (C, H, W) uint8 images, so that a whole slide's fit in memory."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ecpn_jax.inference.stretches import stretches
from ecpn_jax.models.ecpn import REFERENCE_DIAMETER_PX, SIZE
from ecpn_jax.resizing import resized

# A level is ZERO_LEVEL + LEVELS_PER_LOGIT * logit. The SIZE output counts octaves in place of logits.
ZERO_LEVEL, LEVELS_PER_LOGIT = 128, 12

# Tables by level.
LOGITS = (np.arange(256, dtype=np.float32) - ZERO_LEVEL) / LEVELS_PER_LOGIT
PROBABILITIES = special.expit(LOGITS)
DIAMETERS_PX = REFERENCE_DIAMETER_PX * 2**LOGITS


class Maps(NamedTuple):
    """(H, W) float32, NaN off the sample. A model without `grain_outputs` has only the first.

    Attributes:
      edge, inside: the probability of being on an outline, and of being in a grain.
      depth: from 0 on a grain's outline to 1 well inside it.
      diameter_px: of the grain that the model expects there.
    """

    edge: np.ndarray
    inside: np.ndarray | None = None
    depth: np.ndarray | None = None
    diameter_px: np.ndarray | None = None


def as_floats(maps: np.ndarray, mask: np.ndarray | None) -> Maps:
    floats = [
        (DIAMETERS_PX if channel == SIZE else PROBABILITIES)[levels] for channel, levels in enumerate(maps)
    ]
    return Maps(*(values if mask is None else np.where(mask, values, np.nan) for values in floats))


def level_of(probability: float) -> int:
    """The highest level that does not exceed the probability."""
    return int(PROBABILITIES.searchsorted(probability, "right")) - 1


def on_grid(maps: np.ndarray, channel: int, shape: tuple[int, int]) -> np.ndarray:
    """One channel, resampled. Sizes are those in the new pixels."""
    levels = maps[channel]
    if channel == SIZE:
        shift = round(LEVELS_PER_LOGIT * np.log2(max(shape) / max(levels.shape)))
        levels = (np.arange(256) + shift).clip(0, 255).astype(np.uint8)[levels]
    return resized(levels, shape)


def grain_areas(labels: np.ndarray) -> np.ndarray:
    """By label, 0 included."""
    count = labels.max() + 1
    areas = [np.bincount(each.label, each.length, count) for each in stretches(labels)]
    return np.sum(areas, axis=0).astype(np.int64)


def grain_means(labels: np.ndarray, areas: np.ndarray, table: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """By label, 0 included: the mean of `table[levels]`. `areas` is from `grain_areas`."""
    sums, table = np.zeros(len(areas)), table.astype(np.float64)
    for rows, label, start, _ in stretches(labels):
        sums += np.bincount(label, np.add.reduceat(table.take(levels[rows].ravel()), start), len(sums))
    return sums / areas.clip(1)
