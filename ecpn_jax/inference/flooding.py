"""A watershed that moves whole shorelines at once, which is several times quicker than a pixel at a time."""

import numpy as np


def flooded(seeds: np.ndarray, heights: np.ndarray, within: np.ndarray, rise: int) -> np.ndarray:
    """The seeds' labels, spread over `within`. A pixel takes that of the first neighbour to get wet.

    The water rises by `rise` levels at a time.
    """
    padded = np.pad(seeds, 1)
    labels, free = padded.ravel(), np.pad(within & (seeds == 0), 1).ravel()
    heights, width = np.pad(heights, 1).ravel(), padded.shape[1]
    beside_free = free[: -2 * width] | free[2 * width :] | free[width - 1 : -width - 1]
    beside_free |= free[width + 1 : len(free) - width + 1]
    shore = np.flatnonzero(beside_free & (labels[width:-width] > 0)) + width
    while len(shore):
        shore_heights = heights.take(shore)
        level = min(int(shore_heights.min()) + rise - 1, 255)
        is_dry = shore_heights > level
        wet, dry = shore.compress(~is_dry), [shore.compress(is_dry)]
        while len(wet):
            reached = np.concatenate([_spread(labels, free, wet, step) for step in (-width, -1, 1, width)])
            is_dry = heights.take(reached) > level
            wet = reached.compress(~is_dry)
            dry.append(reached.compress(is_dry))
        shore = np.concatenate(dry)
    return padded[1:-1, 1:-1]


def _spread(labels: np.ndarray, free: np.ndarray, sources: np.ndarray, step: int) -> np.ndarray:
    """Label the free pixels one step from the sources, and return them."""
    sources = sources.compress(free.take(sources + step))
    reached = sources + step
    labels[reached], free[reached] = labels.take(sources), False
    return reached
