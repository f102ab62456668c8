"""What a label image holds, told from its values, and the grains that follow from that."""

import itertools
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ecpn_jax.io.label_images import MOST_CHANGING_SHARE, LabelImage, changing_share
from ecpn_jax.strips import strips
from ecpn_jax.truth import UNLABELLED, LabelKind, StatedKind, Truth

_ROWS_TO_GUESS_FROM = 512
_MANY_GREYS, _MOST_CLASSES, _REGIONS_PER_CLASS = 16, 256, 2
_SPECK_PIXELS, _CRUMB_PIXELS = 4, 20
_WIDEST_LINE_PX, _WIDEST_FRINGE_PX = 9, 4
_LEAST_RAMP_SHARE = 0.1


def decide_kind(image: LabelImage, stated: StatedKind = "auto") -> LabelKind:
    """The one place where this is decided, for every command."""
    values = image.values
    if image.blurred and stated != "edges":
        return "strengths"
    if stated != "auto" and stated != "grains":
        return stated
    rows = values[:: max(len(values) // _ROWS_TO_GUESS_FROM, 1)].clip(0)
    if image.is_ours or _is_plainly_instances(rows):  # which saves importing SciPy
        return "instances"
    if _is_outlined(values):
        return "outlined"
    if stated == "auto" and _is_line_drawing(values):
        return "edges"
    if _is_photo(rows) or (stated == "auto" and _is_thin(values > 0, 3)):
        return "strengths"
    if _is_soft(values):
        return "soft"
    if _ramp_share(rows) > _LEAST_RAMP_SHARE and _is_speckled(values):
        return "strengths"
    return "instances" if _has_local_values(rows) or not _repeats_values(values) else "classes"


def grains_in(values: np.ndarray, kind: LabelKind) -> Truth:
    """Negative values are unlabelled. `values` may be changed."""
    if kind == "instances":
        return Truth(np.maximum(values, UNLABELLED, out=values), kind=kind)
    unlabelled, lines = values < 0, None
    if kind == "edges":
        lines = _lines(values)
        labels = _regions(~(unlabelled | lines))
    elif kind == "outlined":
        labels = _grown_into_outlines(values)
    else:
        labels = _regions(values > values.max() / 2 if kind == "soft" else np.maximum(values, 0, out=values))
    labels[unlabelled] = UNLABELLED
    return Truth(labels, lines, kind)


def describe_kinds(kinds: Iterable[LabelKind]) -> str:
    """Such as "3 as instances, 1 as edges"."""
    return ", ".join(f"{count} as {kind}" for kind, count in Counter(kinds).most_common())


def _is_plainly_instances(rows: np.ndarray) -> bool:
    is_solid = np.count_nonzero(rows) > 2 * changing_share(rows) * rows.size
    return bool(is_solid and _ramp_share(rows) < _LEAST_RAMP_SHARE and _has_local_values(rows))


def _has_local_values(rows: np.ndarray) -> bool:
    """A grain's value stays in one place, where a class comes up all the way down."""
    first, from_last = (np.unique(order, return_index=True)[1] for order in (rows, rows[::-1]))
    heights = 1 - (first + from_last) / rows.size
    return bool(len(first) > _MOST_CLASSES or (len(first) > 3 and np.median(heights) < 1 / 3))


def _ramp_share(rows: np.ndarray) -> float:
    """Of the steps along rows, the share that another step the same way follows at once."""
    steps = np.sign(np.diff(rows))
    return int(np.count_nonzero(steps[:, 1:] * steps[:, :-1] > 0)) / max(int(np.count_nonzero(steps)), 1)


def _is_photo(rows: np.ndarray) -> bool:
    return changing_share(rows) > MOST_CHANGING_SHARE and _MANY_GREYS < len(np.unique(rows)) < rows.size / 50


def _is_outlined(values: np.ndarray) -> bool:
    """Thin lines of 2 run round nearly all of the 1."""
    if values.max() != 2 or not (values == 1).any():
        return False
    from scipy import ndimage

    line = values == 2
    rim = ndimage.maximum_filter(values != 1, 3) & (values == 1)
    return bool(_is_thin(line, 11, 0.1) and ndimage.maximum_filter(line, 3)[rim].mean() > 0.9)


def _lines(values: np.ndarray) -> np.ndarray:
    """The bright pixels, or the dark ones if they are fewer."""
    known, bright = values >= 0, values > values.max() / 2
    return known & (bright if np.count_nonzero(bright) <= np.count_nonzero(known) / 2 else ~bright)


def _is_line_drawing(values: np.ndarray) -> bool:
    """Two flat tones, with any others only beside the lines, which are thin and long, and part regions."""
    from scipy import ndimage

    lines = _lines(values)
    if not _is_thin(lines, _WIDEST_LINE_PX):
        return False
    away = values[~ndimage.maximum_filter(lines, 5) & (values >= 0)]
    if not away.size or np.ptp(away):
        return False
    if lines.sum() <= 2 * _WIDEST_LINE_PX**2 * ndimage.label(lines, np.ones((3, 3)))[1]:
        return False
    regions, count = ndimage.label(~lines)
    highest = ndimage.maximum_filter(regions, _WIDEST_LINE_PX + 2)
    lowest = ndimage.minimum_filter(np.where(lines, count, regions), _WIDEST_LINE_PX + 2)
    return bool((highest > lowest)[lines].mean() > 0.5)


def _is_thin(region: np.ndarray, width_px: int, most_share: float = 0.02) -> bool:
    """Whether there is a region, and squares of this width fit round hardly any of its pixels."""
    from scipy import ndimage

    allowed = most_share * np.count_nonzero(region)
    thick = (
        np.count_nonzero(ndimage.minimum_filter(region[rows], width_px)) for rows in strips(region.shape)
    )
    return all(so_far < allowed for so_far in itertools.accumulate(thick))


def _is_soft(values: np.ndarray) -> bool:
    """Black and white, with the grey fringe that painting or resizing leaves."""
    if values.max() != 255:
        return False
    grey = (values > 0) & (values < 255)
    if not 0 < 0.3 * np.count_nonzero(grey) < 0.7 * np.count_nonzero(values == 255):
        return False
    from scipy import ndimage

    bright, window_px = values > 127, 2 * _WIDEST_FRINGE_PX + 1
    fringe = ndimage.maximum_filter(bright, window_px) > ndimage.minimum_filter(bright, window_px)
    return bool(fringe[grey].mean() > 0.75)


def _is_speckled(values: np.ndarray) -> bool:
    areas = _region_areas(values)
    return bool(areas[areas <= _SPECK_PIXELS].sum() > 0.005 * values.size)


def _repeats_values(values: np.ndarray) -> bool:
    distinct = np.count_nonzero(np.unique(values) > 0)
    if distinct == 1:
        return True
    return bool(np.count_nonzero(_region_areas(values) >= _CRUMB_PIXELS) >= _REGIONS_PER_CLASS * distinct)


def _region_areas(values: np.ndarray) -> np.ndarray:
    return np.bincount(_regions(values.clip(0), connectivity=2).ravel())[1:]


def _regions(values: np.ndarray, connectivity: int = 1) -> np.ndarray:
    from skimage.measure import label

    return label(values, connectivity=connectivity).astype(np.int32, copy=False)


def _grown_into_outlines(values: np.ndarray) -> np.ndarray:
    """An outline straddles the grain's border, so each of its pixels joins whatever is nearest."""
    from scipy import ndimage

    nearest = ndimage.distance_transform_edt(values == 2, return_distances=False, return_indices=True)
    return _regions(values == 1)[tuple(nearest)]
