"""Small squares of real stone and sand, from which gravel beds are painted.

They were cut from photos by David Mair and co-authors (imagegrains, BSD-3-Clause), Zoltan Sylvester
(segmenteverygrain, Apache-2.0), and the authors of pyDGS and Instagrain (MIT).
"""

import functools
from importlib import resources

import numpy as np
from PIL import Image
from scipy import ndimage

from ecpn_jax.extinction import srgb_to_linear

ATLAS = resources.files("ecpn_jax.simulation") / "swatches.jpg"
SWATCH_PX = 64
SAND_ROWS = 2


@functools.cache
def swatches() -> tuple[np.ndarray, np.ndarray]:
    """The sands and the stones, each (N, SWATCH_PX, SWATCH_PX, 3) in linear light, evenly lit."""
    with ATLAS.open("rb") as file:
        atlas = srgb_to_linear(np.asarray(Image.open(file)))
    grid = atlas.reshape(-1, SWATCH_PX, atlas.shape[1] // SWATCH_PX, SWATCH_PX, 3).swapaxes(1, 2)
    lighting = ndimage.gaussian_filter(grid.mean(axis=-1, keepdims=True), SWATCH_PX / 7, axes=(2, 3))
    grid = grid * (lighting.mean(axis=(2, 3), keepdims=True) / lighting)
    sands, stones = (rows.reshape(-1, SWATCH_PX, SWATCH_PX, 3) for rows in np.split(grid, [SAND_ROWS]))
    return sands, stones


def sampled(bank: np.ndarray, swatch: np.ndarray | int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(..., 3) colours at any places of the given swatches, which are mirrored without end."""
    last = SWATCH_PX - 1
    row, column = (
        np.abs((place + last) % (2 * last) - last + 0.0).round().astype(np.intp) for place in (rows, columns)
    )
    return bank.reshape(-1, 3).take((swatch * SWATCH_PX + row) * SWATCH_PX + column, axis=0)
