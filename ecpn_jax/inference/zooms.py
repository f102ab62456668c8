"""Each grain at the scale that suits it.

The model knows grains of some 10 to 150 px. It runs on the image at 1/16, 1/8 ... of its size, in that order,
and each pass is fused with those before it. The last runs only where there may be small grains.
A small image of fine grains is then also doubled.
"""

import functools
from collections.abc import Callable

import numpy as np

from ecpn_jax.inference.fusion import fuse
from ecpn_jax.inference.maps import DIAMETERS_PX, ZERO_LEVEL, on_grid
from ecpn_jax.inference.sparing import add_sparingly, choose_tiles
from ecpn_jax.inference.tiling import Network, Pass
from ecpn_jax.models.ecpn import INSIDE, SIZE
from ecpn_jax.resizing import resized, zoomed_shape
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights

_BEST_DIAMETER_PX = 56.0
_GREATEST_ZOOM = 2.0
_MOST_HALVINGS, _SMALLEST_SIDE_PX = 4, 75
# Enough for the two finest passes, which have most of the tiles: their large grains come from coarser ones.
_NARROW_OVERLAP_PX = 6
_FINE_DIAMETER_PX, _MOST_DOUBLED_PIXELS = 28, 800_000


def predict_levels(
    network: Network, weights: Weights, stack: Stack, grain_size_px: float | None = None
) -> np.ndarray:
    """(C, H, W) uint8 maps on the stack's grid. A grain size, or weights of one scale, fix the zoom."""
    start = functools.partial(Pass, network, weights.config, weights.tile_px)

    zoom = zoom_for(grain_size_px) if grain_size_px else weights.zoom
    if zoom is not None:
        maps = start(zoomed(stack, zoom)).run().maps
    else:
        coarse = _coarse_to_fine(start, stack, weights.edge_threshold)
        if not _is_worth_doubling(coarse):
            return coarse
        doubled = zoomed(stack, _GREATEST_ZOOM)
        fuse(coarse, maps := start(doubled).run().maps, weights.edge_threshold, doubled.mask)
    return np.stack([on_grid(maps, channel, stack.shape) for channel in range(len(maps))])


def _coarse_to_fine(start: Callable[..., Pass], stack: Stack, edge_threshold: float) -> np.ndarray:
    def fused(coarse: np.ndarray | None, done: Pass) -> np.ndarray:
        if coarse is not None:
            fuse(coarse, done.maps, edge_threshold, done.stack.mask)
        return done.maps

    stacks = [stack]
    while len(stacks) <= _MOST_HALVINGS and min(stacks[-1].shape) >= 2 * _SMALLEST_SIDE_PX:
        stacks.append(zoomed(stacks[-1], 0.5))
    if len(stacks) == 1:
        return start(stack).run().maps
    coarse = None
    while len(stacks) > 2:
        coarse = fused(coarse, start(stacks.pop()).run())
    half, full = start(stacks.pop(), _NARROW_OVERLAP_PX).run(), start(stack, _NARROW_OVERLAP_PX)
    choice = choose_tiles(full, half)
    coarse = fused(coarse, half)
    del half
    add_sparingly(full, choice, coarse, edge_threshold)
    return fused(coarse, full)


def zoom_for(grain_size_px: float) -> float:
    """The zoom at which the model sees grains of this diameter best."""
    return min(_BEST_DIAMETER_PX / grain_size_px, _GREATEST_ZOOM)


def _is_worth_doubling(maps: np.ndarray) -> bool:
    """Whether the image is small, and most of its grain area is in grains of few pixels."""
    if maps[SIZE].size > _MOST_DOUBLED_PIXELS:
        return False
    is_fine = DIAMETERS_PX[maps[SIZE][maps[INSIDE] > ZERO_LEVEL]] < _FINE_DIAMETER_PX
    return bool(2 * is_fine.sum() > is_fine.size)


def zoomed(stack: Stack, zoom: float) -> Stack:
    """Resampled from the pixels within the mask alone."""
    shape = zoomed_shape(stack.shape, zoom)
    if (mask := stack.mask) is None:
        return stack.map(functools.partial(resized, shape=shape))
    cover = resized(mask * np.uint8(255), shape)
    rim = np.divmod(np.flatnonzero((cover > 0) & (cover < 255)), shape[1])

    def resampled(image: np.ndarray) -> np.ndarray:
        if image is mask:
            return cover > 127
        levels = resized(image * mask.repeat(3).reshape(image.shape), shape).copy()
        levels[rim] = (levels[rim] * (255 / cover[rim][:, None]) + 0.5).clip(0, 255)
        return levels

    return stack.map(resampled)
