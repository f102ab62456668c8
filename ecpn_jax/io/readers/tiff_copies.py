"""Whether a smaller page of a TIFF is a thumbnail or a pyramid's level. Its shape alone cannot tell."""

import math
from typing import Any

import numpy as np
from PIL import Image
from tifffile import PHOTOMETRIC, TiffFile

from ecpn_jax.io.pixels import upright
from ecpn_jax.io.readers.tiff_pages import frame_shape, orientation, page_count, read_page

# In these, tifffile gathers levels by their shapes. In a scanner's format, it follows the maker's rules.
_PLAIN_KINDS = ("generic", "geotiff")
_SMALLEST_SLIDE_PIXELS = 25_000_000
_THINNED_PX, _SKETCH_PX = 512, 32
_LEAST_LIKENESS = 0.5


def every_series(tiff: TiffFile) -> list[Any]:
    """tifffile's series, and then what it took for their levels though the file does not say so."""
    unsure = [level for full in tiff.series for level in full.levels[1:] if not _is_sure_level(level, full)]
    return [*tiff.series, *unsure]


def sure_levels(full: Any) -> list[Any]:
    """A series itself, and its levels that are known from the header."""
    return [full, *(level for level in full.levels[1:] if _is_sure_level(level, full))]


def is_slide(series: Any) -> bool:
    """Tiled, and too large to decode for a comparison."""
    return series.keyframe.is_tiled and math.prod(frame_shape(series)) > _SMALLEST_SLIDE_PIXELS


def shows_the_same(small: Any, large: Any) -> bool:
    """By the steps in brightness, since uneven lighting is alike in different fields."""
    if page_count(small) > page_count(large):
        return False
    first, second = (_steps_in_brightness(series) for series in (small, large))
    if not (first.any() and second.any()):
        return not first.any()
    return bool(abs(first @ second) > _LEAST_LIKENESS * np.linalg.norm(first) * np.linalg.norm(second))


def _is_sure_level(level: Any, full: Any) -> bool:
    page = level.keyframe
    return page.is_reduced or page.is_subifd or full.kind not in _PLAIN_KINDS or is_slide(full)


def _steps_in_brightness(series: Any) -> np.ndarray:
    """Between the cells of a coarse grid over its first page, by rank, so that levels do not matter."""
    page = series.keyframe
    values = read_page(series, 0, step=max(1, max(frame_shape(series)) // _THINNED_PX))
    if page.photometric == PHOTOMETRIC.PALETTE:
        values = page.colormap.T[values[..., 0].astype(np.uint16)]
    grey = upright(np.nan_to_num(values[..., :3]).mean(axis=2, dtype=float), orientation(page))
    ranks = np.searchsorted(np.sort(grey, axis=None), grey).astype(np.float32)
    sketch = np.asarray(Image.fromarray(ranks).resize((_SKETCH_PX, _SKETCH_PX), Image.Resampling.BOX), float)
    return np.concatenate([np.diff(sketch, axis=axis).ravel() for axis in (0, 1)])
