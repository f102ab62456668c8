"""The shapes of a thumbnail's blue patches, which tell epoxy in gaps from blue things."""

import numpy as np
from scipy import ndimage

from ecpn_jax.pores.colours import Passed
from ecpn_jax.pores.dye import Dye

_CELLS = 5
_SMALLEST_SHAPE_PX = 25


def convex_share(blue: np.ndarray) -> float:
    """Of the area, that in patches which nearly fill their ellipse, as pebbles and crystals do."""
    patch = ndimage.label(blue)[0][blue] - 1
    areas = np.bincount(patch)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(patch, values) / areas

    y, x = (place - mean(place)[patch] for place in np.nonzero(blue))
    ellipses = 4 * np.pi * np.sqrt((mean(y * y) + 1 / 12) * (mean(x * x) + 1 / 12) - mean(x * y) ** 2)
    return float(areas[(areas > 0.88 * ellipses) & (areas >= _SMALLEST_SHAPE_PX)].sum() / areas.sum())


def rounded_share(where: np.ndarray) -> float:
    """Of its outline, what a disc of its typical thickness can touch from within.

    That is nearly all for pebbles, even in clumps, but leaves out the throats and corners of pores.
    """
    depth = ndimage.distance_transform_edt(where)
    radius = max(2, np.quantile(depth[where], 0.7)) if where.any() else 0
    outline, centres = where & (depth < 1.5), depth > radius
    if not (centres.any() and outline.any()):
        return 0.0
    return float(np.mean(ndimage.distance_transform_edt(~centres)[outline] < radius + 1))


def fractures(blue: np.ndarray) -> np.ndarray:
    """The patches that run across most of the field, and are thin all along."""
    patches, _ = ndimage.label(blue, np.ones((3, 3)))
    depth, found = ndimage.distance_transform_cdt(blue), np.zeros_like(blue)
    for number, box in enumerate(ndimage.find_objects(patches), 1):
        if (length := np.hypot(*blue[box].shape)) > 0.8 * min(blue.shape):
            patch = patches == number
            found |= patch & (depth[patch].max() < length / 25)
    return found


def spread(blue: np.ndarray, inside: np.ndarray) -> float:
    """The share of a coarse grid's cells that hold both blue and something else."""
    rows, columns = (np.arange(side) * _CELLS // side for side in blue.shape)
    cells = _CELLS * rows[:, None] + columns
    areas = np.bincount(cells[inside], minlength=_CELLS**2)
    shares = np.bincount(cells[blue], minlength=_CELLS**2) / areas.clip(1)
    return float(np.average((shares > 0.01) & (shares < 0.95), weights=areas))


def fringe(blue: np.ndarray, passed: Passed, dye: Dye) -> float:
    """Half-dyed pixels for each blue one. Epoxy thins out over grains and into clay; a card just ends."""
    depth = np.expm1(-passed.density) / np.expm1(-dye.density)
    half = (depth > 0.25) & (depth < 0.75) & ndimage.binary_dilation(blue, iterations=2)
    return float(half.sum() / blue.sum())


def shaded_share(blue: np.ndarray, passed: Passed) -> float:
    """Of the blue just off the grains, how much is darker than the rest, as stones make a tarpaulin."""
    depth = ndimage.distance_transform_cdt(blue)
    near = passed.clarity[(depth == 2) | (depth == 3)]
    return float(np.mean(near < 0.85 * np.quantile(passed.clarity[blue], 0.75))) if near.size else 0.0


def rim_light(blue: np.ndarray, passed: Passed) -> float:
    """The red light near the patches' rims, over that in their cores; NaN if they have no cores.

    Epoxy thins out there and passes more, where a stone curves away into shade.
    """
    depth = ndimage.distance_transform_cdt(blue, "taxicab")
    rim, core = passed.red[depth == 2], passed.red[depth >= 4]
    return float(np.median(rim) / np.median(core)) if core.size > _SMALLEST_SHAPE_PX else np.nan
