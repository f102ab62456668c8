"""What the shapes in a label image tell of it: thin lines, grey fringes, specks."""

import itertools

import numpy as np

from ecpn_jax.io.labels.tallies import WHITES
from ecpn_jax.strips import strips

_REGIONS_PER_CLASS = 2
_SPECK_PIXELS, _CRUMB_PIXELS = 4, 20
_WIDEST_LINE_PX, _WIDEST_FRINGE_PX = 9, 4


def regions(values: np.ndarray, connectivity: int = 1) -> np.ndarray:
    from skimage.measure import label

    return label(values, connectivity=connectivity).astype(np.int32, copy=False)


def lines_in(values: np.ndarray) -> np.ndarray:
    """The bright pixels, or the dark ones if they are fewer."""
    known, bright = values >= 0, values > values.max() / 2
    return known & (bright if np.count_nonzero(bright) <= np.count_nonzero(known) / 2 else ~bright)


def is_line_drawing(values: np.ndarray) -> bool:
    """Two flat tones, with any others only beside the lines, which are thin and part regions."""
    from scipy import ndimage

    lines = lines_in(values)
    if not is_thin(lines, _WIDEST_LINE_PX):
        return False
    away = values[~ndimage.maximum_filter(lines, 5) & (values >= 0)]
    return bool(away.size and not np.ptp(away) and parts_regions(lines, regions(~lines)))


def parts_regions(lines: np.ndarray, labels: np.ndarray) -> bool:
    """Whether most of the lines have two different labels beside them, 0 apart."""
    from scipy import ndimage

    highest = ndimage.maximum_filter(labels, _WIDEST_LINE_PX + 2)
    lowest = ndimage.minimum_filter(np.where(labels, labels, labels.max()), _WIDEST_LINE_PX + 2)
    return bool((highest > lowest)[lines].mean() > 0.5)


def is_thin(region: np.ndarray, width_px: int, most_share: float = 0.02) -> bool:
    """Whether there is a region, and squares of this width fit round hardly any of its pixels."""
    from scipy import ndimage

    allowed = most_share * np.count_nonzero(region)
    thick = (
        np.count_nonzero(ndimage.minimum_filter(region[rows], width_px)) for rows in strips(region.shape)
    )
    return all(so_far < allowed for so_far in itertools.accumulate(thick))


def is_soft(values: np.ndarray) -> bool:
    """Black and white, with the grey fringe that painting or resizing leaves. Grey grains are flat."""
    white = values.max()
    if white not in WHITES:
        return False
    grey = (values > 0) & (values < white)
    if not 0 < 0.3 * np.count_nonzero(grey) < 0.7 * np.count_nonzero(values == white):
        return False
    from scipy import ndimage

    flat = ndimage.maximum_filter(values, 3) == ndimage.minimum_filter(values, 3)
    bright, window_px = values > white // 2, 2 * _WIDEST_FRINGE_PX + 1
    fringe = ndimage.maximum_filter(bright, window_px) > ndimage.minimum_filter(bright, window_px)
    return bool(flat[grey].mean() < 0.1 and fringe[grey].mean() > 0.75)


def is_speckled(values: np.ndarray) -> bool:
    areas = _region_areas(values)
    return bool(areas[areas <= _SPECK_PIXELS].sum() > 0.005 * values.size)


def repeats_values(values: np.ndarray) -> bool:
    distinct = np.count_nonzero(np.unique(values) > 0)
    if distinct == 1:
        return True
    return bool(np.count_nonzero(_region_areas(values) >= _CRUMB_PIXELS) >= _REGIONS_PER_CLASS * distinct)


def _region_areas(values: np.ndarray) -> np.ndarray:
    return np.bincount(regions(values.clip(0), connectivity=2).ravel())[1:]
