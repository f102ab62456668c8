"""The clean epoxy round the edge of a section, which would pass for one great pore."""

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

# As shares of the sample's area, and of its shorter side.
_LEAST_AREA, _LEAST_LENGTH = 0.03, 0.7
_STRAY_SHARE = 0.03


def margin_of(blue: np.ndarray, inside: np.ndarray, light: np.ndarray) -> np.ndarray:
    """Of a thumbnail, the long stretches outside the rock's convex hull, if they hold dye."""
    solid = inside & ~blue
    rock = _without_strays(solid & ~_bare_glass(solid, inside, light))
    if not rock.any():
        return inside
    beyond = inside & ~convex_hull_image(rock)
    # Slivers along the frame would join the corners of any porous field.
    parts, _ = ndimage.label(ndimage.binary_opening(beyond, iterations=2))
    side = min(np.count_nonzero(inside.any(axis=axis)) for axis in (0, 1))
    margin = np.zeros_like(blue)
    for number, box in enumerate(ndimage.find_objects(parts), 1):
        part = parts == number
        is_large = part.sum() > _LEAST_AREA * inside.sum() and max(part[box].shape) > _LEAST_LENGTH * side
        if is_large and blue[part].mean() > 0.1:
            margin |= beyond & ndimage.binary_dilation(part, iterations=3)
    return margin


def _bare_glass(solid: np.ndarray, inside: np.ndarray, light: np.ndarray) -> np.ndarray:
    """Beyond the epoxy: blank, along more of the edge than a grain is, and not the rock itself."""
    parts, _ = ndimage.label(solid)
    edge = inside & ~ndimage.binary_erosion(inside)
    lengths = np.bincount(parts[edge], minlength=2)[1:]
    part = parts == lengths.argmax() + 1
    inner = ndimage.binary_erosion(part, border_value=1)
    is_blank = lengths.max() > 0.4 * edge.sum() and inner.any() and _is_even(light[inner])
    return part & (is_blank and part.sum() < 0.85 * solid.sum())


def _is_even(levels: np.ndarray) -> bool:
    low, high = np.quantile(levels, (0.08, 0.92))
    return bool(low > 0.88 * high)


def _without_strays(solid: np.ndarray) -> np.ndarray:
    """Without bubbles, dust and plucked grains: the smallest clusters, as far as they add up to little."""
    clusters, _ = ndimage.label(ndimage.binary_dilation(solid, iterations=2))
    areas = np.bincount(clusters[solid], minlength=clusters.max() + 1)
    order = areas.argsort()
    return solid & ~np.isin(clusters, order[areas[order].cumsum() < _STRAY_SHARE * areas.sum()])
