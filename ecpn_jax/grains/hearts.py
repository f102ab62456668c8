"""A pixel deep inside a grain, by which it is found again under another outline or number."""

from collections.abc import Collection

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.grains.table import measure_extents, measure_in_batches


def depths_in(pixels: np.ndarray) -> np.ndarray:
    """How many steps each pixel is from the outside."""
    return ndimage.distance_transform_cdt(np.pad(pixels, 1), "taxicab")[1:-1, 1:-1]


def heart_in(box: Box, pixels: np.ndarray) -> tuple[int, int]:
    """The x and y of the deepest of these pixels of the box."""
    row, column = np.unravel_index(depths_in(pixels).argmax(), pixels.shape)
    return int(column) + box[1].start, int(row) + box[0].start


def hearts_of(labels: np.ndarray, chosen: Collection[int]) -> dict[int, tuple[int, int]]:
    """By label, for those of the chosen grains that are there."""
    extents = measure_in_batches(labels, measure_extents)
    rows = zip(*(extents[name].tolist() for name in ("label", "top", "left", "height", "width")), strict=True)
    boxes = {
        label: box_of(y, x, y + height, x + width) for label, y, x, height, width in rows if label in chosen
    }
    return {label: heart_in(box, labels[box] == label) for label, box in boxes.items()}
