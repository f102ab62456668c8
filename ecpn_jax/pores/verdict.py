"""Whether what has a dye's colour is epoxy: it must lie in a section lit from below, and fill gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecpn_jax.pores.colours import Passed
from ecpn_jax.pores.dye import FAINTEST_DENSITY, SMOOTH, Dye
from ecpn_jax.pores.lighting import Crossed, clear_share, dark_share

# In `Dye.density` and `Dye.unevenness`: those of clean pools.
_DEEP, _EVEN = 0.7, 0.22
# In `Crossed.light`.
_DARK_EPOXY = 0.45


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of one sample's thumbnail, in which `inside` is the mask."""

    passed: Passed
    inside: np.ndarray
    dye: Dye
    crossed: Crossed | None

    @cached_property
    def blue(self) -> np.ndarray:
        return self.dye.shows_in(self.passed) & self.inside

    def could_be_plane_light(self) -> bool:
        dark, is_even = dark_share(self.passed, self.inside), self.dye.unevenness < _EVEN
        if self.crossed is not None:
            return dark < (0.5 if is_even else 0.25)
        makes_pools = is_even if self.dye.density > _DEEP else self.dye.unevenness < SMOOTH
        if not self._has_clear_grains:
            return makes_pools and self.dye.clarity > 0.65 and dark < 0.35
        if makes_pools:
            return dark < 0.25
        # Clay clouds pores, but much that is both uneven and dull is shade, or grey among yellow grains.
        return dark < 0.13 and (self._blue_share < 0.15 or self.dye.purity > (1.2 if is_even else 2))

    def is_epoxy(self) -> bool:
        """Rather than a blue mineral, stone, card or backdrop."""
        from ecpn_jax.pores import pools

        is_grain_shaped = pools.convex_share(self.blue) > 0.4
        if self.crossed is not None:
            # The mould of an ooid has a grain's shape. So has a crystal at extinction, but it is paler.
            is_dark = bool(np.median(self.crossed.light()[self.blue]) < _DARK_EPOXY)
            return is_dark and (self.dye.density > _DEEP or not is_grain_shaped)
        if is_grain_shaped:
            return False
        fringe = pools.fringe(self.blue, self.passed, self.dye)
        if pools.spread(self.blue, self.inside) < 0.6:
            return self._has_clear_grains and fringe > 0.4
        # Stones on a blue backdrop seldom show more than one of these signs.
        signs = (self._has_clear_grains, fringe > 0.12, pools.shaded_share(self.blue, self.passed) < 0.18)
        return sum(signs) >= 2

    @property
    def _blue_share(self) -> float:
        return float(self.blue.sum() / self.inside.sum())

    @cached_property
    def _has_clear_grains(self) -> bool:
        is_tight = self._blue_share < 0.02 and self.dye.density > _DEEP
        solid = self.inside & (self.passed.density < FAINTEST_DENSITY / 2)
        return clear_share(self.passed, solid) > (0.21 if is_tight else 0.3)
