"""Overlapping tiles of one shape, blended into one map."""

import itertools
import math
import operator
from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.inference.maps import LEVELS_PER_LOGIT, ZERO_LEVEL
from ecpn_jax.inference.mirroring import mirrored
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.stack import Stack

# (F, tile, tile, 3) uint8 frames to (C, tile, tile) logits, which may still be on their way.
Network = Callable[[np.ndarray], ArrayLike]

_LARGEST_LOGIT = 10
_OVERLAP_PX = 32
_TILES_IN_FLIGHT = 2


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
    spare = [max(tile_px - side, 0) for side in stack.shape]
    padding = [(0, 0), *((pixels // 2, pixels - pixels // 2) for pixels in spare), (0, 0)]
    unpadded = [slice(before, tile_px - after) for before, after in padding[1:3]]
    used_frames = 1 if config.plane_light and not stack.crossed else config.frames
    pending = deque[tuple[ArrayLike, tuple[slice, slice], np.ndarray]]()

    def add(logits: ArrayLike, region: tuple[slice, slice], weights: np.ndarray) -> None:
        levels = np.asarray(logits)[:, *unpadded].clip(-_LARGEST_LOGIT, _LARGEST_LOGIT) * (
            LEVELS_PER_LOGIT * weights
        )
        maps[:, *region] += np.rint(levels).astype(np.int8).view(np.uint8)

    for (rows, down), (columns, across) in itertools.product(*(spans(side, tile_px) for side in stack.shape)):
        if stack.mask is None or stack.mask[rows, columns].any():
            frames = model_frames(mirrored(stack.map(operator.itemgetter((rows, columns)))), config)[
                :used_frames
            ]
            pending.append(
                (network(np.pad(frames, padding, "symmetric")), (rows, columns), np.outer(down, across))
            )
            if len(pending) > _TILES_IN_FLIGHT:
                add(*pending.popleft())
    while pending:
        add(*pending.popleft())
    return maps
