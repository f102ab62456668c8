"""Stored values of any depth and colour model, as 8-bit RGB and a mask."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.flaws import LARGEST_STRAY_PX, mend, without_specks
from ecpn_jax.io.levels import Levels, Range, common_range, judge_levels
from ecpn_jax.strips import strips

ColourModel = Literal["RGB", "CMYK", "YCbCr", "inverted"]

# By EXIF and TIFF orientation.
_ORIENTATIONS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
_ORIENTATIONS |= {6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1)}


class Picture(NamedTuple):
    """A frame as a viewer shows it.

    Attributes:
      rgb: (H, W, 3) uint8.
      mask: (H, W) bool, where it is opaque and has data; None when that is everywhere.
      levels: which stored values became 0 and 255, if that had to be judged from the values.
    """

    rgb: np.ndarray
    mask: np.ndarray | None
    levels: Levels | None


class BlankImageError(EcpnError):
    """No pixel is both opaque and data."""


def steps_to_upright(orientation: int) -> tuple[bool, int, int]:
    """Whether to swap the stored axes, and then which way to step through rows and columns."""
    return _ORIENTATIONS.get(orientation, (False, 1, 1))


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """(H, W, ...) as a viewer shows it."""
    swap, row_step, column_step = steps_to_upright(orientation)
    return (stored.swapaxes(0, 1) if swap else stored)[::row_step, ::column_step]


def upright_shape(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    return stored[::-1] if steps_to_upright(orientation)[0] else stored


def to_picture(
    stored: np.ndarray,
    *,
    model: ColourModel = "RGB",
    bits: int | None = None,
    valid: np.ndarray | None = None,
) -> Picture:
    """Convert (H, W) or (H, W, C) values: grey or the model's colours, then perhaps alpha.

    Without `bits`, black and white are judged from the values that are opaque and `valid`.
    """
    stored = np.atleast_3d(stored)
    count = 4 if model == "CMYK" else 3 if stored.shape[2] >= 3 else 1
    colours = stored[..., :count]
    mask = in_both(valid, _opaque(stored[..., count]) if stored.shape[2] > count else None)
    bits = bits or {"bool": 1, "uint8": 8}.get(stored.dtype.name)
    if bits:
        picture = Picture(_to_rgb(colours, (0, 2**bits - 1), model), mask, None)
    else:
        levels = judge_levels(colours, mask)
        rgb = _to_rgb(colours, levels.shown, model)
        picture = Picture(rgb, in_both(mask, mend(rgb, colours, levels)), levels)
    if picture.mask is not None and not picture.mask.any():
        raise BlankImageError("every pixel is transparent or no-data; save it without its alpha or mask")
    return picture


def level_exposures(pictures: Sequence[Picture]) -> list[np.ndarray]:
    """One sample's frames at the same levels, so that a dark frame is not brightened on its own."""
    judged = [(rgb, levels) for rgb, _, levels in pictures if levels]
    for rgb, levels in judged:
        common = common_range([other for _, other in judged if other.are_floats == levels.are_floats])
        if common != levels.shown:
            table = _to_8_bits(np.linspace(*levels.shown, 256), common)
            for rows in strips(rgb.shape):
                rgb[rows] = table[rgb[rows]]
    return [picture.rgb for picture in pictures]


def in_both(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    """Of two masks, where None stands for everywhere."""
    return first if second is None else second if first is None else first & second


def _opaque(alpha: np.ndarray) -> np.ndarray | None:
    return without_specks(alpha > np.fmax.reduce(alpha, axis=None) / 2, LARGEST_STRAY_PX)


def _to_rgb(colours: np.ndarray, shown: Range, model: ColourModel) -> np.ndarray:
    if (colours.dtype, colours.shape[2], model, shown) == (np.uint8, 3, "RGB", (0, 255)):
        return np.ascontiguousarray(colours)
    rgb = np.empty((*colours.shape[:2], 3), np.uint8)
    for rows in strips(colours.shape):
        rgb[rows] = _as_rgb(_to_8_bits(colours[rows], shown), model)
    return rgb


def _as_rgb(levels: np.ndarray, model: ColourModel) -> np.ndarray:
    if model in ("RGB", "inverted"):
        return levels if model == "RGB" else 255 - levels
    return np.asarray(Image.frombytes(model, levels.shape[1::-1], levels.tobytes()).convert("RGB"))


def _to_8_bits(values: np.ndarray, shown: Range) -> np.ndarray:
    black, white = shown
    levels = np.fmax(values, black, dtype=np.result_type(values, np.float32))  # NaN becomes black
    np.minimum(levels, white, out=levels)
    levels -= black
    levels *= 255 / (white - black)
    levels += 0.5
    return levels.astype(np.uint8)
