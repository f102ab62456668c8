"""To a smaller working size, and back."""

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
    large = corners[0].take(column, axis=1).take(row, axis=0)
    i, j = np.nonzero(mixed.take(column, axis=1).take(row, axis=0))
    weights = np.einsum("yp,xp->yxp", down[:, i], right[:, j]).reshape(4, -1)
    choices = corners[:, row[i], column[j]]
    votes = np.einsum("cop,op->cp", choices[:, None] == choices, weights)
    large[i, j] = choices[votes.argmax(axis=0), np.arange(len(i))]
    return large


def _between_pixels(coarse: int, fine: int) -> tuple[np.ndarray, np.ndarray]:
    """For each fine pixel, the first coarse one past it, and (2, fine) the weights of the two around it."""
    share, index = np.modf((np.arange(fine) + 0.5) * coarse / fine + 0.5)
    return index.astype(int), np.stack([1 - share, share]).astype(np.float32)
