"""Each grain at the scale that suits it.

The model knows grains of some 10 to 150 px. It runs on the image at 1/16, 1/8 ... of its size, in that order,
and each pass is fused with those before it. A small image of fine grains is then also doubled.
"""

import functools

import numpy as np

from ecpn_jax.inference.fusion import fuse
from ecpn_jax.inference.maps import DIAMETERS_PX, ZERO_LEVEL, on_grid
from ecpn_jax.inference.tiling import Network, predict_tiles
from ecpn_jax.models.ecpn import INSIDE, SIZE
from ecpn_jax.resizing import resized, zoomed_shape
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights

_BEST_DIAMETER_PX = 56.0
_GREATEST_ZOOM = 2.0
_MOST_HALVINGS, _SMALLEST_SIDE_PX = 4, 75
_FINE_DIAMETER_PX, _MOST_DOUBLED_PIXELS = 28, 800_000


def predict_levels(
    network: Network, weights: Weights, stack: Stack, grain_size_px: float | None = None
) -> np.ndarray:
    """(C, H, W) uint8 maps on the stack's grid. A grain size, or weights of one scale, fix the zoom."""
    predict = functools.partial(predict_tiles, network, weights.config, weights.tile_px)

    def coarse_to_fine(stack: Stack, halvings: int) -> np.ndarray:
        if not halvings or min(stack.shape) < 2 * _SMALLEST_SIDE_PX:
            return predict(stack)
        coarse, maps = coarse_to_fine(zoomed(stack, 0.5), halvings - 1), predict(stack)
        fuse(coarse, maps, weights.edge_threshold, stack.mask)
        return maps

    zoom = zoom_for(grain_size_px) if grain_size_px else weights.zoom
    if zoom is not None:
        maps = predict(zoomed(stack, zoom))
    else:
        coarse = coarse_to_fine(stack, _MOST_HALVINGS)
        if not _is_worth_doubling(coarse):
            return coarse
        doubled = zoomed(stack, _GREATEST_ZOOM)
        fuse(coarse, maps := predict(doubled), weights.edge_threshold, doubled.mask)
    return np.stack([on_grid(maps, channel, stack.shape) for channel in range(len(maps))])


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
