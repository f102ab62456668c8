"""Whether the blue parts fill gaps as epoxy does, or are minerals, stones, a card or a backdrop."""

import numpy as np

from ecpn_jax.pores import pools
from ecpn_jax.pores.dye import SMOOTH
from ecpn_jax.pores.evidence import DEEP, Evidence

# In `Crossed.light`.
_DARK_EPOXY = 0.45
# In `pools.rim_light`.
_SHADED, _LEVEL, _THINNING = 0.95, 0.99, 1.04
# In `pools.rounded_share`.
_RAGGED, _ROUNDED = 0.42, 0.7
# In `pools.spread`.
_WIDESPREAD = 0.6


def is_epoxy(evidence: Evidence) -> bool:
    if evidence.crossed is None:
        return _is_fractured(evidence) or (not _is_grain_shaped(evidence) and _is_lit_from_below(evidence))
    # The mould of an ooid has a grain's shape. So has a crystal at extinction, but it is paler.
    is_dark = bool(np.median(evidence.crossed.light()[evidence.blue]) < _DARK_EPOXY)
    return is_dark and (evidence.dye.density > DEEP or not _is_grain_shaped(evidence))


def _is_fractured(evidence: Evidence) -> bool:
    """A fracture lies in one place and has sharp walls, so the other tests would refuse it."""
    is_clean = evidence.blue_share < 0.15 and evidence.has_clear_grains and evidence.dye.unevenness < SMOOTH
    return is_clean and pools.fractures(evidence.blue).sum() > 0.6 * evidence.blue.sum()


def _is_grain_shaped(evidence: Evidence) -> bool:
    blue, inside = evidence.blue, evidence.inside
    if evidence.grains.hold_most_of(blue):
        return True
    rounded = pools.rounded_share(blue)
    if rounded > _ROUNDED and rounded > pools.rounded_share(inside & ~blue) + 0.1:
        return True
    # Vugs and moulds may have most of the area, but the small pores about them have most of the outline.
    if rounded < _RAGGED and evidence.has_clear_grains and pools.spread(blue, inside) >= _WIDESPREAD:
        return False
    return pools.convex_share(blue) > 0.4


def _is_lit_from_below(evidence: Evidence) -> bool:
    blue, passed, is_clear = evidence.blue, evidence.passed, evidence.has_clear_grains
    rim = pools.rim_light(blue, passed)
    if _are_stones(evidence, rim):
        return False
    # Only their being dark would make these grains, and so are stones on a bright cloth.
    if evidence.dye.outshines_grains and not (is_clear or rim > _THINNING):
        return False
    fringe, spread = pools.fringe(blue, passed, evidence.dye), pools.spread(blue, evidence.inside)
    if spread < _WIDESPREAD:
        return fringe > 0.4 if is_clear else fringe > 0.7 and spread > 0.4
    # Stones on a blue backdrop seldom show more than one of these signs.
    is_unshaded = rim > _THINNING or pools.shaded_share(blue, passed) < 0.18
    return sum((is_clear, fringe > 0.12, is_unshaded)) >= 2


def _are_stones(evidence: Evidence, rim: float) -> bool:
    """Those that touch or overlap have lost their shape, so less of it is asked where they are shaded."""
    is_unlike_epoxy = rim < (_LEVEL if evidence.has_clear_grains else _THINNING)
    if not is_unlike_epoxy or pools.rounded_share(evidence.blue) < _RAGGED:
        return False
    return rim < _SHADED or pools.convex_share(evidence.blue) > 0.16
