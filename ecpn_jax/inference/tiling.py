"""Overlapping tiles of one shape, blended into one map."""

import itertools
import math
import operator
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.boxes import Box
from ecpn_jax.inference.maps import ZERO_LEVEL, on_grid
from ecpn_jax.inference.mirroring import mirrored
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.stack import Stack

_OVERLAP_PX, _RAMP_PX = 32, 64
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


def spans(length: int, tile_px: int, least_overlap_px: int = _OVERLAP_PX) -> list[tuple[slice, np.ndarray]]:
    """Evenly spread tiles along one axis, each with its weights. The weights add up to 1 everywhere."""
    if length <= tile_px:
        return [(slice(0, length), np.ones(length, np.float32))]
    count = math.ceil((length - least_overlap_px) / (tile_px - least_overlap_px))
    places = [
        slice(start, start + tile_px) for start in np.linspace(0, length - tile_px, count).round().astype(int)
    ]
    from_border = np.minimum(np.arange(tile_px), np.arange(tile_px)[::-1]) + 0.5
    ramp, total = (
        np.minimum(from_border, _RAMP_PX).astype(np.float32) ** 2,
        np.zeros(length, np.float32),
    )
    for place in places:
        total[place] += ramp
    return [(place, ramp / total[place]) for place in places]


class Pass:
    """The model's run over one stack.

    Attributes:
      tiles: all but those that lie wholly outside the stack's mask.
      maps: (C, H, W) uint8. They are whole once each tile has been added.
    """

    def __init__(
        self, network: Network, config: ModelConfig, tile_px: int, stack: Stack, overlap_px: int = _OVERLAP_PX
    ) -> None:
        self._network, self._config, self.stack = network, config, stack
        self.maps = np.full((config.outputs, *stack.shape), ZERO_LEVEL, np.uint8)
        grid = itertools.product(*(spans(side, tile_px, overlap_px) for side in stack.shape))
        self.tiles = [
            Tile((rows, columns), down, across)
            for (rows, down), (columns, across) in grid
            if stack.mask is None or stack.mask[rows, columns].any()
        ]
        spare = [max(tile_px - side, 0) for side in stack.shape]
        self._padding = [(pixels // 2, pixels - pixels // 2) for pixels in spare]
        self._unpadded = [slice(before, tile_px - after) for before, after in self._padding]

    def run(self) -> Self:
        """Add every tile."""
        self.add(self.tiles)
        return self

    def add(self, tiles: Sequence[Tile]) -> None:
        pending, size = deque[tuple[Sequence[Tile], ArrayLike]](), self._network.batch
        for first in range(0, len(tiles), size):
            batch = tiles[first : first + size]
            frames, ramps = map(np.stack, zip(*map(self._inputs, batch), strict=True))
            pending.append((batch, self._network.run(frames, ramps)))
            if len(pending) > _BATCHES_IN_FLIGHT:
                self._add_levels(*pending.popleft())
        while pending:
            self._add_levels(*pending.popleft())

    def add_from(self, coarse: np.ndarray, tiles: Sequence[Tile]) -> None:
        """With smaller maps in place of the network."""
        for channel, levels in enumerate(self.maps):
            enlarged = on_grid(coarse, channel, self.stack.shape)
            for box, down, across in tiles:
                shares = (enlarged[box] - np.float32(ZERO_LEVEL)) * down[:, None] * across
                levels[box] += np.rint(shares).astype(np.int8).view(np.uint8)

    def _inputs(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        frames = model_frames(mirrored(self.stack.map(operator.itemgetter(tile.box))), self._config)
        frames = frames[:1] if self._config.plane_light and not self.stack.crossed else frames
        ramps = [np.pad(tile.down, self._padding[0]), np.pad(tile.across, self._padding[1])]
        return np.pad(frames, [(0, 0), *self._padding, (0, 0)], "symmetric"), np.stack(ramps)

    def _add_levels(self, batch: Sequence[Tile], levels: ArrayLike) -> None:
        for tile, own in zip(batch, np.asarray(levels), strict=False):
            self.maps[:, *tile.box] += own[:, *self._unpadded].view(np.uint8)
