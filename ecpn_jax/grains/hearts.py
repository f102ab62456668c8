"""A pixel deep inside a grain, by which it is found again under another outline or number."""

from collections.abc import Collection

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box
from ecpn_jax.grains.table import boxes_by_label


def depths_in(pixels: np.ndarray) -> np.ndarray:
    """How many steps each pixel is from the outside."""
    return ndimage.distance_transform_cdt(np.pad(pixels, 1), "taxicab")[1:-1, 1:-1]


def heart_in(box: Box, pixels: np.ndarray) -> tuple[int, int]:
    """The x and y of the deepest of these pixels of the box."""
    row, column = np.unravel_index(depths_in(pixels).argmax(), pixels.shape)
    return int(column) + box[1].start, int(row) + box[0].start


def hearts_of(labels: np.ndarray, chosen: Collection[int]) -> dict[int, tuple[int, int]]:
    """By label, for those of the chosen grains that are there."""
    boxes = boxes_by_label(labels).items()
    return {label: heart_in(box, labels[box] == label) for label, box in boxes if label in chosen}
