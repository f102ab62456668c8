"""One simulated photo of a gravel bed."""

import numpy as np

from ecpn_jax.extinction import srgb_to_linear
from ecpn_jax.simulation import clutter
from ecpn_jax.simulation.beds import Bed
from ecpn_jax.simulation.camera import snapshot
from ecpn_jax.simulation.piling import GROUND, Pile, pile_up
from ecpn_jax.simulation.surfaces import albedo, lit

# Less of a stone than this is a glimpse through a gap, which nobody would measure.
_LEAST_SHOWN_SHARE = 0.2


def visible_stones(pile: Pile) -> np.ndarray:
    """(H, W) each stone's index plus one, and 0 for none."""
    shown_px = np.bincount(pile.stone[pile.stone != GROUND], minlength=len(pile.area_px))
    return (pile.stone + 1) * (shown_px > _LEAST_SHOWN_SHARE * pile.area_px)[pile.stone]


def photograph_bed(
    rng: np.random.Generator, bed: Bed, shape: tuple[int, int], size_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W, 3) uint8 photo, and its `visible_stones` less those under leaves and rulers."""
    pile = pile_up(rng, bed, shape, size_px)
    stones, picture = visible_stones(pile), lit(rng, albedo(rng, bed, pile, size_px), pile, size_px)
    outdoors = bed.clutter * (not bed.heaped)
    if rng.random() < 0.12 * outdoors:
        picture = clutter.flooded(rng, picture, pile.height_px)
    shade = picture.mean(axis=2, keepdims=True) ** 0.15 * picture.mean() ** 0.3

    def lay(overlay: np.ndarray) -> np.ndarray:
        picture[:] += (
            overlay[..., 3:] / np.float32(255) * (shade * srgb_to_linear(overlay[..., :3]) - picture)
        )
        return overlay[..., 3] > 127

    if rng.random() < 0.2 * outdoors:
        lay(clutter.stems(rng, shape))
    if rng.random() < 0.15 * outdoors:
        stones[lay(clutter.leaves(rng, shape, size_px))] = 0
    if rng.random() < 0.22 * bed.clutter:
        stones[lay(clutter.ruler(rng, shape))] = 0
    return snapshot(rng, picture), stones
