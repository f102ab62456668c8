"""What has a dye's colour in a sample, and whether that sample can be a section in plane light."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecpn_jax.pores.blue_grains import BlueGrains
from ecpn_jax.pores.colours import Passed
from ecpn_jax.pores.dye import FAINTEST_DENSITY, SMOOTH, Dye
from ecpn_jax.pores.lighting import Crossed, clear_share, dark_share

# In `Dye.density` and `Dye.unevenness`: those of clean pools.
DEEP, _EVEN = 0.7, 0.22


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of one sample's thumbnail, in which `inside` is the mask, less the grains numbered in `minerals`."""

    passed: Passed
    inside: np.ndarray
    dye: Dye
    crossed: Crossed | None
    grains: BlueGrains
    minerals: np.ndarray

    @cached_property
    def blue(self) -> np.ndarray:
        return self.dye.shows_in(self.passed) & self.inside

    def could_be_plane_light(self) -> bool:
        dark, is_even = dark_share(self.passed, self.inside), self.dye.unevenness < _EVEN
        if self.crossed is not None:
            return dark < (0.5 if is_even else 0.25)
        is_strong = self.dye.density > DEEP or self.dye.purity > 1.5
        makes_pools = is_even if is_strong else self.dye.unevenness < SMOOTH
        if not self.has_clear_grains:
            # Skylight on stones can be as even as a mount, but is fainter.
            is_plain = self.dye.clarity > 0.65 and self.dye.density > 0.35
            is_vivid = self.dye.purity > 2.5 and self.blue_share < 0.2
            return (makes_pools or is_vivid) and is_plain and dark < 0.35
        if makes_pools:
            return dark < 0.25
        # Clay clouds pores, but much that is both uneven and dull is shade, or grey among yellow grains.
        return dark < 0.13 and (self.blue_share < 0.15 or self.dye.purity > (1.2 if is_even else 2))

    @property
    def blue_share(self) -> float:
        return float(self.blue.sum() / self.inside.sum())

    @cached_property
    def has_clear_grains(self) -> bool:
        is_tight = self.blue_share < 0.02 and self.dye.density > DEEP
        solid = self.inside & (self.passed.density < FAINTEST_DENSITY / 2)
        return clear_share(self.passed, solid) > (0.21 if is_tight else 0.3)
