"""A watershed that moves whole shorelines at once, which is several times quicker than a pixel at a time."""

import numpy as np

# The water rises by this many levels at a time.
_RISE = 2


def flooded(seeds: np.ndarray, heights: np.ndarray, within: np.ndarray) -> np.ndarray:
    """The seeds' labels, spread over `within`. A pixel takes that of the first neighbour to get wet."""
    padded = np.pad(seeds, 1)
    labels, free = padded.ravel(), np.pad(within & (seeds == 0), 1).ravel()
    heights, width = np.pad(heights, 1).ravel(), padded.shape[1]
    beside_free = free[: -2 * width] | free[2 * width :] | free[width - 1 : -width - 1]
    beside_free |= free[width + 1 : len(free) - width + 1]
    shore = np.flatnonzero(beside_free & (labels[width:-width] > 0)) + width
    shore_heights = heights.take(shore)
    while len(shore):
        level = min(int(shore_heights.min()) + _RISE - 1, 255)
        is_dry = shore_heights > level
        wet, dry, dry_heights = shore[~is_dry], [shore[is_dry]], [shore_heights[is_dry]]
        while len(wet):
            reached = np.concatenate([_spread(labels, free, wet, step) for step in (-width, -1, 1, width)])
            is_dry = (own := heights.take(reached)) > level
            wet = reached[~is_dry]
            dry.append(reached[is_dry])
            dry_heights.append(own[is_dry])
        shore, shore_heights = np.concatenate(dry), np.concatenate(dry_heights)
    return padded[1:-1, 1:-1]


def _spread(labels: np.ndarray, free: np.ndarray, sources: np.ndarray, step: int) -> np.ndarray:
    """Label the free pixels one step from the sources, and return them."""
    sources = sources[free.take(sources + step)]
    reached = sources + step
    labels[reached], free[reached] = labels.take(sources), False
    return reached
