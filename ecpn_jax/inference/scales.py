"""Each grain at the scale that suits it.

The model knows grains of some 10 to 150 px. It runs on the image at 1/16, 1/8 ... of its size, in that order.
Where a coarse pass has found a large grain, its answer is kept; elsewhere the finer pass takes over.
"""

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from ecpn_jax.inference.maps import DIAMETERS_PX, LEVELS_PER_LOGIT, PROBABILITIES
from ecpn_jax.inference.tiling import Network, predict_tiles
from ecpn_jax.models.ecpn import EDGE, INSIDE, SIZE
from ecpn_jax.resizing import resized, resized_labels, zoomed_shape
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights

_BEST_DIAMETER_PX = 56.0
_GREATEST_ZOOM = 2.0
_MOST_HALVINGS, _SMALLEST_SIDE_PX = 4, 75
# The coarser answer's share rises from 0 to 1 between these diameters at the finer scale, and these INSIDEs.
_HANDOVER_PX, _HANDOVER_INSIDE = (50, 150), (0.3, 0.9)
# It is at least half where the finer pass itself sees a grain of the second of these diameters.
_BLENDED_PX = (30, 120)
# From afar, a bed of fine grains looks like one rough grain. So the share falls to 0 as the finer pass finds
# this much outline inside grains, over a window of this many coarse pixels.
_CROWDED, _CROWD_PX = (0.3, 0.42), 21


def predict_maps(
    network: Network, weights: Weights, stack: Stack, grain_size_px: float | None = None
) -> np.ndarray:
    """(C, H, W) uint8 maps on the stack's grid. A grain size, or weights of one scale, fix the zoom."""
    predict = functools.partial(predict_tiles, network, weights.config, weights.tile_px)
    zoom = min(_BEST_DIAMETER_PX / grain_size_px, _GREATEST_ZOOM) if grain_size_px else weights.zoom
    if zoom is None:
        return _coarse_to_fine(predict, stack, _MOST_HALVINGS)
    maps = predict(_zoomed(stack, zoom))
    return np.stack([_on_grid(maps, channel, stack.shape) for channel in range(len(maps))])


def _coarse_to_fine(predict: Callable[[Stack], np.ndarray], stack: Stack, halvings: int) -> np.ndarray:
    if not halvings or min(stack.shape) < 2 * _SMALLEST_SIDE_PX:
        return predict(stack)
    coarse = _coarse_to_fine(predict, _zoomed(stack, 0.5), halvings - 1)
    maps = predict(stack)
    kept = resized(_kept_share(coarse, maps), stack.shape)
    for channel, fine in enumerate(maps):
        layers = (_on_grid(coarse, channel, stack.shape), fine, kept)
        maps[channel] = Image.composite(*map(Image.fromarray, layers))
    return maps


def _kept_share(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """uint8 on the coarse grid, 255 on and just around grains that would be too large at the fine scale."""
    edge, inside, size = (resized_labels(fine[channel], coarse.shape[1:]) for channel in (EDGE, INSIDE, SIZE))
    by_size = _ramp(2 * DIAMETERS_PX, _HANDOVER_PX)
    by_inside = np.interp(PROBABILITIES, _HANDOVER_INSIDE, (0, 1))
    share = _bytes(np.outer(by_size, by_inside))[coarse[SIZE], coarse[INSIDE]]
    share = ndimage.uniform_filter(ndimage.maximum_filter(share, 5), 3)
    share = np.maximum(share, _bytes(_ramp(DIAMETERS_PX, _BLENDED_PX) / 2)[size])
    crowding = ndimage.uniform_filter(_bytes(np.outer(PROBABILITIES, PROBABILITIES))[edge, inside], _CROWD_PX)
    return np.minimum(share, _bytes(np.interp(np.linspace(0, 1, 256), _CROWDED, (1, 0)))[crowding])


def _bytes(shares: np.ndarray) -> np.ndarray:
    return np.rint(255 * shares).astype(np.uint8)


def _ramp(diameters_px: np.ndarray, between_px: tuple[int, int]) -> np.ndarray:
    return np.interp(np.log(diameters_px), np.log(between_px), (0, 1))


def _zoomed(stack: Stack, zoom: float) -> Stack:
    """Resampled from the pixels within the mask alone."""
    shape = zoomed_shape(stack.shape, zoom)
    if stack.mask is None:
        return stack.map(functools.partial(resized, shape=shape))
    cover = resized(stack.mask * np.uint8(255), shape)

    def zoomed(image: np.ndarray) -> np.ndarray:
        if image is stack.mask:
            return cover > 127
        levels = resized(image * stack.mask[..., None], shape).copy()
        rim = (cover > 0) & (cover < 255)
        levels[rim] = (levels[rim] * (255 / cover[rim, None]) + 0.5).clip(0, 255)
        return levels

    return stack.map(zoomed)


def _on_grid(maps: np.ndarray, channel: int, shape: tuple[int, int]) -> np.ndarray:
    levels = maps[channel]
    if channel == SIZE:
        shift = round(LEVELS_PER_LOGIT * np.log2(max(shape) / max(levels.shape)))
        levels = (np.arange(256) + shift).clip(0, 255).astype(np.uint8)[levels]
    return resized(levels, shape)
