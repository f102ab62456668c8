"""To a smaller working size, and back."""

from typing import Any

import numpy as np
from PIL import Image

_WORKING_GRAIN_PX = 40


def working_factor(grain_size_px: float, shape: tuple[int, ...]) -> float:
    """How many times to shrink an image for its grains to span 40 px. Neither side is brought under that."""
    return max(1.0, min(grain_size_px, *shape) / _WORKING_GRAIN_PX)


def shrink(planes: np.ndarray, factor: float) -> np.ndarray:
    """(..., H, W) planes made `factor` times smaller. Integers keep their type."""
    return resize(planes, tuple(max(1, round(size / factor)) for size in planes.shape[-2:]))


def shrink_mask(mask: np.ndarray | None, factor: float) -> np.ndarray | None:
    """The pixels of the smaller image that lie mostly within `mask`, or else most nearly so."""
    if mask is None:
        return None
    share = shrink(mask * np.uint8(255), factor)
    return share >= min(128, share.max())


def resize(planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(..., H, W) planes of uint8, uint16 or float32 on another grid, without aliasing or overshoot."""
    if shape == planes.shape[-2:]:
        return planes
    kernel = Image.Resampling.HAMMING if shape < planes.shape[-2:] else Image.Resampling.BILINEAR
    resized = np.empty((*planes.shape[:-2], *shape), planes.dtype)
    for index in np.ndindex(planes.shape[:-2]):
        resized[index] = Image.fromarray(planes[index]).resize((shape[1], shape[0]), kernel)
    return resized


def enlarge_labels(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Labels on a finer grid, without stairs: each pixel takes the label of most bilinear weight."""
    if labels.shape == shape:
        return labels
    row, down = _between_pixels(labels.shape[0], shape[0])
    column, right = _between_pixels(labels.shape[1], shape[1])
    padded = np.pad(labels, 1, "edge")
    corners = np.stack([padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]])
    mixed = np.ptp(corners, axis=0) > 0
    large, doubtful = (plane.take(column, axis=1).take(row, axis=0) for plane in (corners[0], mixed))
    i, j = np.nonzero(doubtful)
    weights = np.einsum("yp,xp->yxp", down[:, i], right[:, j]).reshape(4, -1)
    large[doubtful] = _most_voted(corners[:, row[i], column[j]], weights)
    return large


def _most_voted(choices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """In each column of (4, N) choices, the value of most summed weight."""
    best: np.ndarray = np.einsum("cop,op->cp", choices[:, None] == choices, weights).argmax(axis=0)
    return np.choose(best, choices)


def _between_pixels(coarse: int, fine: int) -> tuple[Any, Any]:  # mypy stalls on narrower types
    """For each fine pixel, the first coarse one past it, and (2, fine) the weights of the two around it."""
    share, index = np.modf((np.arange(fine) + 0.5) * coarse / fine + 0.5)
    return index.astype(int), np.stack([1 - share, share]).astype(np.float32)
