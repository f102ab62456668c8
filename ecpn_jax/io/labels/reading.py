"""The numbers in a label image, however a program stored them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tifffile import TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import images
from ecpn_jax.io.labels.tallies import MOST_CHANGING_SHARE, WHITES, changing_share, sample_rows
from ecpn_jax.io.labels.writing import SOFTWARE
from ecpn_jax.io.margins import is_margin, runs_along_the_frame
from ecpn_jax.truth import UNLABELLED

IS_A_PHOTO = "looks like a photo or a soft edge map, not labels; use `ecpn segment`, or state its --kind"

_LARGEST_NUMBERS = [2**bits - 1 for bits in (8, 15, 16, 31, 32)]
_MOST_CLASSES = 16


class LabelImage(NamedTuple):
    """A file's numbers, before it is known what they mean.

    Attributes:
      values: (H, W) int32, unless they are `blurred`.
      is_ours: whether it began as a file that `write_labels` wrote.
      blurred: why its values cannot be labels, if they cannot.
      path: of the file, for messages.
    """

    values: np.ndarray
    is_ours: bool = False
    blurred: str | None = None
    path: Path | None = None


def read_label_image(path: Path) -> LabelImage:
    is_ours = is_jpeg = False
    if path.suffix.lower() != ".npy":
        with images.opened(path) as file:
            if isinstance(file, TiffFile):
                is_ours = file.pages.first.software == SOFTWARE
            else:
                is_jpeg = getattr(file, "format", None) == "JPEG"
    stored = images.read_stored(path)
    if is_jpeg:
        blurred = "JPEG blurs labels; save them as PNG or TIFF, or use `ecpn segment`"
        return LabelImage(np.atleast_3d(stored)[..., 0], blurred=blurred)
    no_data = None if (valid := images.read_valid(path)) is None else ~valid
    if no_data is not None:
        stored[no_data] = 0
    if stored.ndim == 3 and stored.shape[2] <= 4:
        stored = _colours_as_values(stored, path)
    if stored.ndim != 2 or not stored.size or stored.dtype.kind not in "biuf":
        raise EcpnError(f"{path}: holds {stored.dtype} of shape {stored.shape}, not one image of labels")
    if stored.dtype.kind == "f":  # ImageJ saves 32-bit labels as floats
        stored = np.nan_to_num(stored, copy=False)
        if (stored != np.rint(stored)).any():
            return LabelImage(stored, blurred="holds fractions, where labels are whole numbers")
    if no_data is None and not is_ours and (no_data := _untagged_no_data(stored)) is not None:
        stored = np.where(no_data, 0, stored)
    values = _as_int32(stored)
    if no_data is not None and not (values.astype(bool) | no_data).all():  # or else it is the background
        values[no_data] = UNLABELLED
    return LabelImage(values, is_ours, path=path)


def _untagged_no_data(stored: np.ndarray) -> np.ndarray | None:
    """A margin of the largest number that a type holds, well above the grains' own numbers."""
    top = stored.max()
    if float(top) not in _LARGEST_NUMBERS and float(top) < _LARGEST_NUMBERS[-1]:
        return None
    region = stored == top
    if not 0 < stored.max(where=~region, initial=0) < 0.9 * top:
        return None
    if top == WHITES[0]:  # which is also a usual value for a class or a grain
        is_among_instances = len(np.unique(sample_rows(stored))) > _MOST_CLASSES
        if not (is_among_instances and runs_along_the_frame(region)):
            return None
    return region if is_margin(region) else None


def _as_int32(stored: np.ndarray) -> np.ndarray:
    if stored.dtype.kind in "if" and stored.min() < UNLABELLED:
        stored = _without_overflow(stored)
    if float(stored.max()) > np.iinfo(np.int32).max:
        stored = np.where(
            stored < 0, UNLABELLED, np.searchsorted(np.union1d(stored[stored > 0], [0]), stored)
        )
    return stored.astype(np.int32, copy=False)


def _without_overflow(stored: np.ndarray) -> np.ndarray:
    """Several negative numbers are grains that counted past the largest. A lone one marks the unlabelled."""
    negative = np.unique(stored[stored < 0])
    lowest, highest = int(negative[0]), int(stored.max())
    if np.count_nonzero(negative != UNLABELLED) < 2 and lowest != -highest - 1:
        return np.maximum(stored, UNLABELLED)
    period = 256**stored.itemsize if stored.itemsize <= 2 else highest + 1 - lowest
    counted_on = stored < (0 if UNLABELLED - 1 in negative else UNLABELLED)
    return np.where(counted_on, stored + np.float64(period), stored)


def _colours_as_values(stored: np.ndarray, path: Path) -> np.ndarray:
    """Grey keeps its value. Otherwise each colour is a value; 0 is clear or black, or else white."""
    colours = stored[..., : 3 if stored.shape[2] > 2 else 1]
    if stored.shape[2] not in (2, 4) or (painted := stored[..., -1] > 0).all():
        return _opaque_colours_as_values(colours, path)
    values = _opaque_colours_as_values(colours * painted[..., np.newaxis], path)
    black = painted & (values == 0)
    if not black.any():
        return values
    if not values.any():
        return stored[..., -1]
    if changing_share(painted) < changing_share(black) / 2:  # a black background, cut to shape
        return values
    return np.where(black, values.max() + 1.0, values)


def _opaque_colours_as_values(colours: np.ndarray, path: Path) -> np.ndarray:
    if (colours == colours[..., :1]).all():
        return colours[..., 0]
    if colours.dtype != np.uint8 or changing_share(colours[..., 1]) > MOST_CHANGING_SHARE:
        raise EcpnError(f"{path}: {IS_A_PHOTO}")
    packed = colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
    white = packed == 0xFFFFFF
    if packed.all():
        packed[white] = 0
    palette = np.union1d(packed, [0])
    values = np.searchsorted(palette, packed)
    if palette[-1] == 0xFFFFFF and len(palette) <= WHITES[-1]:  # so that it is still known as white
        values[white] = WHITES[-1]
    return values
