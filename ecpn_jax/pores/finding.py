"""Where a thin section's pores are, by the dye of the epoxy that fills them.

Whether there is dye is decided on a thumbnail, with the cheapest tests first. In doubt there is none.
"""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, thumbnail
from ecpn_jax.pores.dye import FAINTEST_DENSITY, Dye, likely_dye
from ecpn_jax.pores.lighting import Crossed, clear_share, dark_share, magenta_share
from ecpn_jax.resizing import resized_labels
from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips

# In `Crossed.light`: the most for epoxy on the whole, and for any one pixel of it.
_DARK_EPOXY, _LIT_GRAIN = 0.45, 0.7
# In `Dye.unevenness`: that of clean pools.
_EVEN = 0.2


@dataclass(frozen=True, eq=False)
class Epoxy:
    """The dyed parts of a frame, each (H, W) bool.

    Attributes:
      pores: between grains or within them.
      margin: clean epoxy beside the rock, which is neither pore nor solid; None if there is none.
    """

    pores: np.ndarray
    margin: np.ndarray | None


def find_pores(stack: Stack, labels: np.ndarray) -> np.ndarray | None:
    """(H, W) bool, True on dyed epoxy in the rock; None when the sample shows no dye or has no plane frame.

    The labels are not consulted, so neither the method nor a correction changes the pores.
    """
    epoxy = find_epoxy(stack)
    return None if epoxy is None else epoxy.pores


def find_epoxy(stack: Stack) -> Epoxy | None:
    """Decided within the mask, and marked over the whole frame."""
    if stack.plane is None:
        return None
    picture = thumbnail(stack.plane)
    inside = np.ones(picture.shape[:2], bool) if stack.mask is None else thumbnail(stack.mask) == 1
    dye = likely_dye(picture, inside)
    if dye is None or magenta_share(picture[inside]) > 0.08:
        return None
    passed = Passed.of(picture, dye.clear)
    crossed = Crossed.among(stack.crossed, inside)
    clear = clear_share(passed, inside & (passed.density < FAINTEST_DENSITY / 2))
    if not _could_be_plane_light(dye, clear, dark_share(passed, inside), crossed is not None):
        return None

    from ecpn_jax.pores.pools import margin_of

    blue = dye.shows_in(passed) & inside
    if not blue.any():
        return None
    margin = margin_of(blue, inside)
    blue, inside = blue & ~margin, inside & ~margin
    if blue.sum() <= 0.02 * margin.sum():
        return None
    if crossed is None:
        is_epoxy = _fills_gaps(blue, inside, passed, dye, clear)
    else:
        is_epoxy = _is_isotropic(blue, crossed, dye)
    return _marked(stack.plane, dye, crossed, margin) if is_epoxy else None


def _could_be_plane_light(dye: Dye, clear: float, dark: float, has_crossed: bool) -> bool:
    """Crossed frames prove it a section. Else it takes clear grains, or clean pools between dark ones."""
    if dye.unevenness < _EVEN:
        return dark < 0.35
    return dark < 0.25 if has_crossed else dark < 0.13 and clear > 0.3


def _is_isotropic(blue: np.ndarray, crossed: Crossed, dye: Dye) -> bool:
    from ecpn_jax.pores.pools import convex_share

    # Moulds of ooids have a grain's shape. So has a crystal at extinction, but it is paler.
    return bool(np.median(crossed.light()[blue]) < _DARK_EPOXY) and (dye.density > 0.8 or convex_share(blue) < 0.5)


def _fills_gaps(blue: np.ndarray, inside: np.ndarray, passed: Passed, dye: Dye, clear: float) -> bool:
    from ecpn_jax.pores import pools

    if pools.convex_share(blue) > 0.4:
        return False
    is_spread, fringe = pools.spread(blue, inside) > 0.6, pools.fringe(blue, passed, dye)
    if clear > 0.3:
        return fringe > (0.12 if is_spread else 0.4)
    return is_spread and fringe > 0.12 and pools.shaded_share(blue, passed) < 0.18


def _marked(plane: np.ndarray, dye: Dye, crossed: Crossed | None, small_margin: np.ndarray) -> Epoxy:
    pores = np.empty(plane.shape[:2], bool)
    margin = resized_labels(small_margin, plane.shape[:2]) if small_margin.any() else None
    for rows in strips(plane.shape):
        pores[rows] = dye.shows_in(Passed.of(plane[rows], dye.clear))
        if crossed is not None:
            pores[rows] &= crossed.light(rows) < _LIT_GRAIN
        if margin is not None:
            pores[rows] &= ~margin[rows]
    return Epoxy(pores, margin)
