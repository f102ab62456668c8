"""A canvas as one file, whose pixels are read only where they are cut."""

import mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.canvas import Canvas, pixel_types

_ALIGNMENT = 8


class StoredCanvas(NamedTuple):
    """The file holds the canvas's arrays one after the other, with no header.

    Attributes:
      grains: the greatest label.
      all_labelled: whether every pixel's label is known.
    """

    path: Path
    height: int
    width: int
    channels: int
    grains: int
    all_labelled: bool

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def size_bytes(self) -> int:
        return sum(_aligned(self.pixels * kind.itemsize) for kind in pixel_types(self.channels))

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
    labels = canvas.labels
    return StoredCanvas(path, height, width, channels, max(int(labels.max()), 0), bool(labels.min() >= 0))


def _aligned(size_bytes: int) -> int:
    return size_bytes + -size_bytes % _ALIGNMENT
