"""Resampling of frames, maps, masks and labels, all with the same pixel centres."""

import numpy as np
from PIL import Image


def zoomed_shape(shape: tuple[int, ...], zoom: float) -> tuple[int, int]:
    return max(1, round(zoom * shape[0])), max(1, round(zoom * shape[1]))


def resized(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A uint8 frame or map, antialiased, or a bool mask."""
    if image.dtype == bool:
        return resized_labels(image, shape)
    kernel = Image.Resampling.HAMMING if shape[0] < len(image) else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(image).resize(shape[::-1], kernel))


def resized_labels(labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True)
    )
    return labels.take(rows, axis=0).take(columns, axis=1)
