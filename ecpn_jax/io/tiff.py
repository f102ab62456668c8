"""Which pages and channels of a TIFF make up each frame, and their decoding."""

import functools
import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import ColourModel, Picture, to_picture, upright, upright_shape, without_specks
from ecpn_jax.roles import roles_in_labels

_MOST_CHANNELS = 96
_READ_BUFFER_BYTES = 1 << 25
# A highlight or a deep shadow can have the no-data value too.
_LARGEST_GLINT_PX = 2500


def list_parts(tiff: TiffFile, expected: int | None) -> list[Part]:
    """The frames at full size, without thumbnails, slide labels and pyramid levels.

    Channels go in threes, as red, green and blue, unless their labels or the `expected` count say otherwise.
    """
    _require_whole(tiff)
    areas = [math.prod(_frame_shape(series)) for series in tiff.series]
    kept = [index for index, area in enumerate(areas) if area > 0.8 * max(areas)]
    return [part for index in kept for part in _parts_of_series(tiff, index, expected)]


def read_parts(tiff: TiffFile, parts: Sequence[Part]) -> Iterator[Picture]:
    @functools.lru_cache(maxsize=1)  # many frames may be channels of one page
    def read_page(series_index: int, page_index: int) -> np.ndarray:
        series: Any = tiff.series[series_index]
        if _is_channels_last(series):
            return series.asarray()
        page = series[page_index]
        values = page.asarray(squeeze=False, buffersize=_READ_BUFFER_BYTES)[:, 0]
        return np.moveaxis(values, 0, -1).reshape(*values.shape[1:3], -1)

    for part in parts:
        pages = [read_page(part.series, index) for index in part.pages]
        stored = pages[0] if len(pages) == 1 else np.concatenate(pages, axis=2)
        if part.channels is None:
            read_page.cache_clear()
        else:
            stored = stored[..., slice(*part.channels)]
        picture = _interpret(stored, tiff.series[part.series].keyframe)
        del pages, stored
        yield picture


def orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def largest_page(tiff: TiffFile) -> Any:
    """The first page may be a thumbnail or the slide's label."""
    return max(tiff.series, key=lambda series: math.prod(_frame_shape(series))).keyframe


def ome_images(tiff: TiffFile) -> list[ElementTree.Element]:
    return ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image") if tiff.ome_metadata else []


def _require_whole(tiff: TiffFile) -> None:
    """tifffile logs a lost page and carries on with the rest, which would be half a sample."""
    file = tiff.filehandle
    for page in tiff.pages:
        if any(
            start + size > file.size
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)
        ):
            raise ValueError("the file is truncated")
    file.seek(tiff.pages.next_page_offset or 0)
    (next_page,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
    if next_page or not tiff.pages or any(page is None for series in tiff.series for page in series):
        raise ValueError("the file is truncated")


def _is_channels_last(series: Any) -> bool:
    """An (H, W, C) array that was saved without saying so, as H pages of W x C."""
    return series.axes == "QYX" and series.shape[2] <= _MOST_CHANNELS and series.shape[2] < series.shape[0]


def _frame_shape(series: Any) -> tuple[int, int]:
    if _is_channels_last(series):
        return series.shape[:2]
    page = series.keyframe
    return upright_shape((page.imagelength, page.imagewidth), orientation(page))


def _parts_of_series(tiff: TiffFile, index: int, expected: int | None) -> list[Part]:
    series = tiff.series[index]
    shape, page = _frame_shape(series), series.keyframe
    channels_last = _is_channels_last(series)
    page_count = 1 if channels_last else series.size // page.size
    channels = series.shape[2] if channels_last else page.samplesperpixel
    is_grey = page.photometric == PHOTOMETRIC.MINISBLACK
    if channels > 5 or (is_grey and channels > 1 and channels != 3 and not _has_alpha(page)):
        step = 3 if channels % 3 == 0 and expected != channels else 1
        return [
            Part(shape, "", index, (number,), (first, first + step))
            for number in range(page_count)
            for first in range(0, channels, step)
        ]
    labels = _page_labels(tiff, index, page_count)
    roles = roles_in_labels(labels)
    in_threes = (
        channels == 1
        and is_grey
        and page_count % 3 == 0
        and expected != page_count
        and (roles[0] == roles[1] == roles[2] if roles else series.axes.endswith("CYX") or page_count == 21)
    )
    step = 3 if in_threes else 1
    return [
        Part(shape, labels[first], index, tuple(range(first, first + step)))
        for first in range(0, page_count, step)
    ]


def _page_labels(tiff: TiffFile, index: int, count: int) -> list[str]:
    """The first kind of metadata that names the light or angle of every page of a series."""
    series = tiff.series[index]
    candidates = [
        [channel.get("Name", "") for channel in image.iterfind(".//{*}Channel")]
        for image in ome_images(tiff)[index : index + 1]
    ]
    imagej_labels = (tiff.imagej_metadata or {}).get("Labels", [])
    candidates.append([imagej_labels] if isinstance(imagej_labels, str) else imagej_labels)
    candidates.append([series.name] * count)
    if count <= 3 * _MOST_CHANNELS:
        tags = [page.aspage().tags for page in series if page is not None]
        candidates.append([str(page.valueof("PageName", "")) for page in tags])
        descriptions = [str(page.valueof("ImageDescription", "")) for page in tags]
        candidates.append([text for text in descriptions if len(text) < 80])
    return next(
        (labels for labels in candidates if len(labels) == count and roles_in_labels(labels)), [""] * count
    )


def _has_alpha(page: Any) -> bool:
    return bool(page.extrasamples) and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED


def _interpret(stored: np.ndarray, page: Any) -> Picture:
    stored = upright(stored, orientation(page))
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = to_picture(page.colormap.T[np.newaxis], bits=16 if page.colormap.max() > 255 else 8).rgb[0]
        return to_picture(palette[stored[..., 0].astype(np.uint16)])
    models: dict[int, ColourModel] = {
        PHOTOMETRIC.MINISBLACK: "RGB",
        PHOTOMETRIC.RGB: "RGB",
        PHOTOMETRIC.MINISWHITE: "inverted",
        PHOTOMETRIC.SEPARATED: "CMYK",
        PHOTOMETRIC.YCBCR: "RGB" if page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG) else "YCbCr",
    }
    if page.photometric not in models:
        raise ValueError(f"its colours are {PHOTOMETRIC(page.photometric).name}; save it as RGB")
    model = models[page.photometric]
    if stored.shape[2] > 3 and not _has_alpha(page):
        stored = stored[..., : 4 if model == "CMYK" else 3]
    packed = page.bitspersample not in (8, 16, 32, 64)
    picture = to_picture(stored, model=model, bits=page.bitspersample if packed else None)
    if "GDAL_NODATA" in page.tags and picture.mask is None:
        return picture._replace(mask=without_specks((stored != page.nodata).any(axis=2), _LARGEST_GLINT_PX))
    return picture
