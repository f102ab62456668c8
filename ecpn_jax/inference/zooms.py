"""Each grain at the scale that suits it.

The model knows grains of some 10 to 150 px. It runs on the image at 1/16, 1/8 ... of its size, in that order,
and each pass is fused with those before it. The last runs only where there may be small grains.
A small image of fine grains is then also doubled.
"""

import functools
from collections.abc import Iterator

import numpy as np

from ecpn_jax.inference.fusion import fuse
from ecpn_jax.inference.maps import DIAMETERS_PX, ZERO_LEVEL, on_grid
from ecpn_jax.inference.sparing import Sparing
from ecpn_jax.inference.tiling import Network, Pass, Runner
from ecpn_jax.models.ecpn import INSIDE, SIZE
from ecpn_jax.resizing import resized, zoomed_shape
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights
from ecpn_jax.workers import Threads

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
    zoom = zoom_for(grain_size_px) if grain_size_px else weights.zoom
    with Threads(network.at_once) as threads:
        runner = Runner(network, weights.config, weights.tile_px, threads)
        if zoom is not None:
            maps = Pass(runner, zoomed(stack, zoom)).start().maps()
        else:
            maps = _coarse_to_fine(runner, stack, weights.edge_threshold)
            if not _is_worth_doubling(maps):
                return maps
            maps = _fused(maps, Pass(runner, zoomed(stack, _GREATEST_ZOOM)).start(), weights.edge_threshold)
    return np.stack([on_grid(maps, channel, stack.shape) for channel in range(len(maps))])


def _coarse_to_fine(runner: Runner, stack: Stack, edge_threshold: float) -> np.ndarray:
    """Passes are started early, so that the network works while those before them are fused."""
    smaller = list(_halvings(stack))
    if not smaller:
        return Pass(runner, stack).start().maps()
    passes = [Pass(runner, each).start() for each in reversed(smaller[1:])]
    half = Pass(runner, smaller[0], _NARROW_OVERLAP_PX).start()
    coarse = None
    for each in passes:
        coarse = _fused(coarse, each, edge_threshold)
    full = Pass(runner, stack, _NARROW_OVERLAP_PX)
    sparing = Sparing(runner, full, half)
    coarse = _fused(coarse, half, edge_threshold)
    del smaller, passes, half
    sparing.finish(coarse)
    return _fused(coarse, full, edge_threshold)


def _halvings(stack: Stack) -> Iterator[Stack]:
    for _ in range(_MOST_HALVINGS):
        if min(stack.shape) >= 2 * _SMALLEST_SIDE_PX:
            yield (stack := zoomed(stack, 0.5))


def _fused(coarse: np.ndarray | None, fine: Pass, edge_threshold: float) -> np.ndarray:
    maps = fine.maps()
    if coarse is not None:
        fuse(coarse, maps, edge_threshold, fine.stack.mask)
    return maps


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
