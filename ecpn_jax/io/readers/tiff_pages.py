"""The numbers in a TIFF's pages, wherever they lie, and whether they are all there."""

import math
import struct
from typing import Any

import numpy as np
from tifffile import COMPRESSION, TiffFile

from ecpn_jax.io.pixels import upright_shape
from ecpn_jax.io.readers import jpeg

MOST_CHANNELS = 96
_READ_BUFFER_BYTES = 1 << 25


def orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def is_channels_last(series: Any) -> bool:
    """An (H, W, C) array that was saved without saying so, as H pages of W x C."""
    return series.axes == "QYX" and series.shape[2] <= MOST_CHANNELS and series.shape[2] < series.shape[0]


def frame_shape(series: Any) -> tuple[int, int]:
    if is_channels_last(series):
        return series.shape[:2]
    page = series.keyframe
    return upright_shape((page.imagelength, page.imagewidth), orientation(page))


def page_count(series: Any) -> int:
    return 1 if is_channels_last(series) else series.size // series.keyframe.size


def listed_pages(series: Any) -> list[Any]:
    """Those with a header of their own. An ImageJ stack of over 4 GB lists only its first."""
    return [series.keyframe] if series.is_truncated else list(series)


def require_whole(tiff: TiffFile, series: list[Any]) -> None:
    """tifffile logs a lost page and carries on with the rest, which would be half a sample."""
    file = tiff.filehandle
    file.seek(tiff.pages.next_page_offset or 0)
    (next_page,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
    if next_page or _is_cut_off_stack(tiff) or not all(map(_lies_within_its_files, series)):
        raise ValueError("the file is truncated")


def read_page(series: Any, index: int, step: int = 1) -> np.ndarray:
    """(H, W, C), as stored. With a `step`, only those rows and columns are ever held."""
    if is_channels_last(series):
        return series.asarray()[::step, ::step]
    layout = series.keyframe
    if series.is_truncated:
        planes = _mapped(layout, series.dataoffset + index * layout.nbytes, step)
    else:
        page = series[index]
        page.parent.filehandle.open()  # a linked file is closed until it is needed
        if step == 1:
            planes = page.asarray(squeeze=False, buffersize=_READ_BUFFER_BYTES)[:, 0]
        else:
            planes = _mapped(page, page.dataoffsets[0], step) if layout.is_final else _thinned(page, step)
    return np.moveaxis(planes, 0, -1).reshape(*planes.shape[1:3], -1)


def require_undamaged(series: Any, index: int) -> None:
    """Check a page's JPEG tiles or strips. Other kinds of compression raise as they are decoded."""
    if series.keyframe.compression != COMPRESSION.JPEG or series.keyframe.jpegheader:
        return
    page = series[index]
    tables, file = page.jpegtables or b"", page.parent.filehandle
    for tile, _ in file.read_segments(page.dataoffsets, page.databytecounts, buffersize=_READ_BUFFER_BYTES):
        if tile:
            jpeg.decode(tables.removesuffix(b"\xff\xd9") + tile, reduced=True)


def _is_cut_off_stack(tiff: TiffFile) -> bool:
    """An ImageJ stack with one header, which tifffile takes for one image. A page saved from one is not."""
    page, promised = tiff.pages.first, (tiff.imagej_metadata or {}).get("images", 1)
    unlisted_bytes = tiff.filehandle.size - _end_of(page)
    return len(tiff.pages) == 1 and page.nbytes / 4 < unlisted_bytes < (promised - 1) * page.nbytes


def _lies_within_its_files(series: Any) -> bool:
    if series.is_truncated:
        return series.dataoffset + series.nbytes <= series.parent.filehandle.size
    return all(page is not None and _end_of(page) <= page.parent.filehandle.size for page in series)


def _end_of(page: Any) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)), default=0)


def _mapped(page: Any, offset: int, step: int) -> np.ndarray:
    """Uncompressed planes, (P, H, W, C)."""
    layout, file = page.keyframe, page.parent
    stored_type = layout.dtype.newbyteorder(file.byteorder)
    planes = np.memmap(file.filehandle.path, stored_type, "r", offset, layout.shaped)
    return np.array(planes[:, 0, ::step, ::step], layout.dtype)


def _thinned(page: Any, step: int) -> np.ndarray:
    """(P, H, W, C), decoded a few tiles or strips at a time."""
    count, _, height, width, channels = page.keyframe.shaped
    planes = np.zeros(
        (count, math.ceil(height / step), math.ceil(width / step), channels), page.keyframe.dtype
    )
    for tile, (plane, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=_READ_BUFFER_BYTES):
        if tile is not None:
            kept = tile[0, -top % step : height - top : step, -left % step : width - left : step]
            row, column = math.ceil(top / step), math.ceil(left / step)
            planes[plane, row : row + kept.shape[0], column : column + kept.shape[1]] = kept
    return planes
