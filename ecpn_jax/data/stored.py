"""A canvas as one file, whose pixels are read only where they are cut."""

import mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.canvas import Canvas, pixel_types

_ALIGNMENT = 8
_PX_BETWEEN_LOOKS = 16


class StoredCanvas(NamedTuple):
    """The file holds the canvas's arrays one after the other, with no header.

    Attributes:
      grains: the greatest label.
      labelled: where labels are known, at every 16th row and column: a number for each row, a bit a column.
    """

    path: Path
    height: int
    width: int
    channels: int
    grains: int
    labelled: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def size_bytes(self) -> int:
        return sum(_aligned(self.pixels * kind.itemsize) for kind in pixel_types(self.channels))

    def is_mostly_labelled(self, top: int, left: int, side: int) -> bool:
        """Of the part of a square that lies on the canvas. It is asked too often to open the file."""
        rows = self.labelled[_looks_before(top) : _looks_before(top + side)]
        first, end = _looks_before(left), _looks_before(min(left + side, self.width))
        columns = (1 << end) - (1 << first)
        return 2 * sum((row & columns).bit_count() for row in rows) > len(rows) * (end - first)

    def open(self) -> Canvas[np.ndarray]:
        """Its pixels, row after row, along one axis."""
        with self.path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        arrays, start = [], 0
        for kind in pixel_types(self.channels):
            arrays.append(np.frombuffer(mapped, kind, self.pixels, start))
            start += _aligned(arrays[-1].nbytes)
        return Canvas(*arrays)


def store(canvas: Canvas[np.ndarray], path: Path) -> StoredCanvas:
    height, width, channels = canvas.frames.shape
    with path.open("wb") as file:
        for array, kind in zip(canvas, pixel_types(channels), strict=True):
            written = file.write(np.ascontiguousarray(array, kind.base).data)
            file.write(bytes(_aligned(written) - written))
    looks = np.packbits(canvas.labels[::_PX_BETWEEN_LOOKS, ::_PX_BETWEEN_LOOKS] >= 0, 1, bitorder="little")
    labelled = [int.from_bytes(row.tobytes(), "little") for row in looks]
    return StoredCanvas(path, height, width, channels, max(int(canvas.labels.max()), 0), labelled)


def _looks_before(place_px: int) -> int:
    return -(-max(place_px, 0) // _PX_BETWEEN_LOOKS)


def _aligned(size_bytes: int) -> int:
    return size_bytes + -size_bytes % _ALIGNMENT
