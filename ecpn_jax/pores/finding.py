"""Where a thin section's pores are, by the dye of the epoxy that fills them.

Whether there is dye is decided on a thumbnail, with the cheapest tests first. In doubt there is none.
"""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, thumbnail
from ecpn_jax.pores.dye import Dye, likely_dye
from ecpn_jax.pores.lighting import Crossed, evenly_lit, magenta_share
from ecpn_jax.pores.verdict import Evidence
from ecpn_jax.resizing import resized_labels
from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips

_MOST_MAGENTA = 0.08
# In `Crossed.light`. A blue pixel as bright as this is a mineral or a stain.
_LIT_GRAIN = 0.7


@dataclass(frozen=True, eq=False)
class Epoxy:
    """The dyed parts of a frame, each (H, W) bool.

    Attributes:
      pores: between grains or within them.
      margin: clean epoxy beside the rock, which is neither pore nor solid; None if there is none.
    """

    pores: np.ndarray
    margin: np.ndarray | None


def find_epoxy(stack: Stack) -> Epoxy | None:
    """Decided within the mask, and marked over the whole frame."""
    if stack.plane is None:
        return None
    picture = thumbnail(stack.plane)
    inside = np.ones(picture.shape[:2], bool) if stack.mask is None else thumbnail(stack.mask) == 1
    evidence, margin = _evidence(stack, picture, inside), None
    if evidence is None:
        return None

    from ecpn_jax.pores.margins import margin_of

    beside = margin_of(evidence.blue, inside, picture[..., 0])
    if beside.any():  # it may be water or sky, so the rest must show dye by itself
        evidence, margin = _evidence(stack, picture, inside & ~beside), resized_labels(beside, stack.shape)
    if evidence is None or not evidence.is_epoxy():
        return None
    return Epoxy(_pores(stack.plane, evidence.dye, evidence.crossed, margin), margin)


def _evidence(stack: Stack, picture: np.ndarray, inside: np.ndarray) -> Evidence | None:
    """None unless colour and light allow for dye. Photos end here, before SciPy is imported."""
    picture = evenly_lit(picture, inside)
    dye = likely_dye(picture, inside)
    if dye is None or magenta_share(picture[inside]) > _MOST_MAGENTA:
        return None
    evidence = Evidence(Passed.of(picture, dye.clear), inside, dye, Crossed.among(stack.crossed, inside))
    return evidence if evidence.could_be_plane_light() and evidence.blue.any() else None


def _pores(plane: np.ndarray, dye: Dye, crossed: Crossed | None, margin: np.ndarray | None) -> np.ndarray:
    pores = np.empty(plane.shape[:2], bool)
    for rows in strips(plane.shape):
        pores[rows] = dye.shows_in(Passed.of(plane[rows], dye.clear))
        if crossed is not None:
            pores[rows] &= crossed.light(rows) < _LIT_GRAIN
        if margin is not None:
            pores[rows] &= ~margin[rows]
    return pores
