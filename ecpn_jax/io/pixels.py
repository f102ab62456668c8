"""Stored values of any depth and colour model, as 8-bit RGB and a mask."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from ecpn_jax.strips import strips

ColourModel = Literal["RGB", "CMYK", "YCbCr", "inverted"]

# EXIF and TIFF orientation -> swap the axes, then step through rows and columns.
_ORIENTATIONS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
_ORIENTATIONS |= {6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1)}

_LARGEST_STRAY_SPECK_PX, _LARGEST_SPECK_SHARE = 9, 0.001


class Picture(NamedTuple):
    """A frame as a viewer shows it.

    Attributes:
      rgb: (H, W, 3) uint8.
      mask: (H, W) bool, where it is opaque; None when that is everywhere.
      white_level: the stored value that became 255, if that had to be judged from the values.
    """

    rgb: np.ndarray
    mask: np.ndarray | None
    white_level: float | None


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """(H, W, ...) as a viewer shows it."""
    swap, row_step, column_step = _ORIENTATIONS.get(orientation, (False, 1, 1))
    return (stored.swapaxes(0, 1) if swap else stored)[::row_step, ::column_step]


def upright_shape(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    return stored[::-1] if _ORIENTATIONS.get(orientation, (False,))[0] else stored


def to_picture(stored: np.ndarray, *, model: ColourModel = "RGB", bits: int | None = None) -> Picture:
    """Convert (H, W) or (H, W, C) values: grey or the model's colours, then perhaps alpha.

    Without `bits`, the depth is the least that holds the values, so 12 bits stored in 16 keep their contrast.
    """
    stored = np.atleast_3d(stored)
    count = 4 if model == "CMYK" else 3 if stored.shape[2] >= 3 else 1
    colours = stored[..., :count]
    white_level = _white_level(colours) if bits is None else 2.0**bits - 1
    mask = None
    if stored.shape[2] > count:
        alpha = stored[..., count]
        mask = alpha > _white_level(alpha) / 2
    if stored.dtype.kind == "f":
        finite = np.isfinite(colours).all(axis=2)
        mask = finite if mask is None else mask & finite
    mask = None if mask is None else without_specks(mask, _LARGEST_STRAY_SPECK_PX)
    if (stored.dtype, count, model, white_level) == (np.uint8, 3, "RGB", 255):
        return Picture(np.ascontiguousarray(colours), mask, None)
    rgb = np.empty((*stored.shape[:2], 3), np.uint8)
    for rows in strips(stored.shape):
        levels = np.nan_to_num(colours[rows].astype(np.float32)).clip(0, white_level)
        rgb[rows] = _as_rgb((levels * np.float32(255 / white_level) + 0.5).astype(np.uint8), model)
    judged = bits is None and stored.dtype != np.uint8 and white_level > 1
    return Picture(rgb, mask, white_level if judged else None)


def without_specks(mask: np.ndarray, largest_px: float) -> np.ndarray | None:
    """The mask with its small holes closed, as each would cut the grain round it. None if it has no other."""
    if mask.all():
        return None
    from scipy import ndimage

    holes, _ = ndimage.label(~mask)
    closed = np.bincount(holes[~mask]) <= min(largest_px, _LARGEST_SPECK_SHARE * mask.size)
    return None if closed.all() else closed[holes]


def level_exposures(pictures: Sequence[Picture]) -> list[np.ndarray]:
    """One sample's frames at one white level, so that a dark 16-bit frame is not read as a 12-bit one."""
    brightest = max(picture.white_level or 0 for picture in pictures)
    for rgb, _, white_level in pictures:
        if white_level and white_level < brightest:
            dimmed = np.rint(np.arange(256) * white_level / brightest).astype(np.uint8)
            for rows in strips(rgb.shape):
                rgb[rows] = dimmed[rgb[rows]]
    return [picture.rgb for picture in pictures]


def _as_rgb(levels: np.ndarray, model: ColourModel) -> np.ndarray:
    if model in ("RGB", "inverted"):
        return levels if model == "RGB" else 255 - levels
    return np.asarray(Image.frombytes(model, levels.shape[1::-1], levels.tobytes()).convert("RGB"))


def _white_level(values: np.ndarray) -> float:
    if values.dtype == np.uint8:
        return 255
    is_float = values.dtype.kind == "f"
    peak = float(np.max(values, where=np.isfinite(values) if is_float else True, initial=0))
    if values.dtype == bool or (is_float and peak < 2):
        return 1
    headroom = 1.25 if is_float else 1  # resampled floats overshoot
    return next((2.0**bits - 1 for bits in (8, 10, 12, 14, 16) if peak <= (2**bits - 1) * headroom), peak)
