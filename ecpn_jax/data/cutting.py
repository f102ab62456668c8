"""Square windows of stored canvases, which are mirrored past their borders."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.canvas import Canvas, empty_canvas
from ecpn_jax.data.stored import StoredCanvas


class Cut(NamedTuple):
    """Where a window lies, and by how many quarter turns it is then turned anticlockwise."""

    canvas: StoredCanvas
    top: int
    left: int
    turns: int = 0


def cut_from_disk(cut: Cut, side: int, into: Canvas[np.ndarray] | None = None) -> Canvas[np.ndarray]:
    """Block by block, which is several times quicker than pixel by pixel."""
    canvas = cut.canvas
    window = into or empty_canvas((side, side), canvas.channels)
    blocks = list(itertools.product(_runs(cut.top, side, canvas.height), _runs(cut.left, side, canvas.width)))
    for array, pixels in zip(window, canvas.open(), strict=True):
        target, source = (
            np.rot90(_whole_pixels(array, (side, side)), -cut.turns),
            _whole_pixels(pixels, canvas.shape),
        )
        for (to_rows, rows), (to_columns, columns) in blocks:
            target[to_rows, to_columns] = source[rows, columns]
    return window


def _runs(start: int, count: int, length: int) -> Iterator[tuple[slice, slice]]:
    """Along one axis, each stretch of the window with the stretch of the canvas that it shows."""
    done = 0
    while done < count:
        copy, place = divmod(start + done, length)
        run = min(length - place, count - done)
        shown = slice(~place, ~(place + run), -1) if copy % 2 else slice(place, place + run)
        yield slice(done, done + run), shown
        done += run


def _whole_pixels(array: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A view with one item for all of a pixel's channels, or NumPy would loop over those."""
    channels = array.reshape(*shape, -1, copy=False)
    return channels.view(f"V{channels[0, 0].nbytes}")[..., 0]
