"""The pass at full size, without the tiles in which there are no small grains.

A tile is needed where the pass at half size expects small grains. But the finest can look like matrix to that
pass, or like one rough grain. So every other tile is probed, and fines are followed from tile to tile.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, do_overlap, limits_of, relative, shared_box, widened
from ecpn_jax.inference.maps import DIAMETERS_PX, level_of
from ecpn_jax.inference.probing import Probes, is_fine, most_granular_spot
from ecpn_jax.inference.tiling import Pass, Runner, Tile
from ecpn_jax.models.ecpn import INSIDE, SIZE

# At full size. Larger grains come out as well from the pass at half size.
_SMALL_GRAIN_PX = 44
# A sign of small grains: its least probability of being inside one, and its least width at half size.
_LEAST_INSIDE, _SIGN_PX = 0.1, 5
# Fines may go on into a tile if they have this many pixels within this distance of it.
_FEWEST_BORDER_FINES, _BORDER_PX = 1000, 32
# Fewer tiles would not repay the probing.
_FEWEST_SPARED = 4


class Sparing:
    """Starts the tiles of `full` that are needed, and the probes. `half` must not have been fused yet."""

    def __init__(self, runner: Runner, full: Pass, half: Pass) -> None:
        self._full, self._spared, maps = full, full.tiles, half.maps()
        self._start_where(lambda tile: _expects_small_grains(maps[:, *_halved(tile.core)]))
        if len(self._spared) < _FEWEST_SPARED:
            self._start_where(lambda _: True)
        spots = [most_granular_spot(half.stack, maps, _halved(tile.core)) for tile in self._spared]
        self._probes = Probes(runner, full.stack, [2 * spot for spot in spots if spot is not None])

    def finish(self, coarse: np.ndarray) -> None:
        """Follow any fines as far as they go, and fill in the other tiles from the coarse maps."""
        found = self._probes.with_fines()
        self._start_where(lambda tile: any(do_overlap(tile.core, box) for box in found))
        while self._start_where(self._borders_on_fines):
            pass
        self._full.fill_in(self._spared, coarse)

    def _start_where(self, is_needed: Callable[[Tile], bool]) -> bool:
        """Whether any tile was needed."""
        verdicts = [(tile, is_needed(tile)) for tile in self._spared]
        self._full.start([tile for tile, needed in verdicts if needed])
        self._spared = [tile for tile, needed in verdicts if not needed]
        return len(self._spared) < len(verdicts)

    def _borders_on_fines(self, tile: Tile) -> bool:
        around = widened(tile.box, _BORDER_PX, self._full.stack.shape)
        fines = is_fine(self._full.maps()[:, *around])
        if fines.sum() < _FEWEST_BORDER_FINES:
            return False
        for other in self._spared:  # the maps are not whole where they reach
            if do_overlap(other.box, around):
                fines[relative(shared_box([other.box, around]), around)] = False
        return bool(fines.sum() >= _FEWEST_BORDER_FINES)


def _halved(box: Box) -> Box:
    return box_of(*np.divide(limits_of(box), 2))


def _expects_small_grains(maps: np.ndarray) -> bool:
    signs = maps[SIZE] < DIAMETERS_PX.searchsorted(_SMALL_GRAIN_PX / 2)
    signs &= maps[INSIDE] > level_of(_LEAST_INSIDE)
    return bool(signs.any() and ndimage.minimum_filter(signs, _SIGN_PX).any())
