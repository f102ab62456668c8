"""The numbers in a label image, however a program stored them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tifffile import TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import images
from ecpn_jax.io.label_tiff import SOFTWARE

IS_A_PHOTO = "looks like a photo or a soft edge map, not labels; use `ecpn segment`, or state its --kind"
MOST_CHANGING_SHARE = 0.4


class LabelImage(NamedTuple):
    """A file's numbers, before it is known what they mean.

    Attributes:
      values: (H, W) int32, unless they are `blurred`.
      is_ours: whether it began as a file that `write_labels` wrote.
      blurred: why its values cannot be labels, if they cannot.
    """

    values: np.ndarray
    is_ours: bool = False
    blurred: str | None = None


def read_label_image(path: Path) -> LabelImage:
    is_ours = is_jpeg = False
    if path.suffix.lower() != ".npy":
        with images.opened(path) as file:
            is_ours = isinstance(file, TiffFile) and file.pages.first.software == SOFTWARE
            is_jpeg = not isinstance(file, TiffFile) and file.format == "JPEG"
    stored = images.read_stored(path)
    if is_jpeg:
        blurred = "JPEG blurs labels; save them as PNG or TIFF, or use `ecpn segment`"
        return LabelImage(np.atleast_3d(stored)[..., 0], blurred=blurred)
    if stored.ndim == 3 and stored.shape[2] <= 4:
        stored = _colours_as_values(stored, path)
    if stored.ndim != 2 or not stored.size or stored.dtype.kind not in "biuf":
        raise EcpnError(f"{path}: holds {stored.dtype} of shape {stored.shape}, not one image of labels")
    if stored.dtype.kind == "f":  # ImageJ saves 32-bit labels as floats
        stored = np.nan_to_num(stored, copy=False)
        if (stored != np.rint(stored)).any():
            return LabelImage(stored, blurred="holds fractions, where labels are whole numbers")
    if float(stored.max()) > np.iinfo(np.int32).max:
        stored = np.searchsorted(np.union1d(stored[stored > 0], [0]), stored)
    return LabelImage(stored.astype(np.int32, copy=False), is_ours)


def changing_share(values: np.ndarray) -> float:
    """The share of pixels that differ from the one to their left."""
    return int(np.count_nonzero(values[:, 1:] != values[:, :-1])) / values.size


def _colours_as_values(stored: np.ndarray, path: Path) -> np.ndarray:
    """Grey keeps its value. Otherwise each colour is a value; 0 is clear or black, or else white."""
    colours = stored[..., : 3 if stored.shape[2] > 2 else 1]
    if stored.shape[2] in (2, 4):
        colours = colours * (stored[..., -1:] > 0)
    if (colours == colours[..., :1]).all():
        return colours[..., 0]
    if colours.dtype != np.uint8 or changing_share(colours[..., 1]) > MOST_CHANGING_SHARE:
        raise EcpnError(f"{path}: {IS_A_PHOTO}")
    packed = colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
    if packed.all():
        packed[packed == 0xFFFFFF] = 0
    return np.searchsorted(np.union1d(packed, [0]), packed)
