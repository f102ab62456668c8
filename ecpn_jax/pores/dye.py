"""Whether anything in a thumbnail has the colour of dyed epoxy, and which pixels of the frame share it."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, clear_colour

# A pore is denser than this share of the dye's full density. `scripts/check_porosity.py` fits it.
PORE_DENSITY_SHARE = 0.425
_PORE_DENSITY_LIMITS = (0.22, 0.9)
FAINTEST_DENSITY = 0.28
_LEAST_SHARE, _LEAST_PIXELS = 0.001, 20
# Glaucophane is more violet than any dye, and chlorite, glauconite and leaves are greener.
_HUES, _HUE_TOLERANCE = (-0.82, 0.4), 0.5
# In `Passed.clarity`.
_OPAQUE, _DIM = 0.25, 0.38
_MOST_DIM_SHARE, _MOST_UNEVENNESS = 0.25, 0.45


@dataclass(frozen=True, eq=False)
class Dye:
    """How the bluest part of a sample looks.

    Attributes:
      clear: (3,) the levels of a clear grain.
      density, clarity, hue: as in `Passed`.
      unevenness: the interquartile range of its clarity, over the median.
    """

    clear: np.ndarray
    density: float
    clarity: float
    hue: float
    unevenness: float

    def shows_in(self, passed: Passed) -> np.ndarray:
        least = float(np.clip(PORE_DENSITY_SHARE * self.density, *_PORE_DENSITY_LIMITS))
        has_hue = np.abs(passed.hue - self.hue) < _HUE_TOLERANCE
        return (passed.density > least) & (passed.clarity > _OPAQUE) & has_hue


def likely_dye(picture: np.ndarray, inside: np.ndarray) -> Dye | None:
    """Of a thumbnail, judged by colour alone. Dye absorbs red, and hardly dims the rest."""
    colours = picture[inside]
    if len(colours) < _LEAST_PIXELS:
        return None
    clear = clear_colour(colours)
    passed = Passed.of(colours, clear)
    # Grey among red stones is bluer than they are, but not blue.
    is_blue = np.maximum(colours[:, 1], colours[:, 2]) > colours[:, 0] + 8
    is_blue &= (passed.density > FAINTEST_DENSITY) & (passed.hue > -1) & (passed.hue < _HUES[1] + 0.2)
    lit = is_blue & (passed.clarity > _DIM)
    if lit.sum() < max(_LEAST_PIXELS, _LEAST_SHARE * len(colours), (1 - _MOST_DIM_SHARE) * is_blue.sum()):
        return None
    full = lit & (passed.density >= np.median(passed.density[lit]))
    low, clarity, high = np.quantile(passed.clarity[full], (0.25, 0.5, 0.75)).tolist()
    density, hue = float(np.median(passed.density[full])), float(np.median(passed.hue[full]))
    dye = Dye(clear, density, clarity, hue, (high - low) / clarity)
    # Stained carbonate and bluish shadows lose more of the blue than the red loses besides.
    is_pure = clarity > np.exp(-density)
    return dye if is_pure and _HUES[0] < hue < _HUES[1] and dye.unevenness < _MOST_UNEVENNESS else None
