"""Which tiles of the pass at full size can be spared, as judged from the pass at half size.

A tile is needed where that pass expects small grains. But the finest grains can look like matrix to it, or
like one rough grain. So the likeliest of the other tiles are probed, and none is spared if they hide any.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, limits_of, widened
from ecpn_jax.inference.fusion import confident_grains
from ecpn_jax.inference.maps import DIAMETERS_PX, grain_areas, level_of
from ecpn_jax.inference.tiling import Pass, Tile
from ecpn_jax.models.ecpn import EDGE, INSIDE, SIZE

# At full size. Larger grains come out as well from the pass at half size.
_SMALL_GRAIN_PX = 44
_LEAST_INSIDE, _LEAST_HAZE = 0.1, 0.02
# At half size: the narrowest sign of small grains, the narrowest haze, and the margin round a tile.
_SIGN_PX, _HAZE_PX, _MARGIN_PX = 5, 9, 3
_PROBED_SHARE, _FEWEST_PROBES = 0.05, 2
_MANY_HIDDEN = 6


class Choice(NamedTuple):
    needed: list[Tile]
    probes: list[Tile]
    others: list[Tile]


def choose_tiles(full: Pass, half: Pass) -> Choice:
    """Before `half` is fused, as coarser passes may overrule what it has seen."""
    needed, rest = [], []
    for tile in full.tiles:
        box = widened(box_of(*np.divide(limits_of(tile.box), 2)), _MARGIN_PX, half.stack.shape)
        if _expects_small_grains(half.maps[:, *box]):
            needed.append(tile)
        else:
            rest.append((_suspicion(half, box), tile))
    ranked = [tile for _, tile in sorted(rest, key=lambda entry: -entry[0])]
    count = max(math.ceil(_PROBED_SHARE * len(ranked)), _FEWEST_PROBES)
    return Choice(needed, ranked[:count], ranked[count:])


def add_sparingly(full: Pass, choice: Choice, coarse: np.ndarray, edge_threshold: float) -> None:
    """Make the pass whole, with the coarse maps in place of the tiles that are spared."""
    full.add(choice.needed + choice.probes)
    if choice.others:
        if any(_hides_small_grains(full, probe, edge_threshold) for probe in choice.probes):
            full.add(choice.others)
        else:
            full.add_from(coarse, choice.others)


def _hides_small_grains(full: Pass, probe: Tile, edge_threshold: float) -> bool:
    own = np.outer(probe.down, probe.across) > 0.5
    if full.stack.mask is not None:
        own &= full.stack.mask[probe.box]
    labels, is_confident = confident_grains(full.maps[:, *probe.box], edge_threshold, own)
    is_small = grain_areas(labels) < np.pi / 4 * _SMALL_GRAIN_PX**2
    return bool(np.count_nonzero(is_confident & is_small) >= _MANY_HIDDEN)


def _expects_small_grains(maps: np.ndarray) -> bool:
    signs = (maps[SIZE] < DIAMETERS_PX.searchsorted(_SMALL_GRAIN_PX / 2)) & (
        maps[INSIDE] > level_of(_LEAST_INSIDE)
    )
    return bool(signs.any() and ndimage.minimum_filter(signs, _SIGN_PX).any())


def _suspicion(half: Pass, box: Box) -> int:
    """The picture's fine contrast, summed where the edges are a haze."""
    hazy = ndimage.minimum_filter(half.maps[EDGE][box] > level_of(_LEAST_HAZE), _HAZE_PX)
    greens = np.array([frame[box][..., 1] for frame in half.stack.frames], np.int16)
    contrast = np.abs(greens[:, 2:, 2:] - greens[:, :-2, :-2]).max(axis=0)
    return int(contrast[hazy[1:-1, 1:-1]].sum())
