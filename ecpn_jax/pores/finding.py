"""Where a thin section's pores are, by the dye of the epoxy that fills them.

Whether there is dye is decided on a thumbnail, with the cheapest tests first. In doubt there is none.
"""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.blue_grains import BlueGrains
from ecpn_jax.pores.colours import Passed, thumbnail, thumbnail_step
from ecpn_jax.pores.dye import LEAST_PIXELS, blue_parts, likely_dye
from ecpn_jax.pores.evidence import Evidence
from ecpn_jax.pores.lighting import Crossed, evenly_lit, magenta_share
from ecpn_jax.resizing import resized_labels
from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips

_MOST_MAGENTA = 0.08
# In `BlueGrains.share`. The rest is the rims that their outlines missed.
_ONLY_GRAINS = 0.8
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


def find_epoxy(stack: Stack, labels: np.ndarray | None = None) -> Epoxy | None:
    """Decided within the mask, and marked over the whole frame. `labels` may miss any or all grains."""
    if stack.plane is None:
        return None
    picture, step = thumbnail(stack.plane), thumbnail_step(stack.shape)
    inside = np.ones(picture.shape[:2], bool) if stack.mask is None else thumbnail(stack.mask) == 1
    outlined = np.zeros(inside.shape, int) if labels is None else labels[::step, ::step].clip(0)
    evidence, margin = _evidence(stack, picture, inside, outlined), None
    if evidence is None:
        return None

    from ecpn_jax.pores.gaps import is_epoxy
    from ecpn_jax.pores.margins import margin_of

    beside = margin_of(evidence.blue, inside, picture[..., 0])
    if beside.any():  # it may be water or sky, so the rest must show dye by itself
        evidence = _evidence(stack, picture, inside & ~beside, outlined)
        margin = resized_labels(beside, stack.shape)
    if evidence is None or not is_epoxy(evidence):
        return None
    return Epoxy(_pores(stack.plane, labels, evidence, margin), margin)


def _evidence(stack: Stack, picture: np.ndarray, inside: np.ndarray, labels: np.ndarray) -> Evidence | None:
    """None unless colour, outlines and light allow for dye. Photos end here, before SciPy is imported."""
    if inside.sum() < LEAST_PIXELS:
        return None
    picture = evenly_lit(picture, inside)
    if (blue := blue_parts(picture, inside)).sum() < LEAST_PIXELS:
        return None
    grains, crossed = BlueGrains.among(labels, blue), Crossed.among(stack.crossed, inside)
    if crossed is None and grains.hold_most_of(blue):
        return None
    # Only where all pores are moulds must the dye's colour be taken from grains.
    dye = likely_dye(picture, inside & (grains.labels == 0))
    if grains.share > _ONLY_GRAINS or (dye is None and grains.share > 0.5):
        dye = likely_dye(picture, inside)
    if dye is None or magenta_share(picture[inside]) > _MOST_MAGENTA:
        return None
    passed = Passed.of(picture, dye.clear)
    minerals = grains.minerals(passed, dye, crossed)
    evidence = Evidence(passed, inside & ~np.isin(labels, minerals), dye, crossed, grains, minerals)
    return evidence if evidence.blue.any() and evidence.could_be_plane_light() else None


def _pores(
    plane: np.ndarray, labels: np.ndarray | None, evidence: Evidence, margin: np.ndarray | None
) -> np.ndarray:
    pores = np.empty(plane.shape[:2], bool)
    for rows in strips(plane.shape):
        pores[rows] = evidence.dye.shows_in(Passed.of(plane[rows], evidence.dye.clear))
        if evidence.crossed is not None:
            pores[rows] &= evidence.crossed.light(rows) < _LIT_GRAIN
        if labels is not None and evidence.minerals.size:
            pores[rows] &= ~np.isin(labels[rows], evidence.minerals)
        if margin is not None:
            pores[rows] &= ~margin[rows]
    return pores
