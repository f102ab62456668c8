"""Overlapping tiles of one shape, blended into one map."""

import itertools
import math
import operator
from collections import deque
from collections.abc import Callable

import numpy as np

from ecpn_jax.inference.network import Network
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.stack import Stack
from ecpn_jax.weights import Weights

# Maps hold logits as int8 in steps of one over this, so that a whole slide's fit in memory.
STEPS_PER_LOGIT = 12

_LARGEST_STEP = 120
_OVERLAP_PX = 32
_TILES_IN_FLIGHT = 2

Region = tuple[slice, slice]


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
        (np.minimum(from_border, 2 * _OVERLAP_PX) ** 2).astype(np.float32),
        np.zeros(length, np.float32),
    )
    for place in places:
        total[place] += ramp
    return [(place, ramp / total[place]) for place in places]


def predict_tiles(
    network: Network, weights: Weights, stack: Stack, wanted: Callable[[Region], bool] = lambda _: True
) -> np.ndarray:
    """(C, H, W) int8 logits. They hold only where every tile that covers the pixel is `wanted`."""
    tile_px = weights.tile_px
    maps = np.zeros((weights.config.outputs, *stack.shape), np.int8)
    before = [max(tile_px - side, 0) // 2 for side in stack.shape]
    padding = [
        (0, 0),
        *((n, max(tile_px - side, 0) - n) for n, side in zip(before, stack.shape, strict=True)),
        (0, 0),
    ]
    pending = deque[tuple]()

    def add(logits: np.ndarray, region: Region, weight: np.ndarray) -> None:
        logits = np.asarray(logits)[
            :, before[0] : before[0] + len(weight), before[1] : before[1] + weight.shape[1]
        ]
        steps = np.clip(logits * STEPS_PER_LOGIT, -_LARGEST_STEP, _LARGEST_STEP) * weight
        maps[:, *region] += np.rint(steps).astype(np.int8)

    for (rows, down), (columns, across) in itertools.product(*(spans(side, tile_px) for side in stack.shape)):
        region = rows, columns
        if wanted(region):
            frames = model_frames(stack.map(operator.itemgetter(region)), weights.config)
            pending.append((network(np.pad(frames, padding, "symmetric")), region, np.outer(down, across)))
            if len(pending) > _TILES_IN_FLIGHT:
                add(*pending.popleft())
    while pending:
        add(*pending.popleft())
    return maps
