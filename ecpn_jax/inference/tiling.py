"""Overlapping tiles of one shape, blended into one map."""

import itertools
import math
import operator
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.boxes import Box, box_round_pixels
from ecpn_jax.inference.maps import ZERO_LEVEL, on_grid
from ecpn_jax.inference.mirroring import mirrored
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.stack import Stack

_OVERLAP_PX, _RAMP_PX = 32, 64
_CORE_SHARE = 0.25


class Network(NamedTuple):
    """The model, wherever it runs.

    Attributes:
      run: takes (N, F, tile, tile, 3) uint8 frames, and (N, 2, tile) float32 shares of each tile's rows and
        columns. It gives (N or more, C, tile, tile) int8, which may still be on their way: each tile's share
        of the levels above `ZERO_LEVEL`.
      batch: the greatest N.
      at_once: how many threads it takes to keep it busy.
    """

    run: Callable[[np.ndarray, np.ndarray], ArrayLike]
    batch: int = 1
    at_once: int = 1


class Tile(NamedTuple):
    """A part of the image, and the shares of its rows and of its columns in the blend."""

    box: Box
    down: np.ndarray
    across: np.ndarray

    @property
    def core(self) -> Box:
        """Where its share is worth having."""
        return box_round_pixels(np.outer(self.down > _CORE_SHARE, self.across > _CORE_SHARE), self.box)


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


class Runner(NamedTuple):
    """A network, the model that it is, and the threads that feed it while the caller does other work."""

    network: Network
    config: ModelConfig
    tile_px: int
    threads: Executor


class Pass:
    """The model's run over one stack. Shares are whole numbers, so their order does not change their sum.

    Attributes:
      tiles: all but those that lie wholly outside the stack's mask.
    """

    def __init__(self, runner: Runner, stack: Stack, overlap_px: int = _OVERLAP_PX) -> None:
        self._runner, self.stack = runner, stack
        self._maps = np.full((runner.config.outputs, *stack.shape), ZERO_LEVEL, np.uint8)
        self._started, self._adding = list[Future[None]](), threading.Lock()
        grid = itertools.product(*(spans(side, runner.tile_px, overlap_px) for side in stack.shape))
        self.tiles = [
            Tile((rows, columns), down, across)
            for (rows, down), (columns, across) in grid
            if stack.mask is None or stack.mask[rows, columns].any()
        ]
        spare = [max(runner.tile_px - side, 0) for side in stack.shape]
        self._padding = [(pixels // 2, pixels - pixels // 2) for pixels in spare]
        self._unpadded = [slice(before, runner.tile_px - after) for before, after in self._padding]

    def start(self, tiles: Sequence[Tile] | None = None) -> Self:
        """Set the network to work on these tiles, or on all."""
        tiles, size = self.tiles if tiles is None else tiles, self._runner.network.batch
        for first in range(0, len(tiles), size):
            self._started.append(self._runner.threads.submit(self._run, tiles[first : first + size]))
        return self

    def fill_in(self, tiles: Sequence[Tile], coarse: np.ndarray) -> None:
        """With smaller maps in place of the network."""
        for channel in range(len(coarse) if tiles else 0):
            enlarged = on_grid(coarse, channel, self.stack.shape)
            for box, down, across in tiles:
                shares = (enlarged[box] - np.float32(ZERO_LEVEL)) * down[:, None] * across
                self._add((channel, *box), np.rint(shares).astype(np.int8))

    def maps(self) -> np.ndarray:
        """(C, H, W) uint8, once the network is done. They are whole if each tile was started or filled in."""
        for batch in self._started:
            batch.result()
        return self._maps

    def _run(self, batch: Sequence[Tile]) -> None:
        frames, ramps = map(np.stack, zip(*map(self._inputs, batch), strict=True))
        for tile, shares in zip(batch, np.asarray(self._runner.network.run(frames, ramps)), strict=False):
            self._add((slice(None), *tile.box), shares[:, *self._unpadded])

    def _inputs(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        config = self._runner.config
        frames = model_frames(mirrored(self.stack.map(operator.itemgetter(tile.box))), config)
        frames = frames[:1] if config.plane_light and not self.stack.crossed else frames
        ramps = [np.pad(tile.down, self._padding[0]), np.pad(tile.across, self._padding[1])]
        return np.pad(frames, [(0, 0), *self._padding, (0, 0)], "symmetric"), np.stack(ramps)

    def _add(self, place: tuple, shares: np.ndarray) -> None:
        with self._adding:
            self._maps[place] += shares.view(np.uint8)
