"""Our own label image: 32 bits in compressed strips, which ImageJ reads too."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from ecpn_jax.io.grids import Grid

SOFTWARE = "ecpn-jax labels"

_STRIP_BYTES = 1 << 18
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)


def write_labels(path: Path, labels: np.ndarray, grid: Grid | None = None) -> None:
    """A GeoTIFF, if the grid lies on a map."""
    LabelStrips(labels, grid).write(path)


class LabelStrips:
    """Labels that are written again and again. Only the strips that have changed are compressed anew."""

    def __init__(self, labels: np.ndarray, grid: Grid | None = None) -> None:
        self._labels, self._tags = labels, _geotiff_tags(grid) if grid and grid.world_transform else []
        self._rows_per_strip = min(max(_STRIP_BYTES // (4 * labels.shape[1]), 1), len(labels))
        self._strips = [b""] * -(-len(labels) // self._rows_per_strip)

    def forget(self, rows: slice) -> None:
        """Say that these rows of the labels have changed."""
        for index in range(rows.start // self._rows_per_strip, (rows.stop - 1) // self._rows_per_strip + 1):
            self._strips[index] = b""

    def adopt(self, path: Path) -> None:
        """Take the strips of a file that has exactly these labels, if it is laid out as ours are."""
        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            layout = (
                page.shape,
                page.dtype,
                file.byteorder,
                page.rowsperstrip,
                page.compression,
                page.predictor,
            )
            ours = (
                self._labels.shape,
                np.int32,
                "<",
                self._rows_per_strip,
                tifffile.COMPRESSION.ADOBE_DEFLATE,
                1,
            )
            if layout == ours and page.software == SOFTWARE:
                content, places = path.read_bytes(), zip(page.dataoffsets, page.databytecounts, strict=True)
                self._strips = [content[start : start + length] for start, length in places]

    def write(self, path: Path, description: str | None = None) -> None:
        tifffile.imwrite(
            path,
            iter(self._compressed()),
            shape=self._labels.shape,
            dtype="<i4",
            byteorder="<",
            rowsperstrip=self._rows_per_strip,
            compression="zlib",
            photometric="minisblack",
            software=SOFTWARE,
            description=description,
            metadata=None,
            extratags=self._tags,
        )

    def _compressed(self) -> Iterable[bytes]:
        for index, top in enumerate(range(0, len(self._labels), self._rows_per_strip)):
            if not self._strips[index]:
                rows = np.ascontiguousarray(self._labels[top : top + self._rows_per_strip], "<i4")
                self._strips[index] = bytes(imagecodecs.deflate_encode(rows.tobytes(), level=1))
        return self._strips


def _geotiff_tags(grid: Grid) -> list[tuple[Any, ...]]:
    """As GDAL writes them for one pixel at the grid's corner."""
    import rasterio

    transform = rasterio.Affine(*grid.world_transform or ())
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.MemoryFile() as memory:
        memory.open(
            "GTiff", width=1, height=1, count=1, dtype="int32", crs=grid.crs, transform=transform
        ).close()
        with tifffile.TiffFile(io.BytesIO(memory.read())) as file:
            return [tag.astuple() for tag in file.pages.first.tags if tag.code in _GEOTIFF_TAGS]
