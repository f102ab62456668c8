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
    y, x = (
        (np.arange(size) + 0.5) * small / size + 0.5 for small, size in zip(labels.shape, shape, strict=True)
    )
    row, column = y.astype(int), x.astype(int)
    padded = np.pad(labels, 1, "edge")
    corners = [padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]]
    mixed = (corners[0] != corners[1]) | (corners[0] != corners[2]) | (corners[0] != corners[3])
    large = corners[0].take(column, axis=1).take(row, axis=0)
    i, j = np.nonzero(mixed.take(column, axis=1).take(row, axis=0))
    down, right = (y % 1).astype(np.float32)[i], (x % 1).astype(np.float32)[j]
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    cell = row[i] * mixed.shape[1] + column[j]
    choices = np.stack([corner.take(cell) for corner in corners])
    votes = [
        sum(w * (other == choice) for w, other in zip(weights, choices, strict=True)) for choice in choices
    ]
    large[i, j] = choices[np.argmax(votes, axis=0), np.arange(len(i))]
    return large
