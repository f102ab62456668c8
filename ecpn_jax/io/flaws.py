"""Specks and lines of missing or wild pixels, each of which would cut the grain that it lies in."""

import numpy as np

from ecpn_jax.io.levels import Levels
from ecpn_jax.io.margins import margins_in
from ecpn_jax.strips import strips

LARGEST_STRAY_PX = 9
_LARGEST_CLUSTER_PX = 36  # of hot or dead pixels
# A highlight or a deep shadow can have the no-data value too.
LARGEST_GLINT_PX = 2500
_LARGEST_SPECK_SHARE = 0.001
# No detector clips at these, so they mark missing data wherever they lie.
_NO_DATA_CODES, _LARGEST_MEASUREMENT = (-999, -9999, -99999), 1e30


def without_specks(mask: np.ndarray, largest_px: float) -> np.ndarray | None:
    """The mask with its small holes closed. None if it has no other."""
    if mask.all():
        return None
    from scipy import ndimage

    holes, _ = ndimage.label(~mask)
    closed = np.bincount(holes[~mask]) <= min(largest_px, _LARGEST_SPECK_SHARE * mask.size)
    return None if closed.all() else closed[holes]


def mend(rgb: np.ndarray, colours: np.ndarray, levels: Levels) -> np.ndarray | None:
    """Paint over the flaws in `rgb` that its stored `colours` show. Returns where it has data (None: all)."""
    missing, wild = np.zeros((2, *rgb.shape[:2]), bool)
    black, white = levels.shown
    least, most = black - (white - black), white + (white - black)
    for rows in strips(rgb.shape):
        values = colours[rows]
        if not least <= float(values.min()) <= float(values.max()) <= most:
            missing[rows] = ~np.isfinite(values).all(axis=2)
            wild[rows] = ((values < np.float64(least)) | (values > np.float64(most))).any(axis=2)
    for value in levels.outliers:
        region = _where(colours, value)
        clipped = _clipped_part(region, value)
        missing |= region & ~clipped
        wild &= ~clipped
    has_data = without_specks(~_without_lines(missing), LARGEST_GLINT_PX) if missing.any() else None
    if wild.any():
        wild &= ~_without_lines(wild & ~missing)  # a broad patch is a bright grain
    for rows in strips(rgb.shape):
        flawed = (missing[rows] | wild[rows]) & (True if has_data is None else has_data[rows])
        _copy_from_the_left(rgb[rows], flawed)
        _copy_from_the_left(rgb[rows].swapaxes(0, 1), flawed.T)
    return has_data


def _where(colours: np.ndarray, value: float) -> np.ndarray:
    return np.concatenate(
        [(colours[rows] == np.float64(value)).any(axis=2) for rows in strips(colours.shape)]
    )


def _clipped_part(region: np.ndarray, value: float) -> np.ndarray:
    """Of a value's pixels, the saturated grains or black pores, with their thin ends: no margin or speck."""
    if value in _NO_DATA_CODES or abs(value) > _LARGEST_MEASUREMENT:
        return np.zeros_like(region)
    from scipy import ndimage

    broad = _without_lines(region)
    patches = broad & ~margins_in(broad)
    if without_specks(~patches, _LARGEST_CLUSTER_PX) is None:
        return np.zeros_like(region)
    return ndimage.binary_propagation(patches, np.ones((3, 3)), region & (patches | ~broad))


def _without_lines(region: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    return ndimage.maximum_filter(ndimage.minimum_filter(region, 3), 3)


def _copy_from_the_left(rgb: np.ndarray, flawed: np.ndarray) -> None:
    """Give each flawed pixel the colour of the last sound one in its row, and strike it from `flawed`."""
    rows = np.flatnonzero(flawed.any(axis=1))
    last_sound = np.maximum.accumulate(np.where(flawed[rows], -1, np.arange(flawed.shape[1])), axis=1)
    row, column = np.nonzero(flawed[rows] & (last_sound >= 0))
    rgb[rows[row], column] = rgb[rows[row], last_sound[row, column]]
    flawed[rows[row], column] = False
