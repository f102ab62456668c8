"""Overlapping tiles of one shape, blended into one map."""

import itertools
import math
import operator
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.boxes import Box
from ecpn_jax.inference.maps import ZERO_LEVEL
from ecpn_jax.inference.mirroring import mirrored
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.stack import Stack

_OVERLAP_PX = 32
_BATCHES_IN_FLIGHT = 2


class Network(NamedTuple):
    """The model, wherever it runs.

    Attributes:
      run: takes (N, F, tile, tile, 3) uint8 frames, and (N, 2, tile) float32 shares of each tile's rows and
        columns. It gives (N or more, C, tile, tile) int8, which may still be on their way: each tile's share
        of the levels above `ZERO_LEVEL`.
      batch: the greatest N.
    """

    run: Callable[[np.ndarray, np.ndarray], ArrayLike]
    batch: int = 1


class Tile(NamedTuple):
    """A part of the image, and the shares of its rows and of its columns in the blend."""

    box: Box
    down: np.ndarray
    across: np.ndarray


def spans(length: int, tile_px: int) -> list[tuple[slice, np.ndarray]]:
    """Evenly spread tiles along one axis, each with its weights. The weights add up to 1 everywhere."""
    if length <= tile_px:
        return [(slice(0, length), np.ones(length, np.float32))]
    count = math.ceil((length - _OVERLAP_PX) / (tile_px - _OVERLAP_PX))
    places = [
        slice(start, start + tile_px) for start in np.linspace(0, length - tile_px, count).round().astype(int)
    ]
    from_border = np.minimum(np.arange(tile_px), np.arange(tile_px)[::-1]) + 0.5
    ramp, total = (
        np.minimum(from_border, 2 * _OVERLAP_PX).astype(np.float32) ** 2,
        np.zeros(length, np.float32),
    )
    for place in places:
        total[place] += ramp
    return [(place, ramp / total[place]) for place in places]


def predict_tiles(network: Network, config: ModelConfig, tile_px: int, stack: Stack) -> np.ndarray:
    """(C, H, W) uint8 maps. Tiles wholly outside the stack's mask are skipped."""
    maps = np.full((config.outputs, *stack.shape), ZERO_LEVEL, np.uint8)
    tiles = [
        Tile((rows, columns), down, across)
        for (rows, down), (columns, across) in itertools.product(*(spans(n, tile_px) for n in stack.shape))
        if stack.mask is None or stack.mask[rows, columns].any()
    ]
    spare = [max(tile_px - side, 0) for side in stack.shape]
    padding = [(pixels // 2, pixels - pixels // 2) for pixels in spare]
    unpadded = [slice(before, tile_px - after) for before, after in padding]
    pending = deque[tuple[Sequence[Tile], ArrayLike]]()

    def inputs(tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        frames = model_frames(mirrored(stack.map(operator.itemgetter(tile.box))), config)
        frames = frames[:1] if config.plane_light and not stack.crossed else frames
        if not any(spare):
            return frames, np.stack([tile.down, tile.across])
        ramps = [np.pad(tile.down, padding[0]), np.pad(tile.across, padding[1])]
        return np.pad(frames, [(0, 0), *padding, (0, 0)], "symmetric"), np.stack(ramps)

    def add(batch: Sequence[Tile], levels: ArrayLike) -> None:
        for tile, own in zip(batch, np.asarray(levels), strict=False):
            maps[:, *tile.box] += own[:, *unpadded].view(np.uint8)

    for first in range(0, len(tiles), network.batch):
        batch = tiles[first : first + network.batch]
        pending.append((batch, network.run(*map(np.stack, zip(*map(inputs, batch), strict=True)))))
        if len(pending) > _BATCHES_IN_FLIGHT:
            add(*pending.popleft())
    while pending:
        add(*pending.popleft())
    return maps
