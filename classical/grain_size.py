"""Grain size from scan lines, and the number of grains that it implies (Wang et al., section 2.3)."""

import functools

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from classical.checks import require_shape
from classical.colour import to_lab
from classical.edges import gap_strength, step_strength
from classical.scaling import shrink, shrink_mask

_ALPHA = 4 / np.pi  # a disc's diameter over its mean chord
_BETA = 0.925  # the area that a grain takes up, over its size squared
_FAINTEST_STEP = 1e-3
_SMALLEST_LEVEL_PX = 12
_CONTRAST_SCALE_PER_SCAN_SCALE = 3.5
_SIZE_PER_CONTRAST_SCALE = (4.5, 8.0)


def estimate_grain_size(frames: np.ndarray, *, mask: np.ndarray | None = None) -> float:
    """Equation 10: Le = alpha times the mean chord, in pixels, of (F, 3, H, W) sRGB frames.

    Chords between gaps shorten without end as finer texture is resolved, and lengthen with any bare ground
    between grains. So they are measured at a scale tied to that of the strongest contrast, and the result is
    kept near it.
    """
    require_shape(("F", "C", "H", "W"), frames=frames)
    require_shape(frames.shape[2:], mask=mask)
    scale = contrast_scale(frames, mask=mask)
    factor = max(1, scale / _CONTRAST_SCALE_PER_SCAN_SCALE)
    gaps = functools.reduce(np.hypot, (gap_strength(to_lab(frame)[:1]) for frame in shrink(frames, factor)))
    size_px = _ALPHA * factor * mean_chord(gaps, mask=shrink_mask(mask, factor))
    return float(np.clip(size_px / scale, *_SIZE_PER_CONTRAST_SCALE) * scale)


def contrast_scale(frames: np.ndarray, *, mask: np.ndarray | None = None) -> float:
    """The reduction of (F, 3, H, W) frames at which colour changes fastest: a soft peak over octaves."""
    labs, contrasts = [to_lab(frame) for frame in shrink(frames, 2)], []
    while min(labs[0].shape[1:]) >= _SMALLEST_LEVEL_PX:
        steps = functools.reduce(np.hypot, map(step_strength, labs))
        if (mask := shrink_mask(mask, 2)) is not None:
            steps = steps[ndimage.minimum_filter(mask, 5)]
        if steps.size < _SMALLEST_LEVEL_PX**2:
            break
        contrasts.append(float(np.sqrt(np.mean(steps**2))))
        labs = [shrink(lab, 2) for lab in labs]
    if max(contrasts, default=0) < _FAINTEST_STEP:  # blank or tiny: take it for one grain
        return max(1, max(frames.shape[2:]) / _SIZE_PER_CONTRAST_SCALE[1])
    octaves = 1 + np.arange(len(contrasts))
    # Speckle inside grains adds contrast at fine scales; the tilt discounts it.
    return float(2 ** np.average(octaves, weights=(np.array(contrasts) * 2 ** (0.1 * octaves)) ** 8))


def mean_chord(strength: np.ndarray, *, mask: np.ndarray | None = None) -> float:
    """The mean distance, along rows and columns, between rises of (H, W) `strength` past Otsu's threshold.

    At most the longer side of the image.
    """
    mask = np.ones(strength.shape, bool) if mask is None else mask
    if not mask.any():
        return max(strength.shape)
    high = strength > max(threshold_otsu(strength[mask]), 1e-3)
    low, high = mask & ~high, mask & high
    rises = int(np.count_nonzero(low[:-1] & high[1:]) + np.count_nonzero(low[:, :-1] & high[:, 1:]))
    return min(2 * int(mask.sum()) / max(rises, 1), max(strength.shape))


def grain_count(area_px: float, grain_size_px: float) -> int:
    """Ne = floor(area / (beta Le^2)), and at least 1."""
    return max(1, int(area_px / (_BETA * grain_size_px**2)))


def size_for_count(area_px: float, n_grains: int) -> float:
    """The Le at which `n_grains` fill the area."""
    return float(np.sqrt(area_px / (_BETA * n_grains)))
