"""Each grain at the scale that suits it.

The model knows grains of some 10 to 150 px. It runs on the image at 1/16, 1/8 ... of its size, in that order,
and each pass is fused with those before it.
"""

import functools

import numpy as np

from ecpn_jax.inference.fusion import fuse
from ecpn_jax.inference.maps import on_grid
from ecpn_jax.inference.tiling import Network, predict_tiles
from ecpn_jax.resizing import resized, zoomed_shape
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights

_BEST_DIAMETER_PX = 56.0
_GREATEST_ZOOM = 2.0
_MOST_HALVINGS, _SMALLEST_SIDE_PX = 4, 75


def predict_maps(
    network: Network, weights: Weights, stack: Stack, grain_size_px: float | None = None
) -> np.ndarray:
    """(C, H, W) uint8 maps on the stack's grid. A grain size, or weights of one scale, fix the zoom."""
    predict = functools.partial(predict_tiles, network, weights.config, weights.tile_px)

    def coarse_to_fine(stack: Stack, halvings: int) -> np.ndarray:
        if not halvings or min(stack.shape) < 2 * _SMALLEST_SIDE_PX:
            return predict(stack)
        coarse, maps = coarse_to_fine(_zoomed(stack, 0.5), halvings - 1), predict(stack)
        fuse(coarse, maps, weights.edge_threshold, stack.mask)
        return maps

    zoom = min(_BEST_DIAMETER_PX / grain_size_px, _GREATEST_ZOOM) if grain_size_px else weights.zoom
    if zoom is None:
        return coarse_to_fine(stack, _MOST_HALVINGS)
    maps = predict(_zoomed(stack, zoom))
    return np.stack([on_grid(maps, channel, stack.shape) for channel in range(len(maps))])


def _zoomed(stack: Stack, zoom: float) -> Stack:
    """Resampled from the pixels within the mask alone."""
    shape = zoomed_shape(stack.shape, zoom)
    if (mask := stack.mask) is None:
        return stack.map(functools.partial(resized, shape=shape))
    cover = resized(mask * np.uint8(255), shape)

    def zoomed(image: np.ndarray) -> np.ndarray:
        if image is mask:
            return cover > 127
        levels = resized(image * mask[..., None], shape).copy()
        rim = (cover > 0) & (cover < 255)
        levels[rim] = (levels[rim] * (255 / cover[rim, None]) + 0.5).clip(0, 255)
        return levels

    return stack.map(zoomed)
