"""Square windows of stored canvases, which are mirrored past their borders."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import jax
import numpy as np

from ecpn_jax.data.canvas import Canvas
from ecpn_jax.data.stored import StoredCanvas

Array = TypeVar("Array", np.ndarray, jax.Array)


class Cut(NamedTuple):
    """Where a window lies, and by how many quarter turns it is then turned anticlockwise."""

    canvas: StoredCanvas
    top: int
    left: int
    turns: int = 0


def pixel_offsets(cuts: Sequence[Cut], side: int) -> np.ndarray:
    """(N, 2, side): what each row and each column of a window adds to a pixel's number in its canvas."""
    sizes = np.array([cut.canvas.shape for cut in cuts])[..., None]
    places = (np.array([(cut.top, cut.left) for cut in cuts])[..., None] + np.arange(side)) % (2 * sizes)
    offsets = np.minimum(places, 2 * sizes - 1 - places)
    offsets[:, 0] *= sizes[:, 1]
    turns = np.array([cut.turns for cut in cuts])
    for done in range(turns.max()):
        down, across = offsets[turns > done].swapaxes(0, 1)
        offsets[turns > done] = np.stack([across[:, ::-1], down], axis=1)
    return offsets


def gathered(pixels: Canvas[Array], offsets: Array) -> Canvas[Array]:
    """The windows that (..., 2, side) offsets point at. The arrays are NumPy's or JAX's."""
    numbers = offsets[..., 0, :, None] + offsets[..., 1, None, :]
    return pixels.map(lambda array: array.take(numbers, axis=0, mode="clip"))


def cut_from_disk(cut: Cut, side: int) -> Canvas[np.ndarray]:
    return gathered(cut.canvas.open(), pixel_offsets([cut], side)[0])
