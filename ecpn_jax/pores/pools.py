"""The shapes of a thumbnail's blue patches, which tell epoxy in gaps from blue things and from a margin."""

import numpy as np
from scipy import ndimage

from ecpn_jax.pores.colours import Passed
from ecpn_jax.pores.dye import Dye

_CELLS = 5
_SMALLEST_SHAPE_PX = 25


def margin_of(blue: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Clean epoxy beside the rock: far wider than its pores, and lying along the edge or all round it."""
    margin = np.zeros_like(blue)
    if blue.all():
        return blue
    depth = ndimage.distance_transform_edt(blue)
    middles = depth[blue & (depth == ndimage.maximum_filter(depth, 3))]
    radius = max(0.02 * min(blue.shape), 3 * np.quantile(middles, 0.25))
    if depth.max() <= radius:
        return margin
    # The extra reach takes in the corners that a disc leaves.
    pools, count = ndimage.label(blue & (ndimage.distance_transform_edt(depth <= radius) <= 1.5 * radius))
    edge = inside & ~ndimage.binary_erosion(inside)
    lengths = np.bincount(pools[edge], minlength=count + 1)
    for number in range(1, count + 1):
        pool = pools == number
        lies_along = lengths[number] > 0.11 * edge.sum()
        if lies_along or (ndimage.binary_fill_holes(pool) & ~pool).sum() > 0.2 * inside.sum():
            margin |= pool
    return margin


def convex_share(blue: np.ndarray) -> float:
    """Of the area, that in patches which nearly fill their ellipse, as pebbles and crystals do."""
    patch = ndimage.label(blue)[0][blue] - 1
    areas = np.bincount(patch)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(patch, values) / areas

    y, x = (place - mean(place)[patch] for place in np.nonzero(blue))
    ellipses = 4 * np.pi * np.sqrt((mean(y * y) + 1 / 12) * (mean(x * x) + 1 / 12) - mean(x * y) ** 2)
    return float(areas[(areas > 0.88 * ellipses) & (areas >= _SMALLEST_SHAPE_PX)].sum() / areas.sum())


def spread(blue: np.ndarray, inside: np.ndarray) -> float:
    """The share of a coarse grid's cells that hold both blue and something else."""
    rows, columns = (np.arange(side) * _CELLS // side for side in blue.shape)
    cells = _CELLS * rows[:, None] + columns
    areas = np.bincount(cells[inside], minlength=_CELLS**2)
    shares = np.bincount(cells[blue], minlength=_CELLS**2) / areas.clip(1)
    return float(np.average((shares > 0.01) & (shares < 0.95), weights=areas))


def fringe(blue: np.ndarray, passed: Passed, dye: Dye) -> float:
    """Half-dyed pixels for each blue one. Epoxy thins out over grains and into clay, where a thing just ends."""
    depth = np.expm1(-passed.density) / np.expm1(-dye.density)
    half = (depth > 0.25) & (depth < 0.75) & ndimage.binary_dilation(blue, iterations=2)
    return float(half.sum() / blue.sum())


def shaded_share(blue: np.ndarray, passed: Passed) -> float:
    """Of the blue just off the grains, how much is darker than the rest, as stones make a tarpaulin."""
    depth = ndimage.distance_transform_cdt(blue)
    near = passed.clarity[(depth == 2) | (depth == 3)]
    return float(np.mean(near < 0.85 * np.quantile(passed.clarity[blue], 0.75))) if near.size else 0.0
