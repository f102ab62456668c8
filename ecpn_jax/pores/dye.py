"""Whether anything in a thumbnail has the colour of dyed epoxy, and which pixels of the frame share it."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, clear_colour

# A pore is denser than this share of the dye's full density. `scripts/check_porosity.py` fits it.
PORE_DENSITY_SHARE = 0.425
FAINTEST_DENSITY, _SURE_DENSITY = 0.24, 0.9
_LEAST_SHARE, _LEAST_PIXELS = 0.001, 20
# Glaucophane is more violet than any dye, and chlorite, glauconite and leaves are greener.
_HUES, _HUE_TOLERANCE = (-0.82, 0.4), 0.5
# In `Passed.clarity`.
_OPAQUE, _DIM = 0.25, 0.38
_MOST_DIM_SHARE = 0.25
_SMOOTH, _MOST_UNEVENNESS = 0.14, 0.45


@dataclass(frozen=True, eq=False)
class Dye:
    """How the bluest part of a sample looks.

    Attributes:
      clear: (3,) the levels of a clear grain.
      share: of the sample that has any of this colour.
      density, clarity, hue: as in `Passed`.
      unevenness: the interquartile range of its clarity, over the median.
    """

    clear: np.ndarray
    share: float
    density: float
    clarity: float
    hue: float
    unevenness: float

    @property
    def purity(self) -> float:
        """Below 1, it loses more light of every colour than it loses red besides."""
        return float(self.clarity * np.exp(self.density))

    def shows_in(self, passed: Passed) -> np.ndarray:
        # Where it only clouds clay, no pixel shows the dye's full density.
        floor = 0 if self.unevenness < _SMOOTH else FAINTEST_DENSITY
        least = min(max(PORE_DENSITY_SHARE * self.density, floor), _SURE_DENSITY)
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
    is_blue = np.maximum(colours[:, 1], colours[:, 2]) > 1.08 * colours[:, 0] + 4
    is_blue &= (passed.density > FAINTEST_DENSITY) & (passed.hue > -1) & (passed.hue < _HUES[1] + 0.2)
    lit = is_blue & (passed.clarity > _DIM)
    if lit.sum() < max(_LEAST_PIXELS, _LEAST_SHARE * len(colours), (1 - _MOST_DIM_SHARE) * is_blue.sum()):
        return None
    full = lit & (passed.density >= np.median(passed.density[lit]))
    low, clarity, high = np.quantile(passed.clarity[full], (0.25, 0.5, 0.75)).tolist()
    density, hue = float(np.median(passed.density[full])), float(np.median(passed.hue[full]))
    dye = Dye(clear, float(lit.mean()), density, clarity, hue, (high - low) / clarity)
    return dye if _is_plausible(dye) else None


def _is_plausible(dye: Dye) -> bool:
    # Stained carbonate and bluish shadows are dull for their colour.
    is_pure = dye.purity > (0.95 if dye.unevenness < _SMOOTH else 1.07)
    # What is brighter than the clear grains shows that they are not clear, and so seems bluer than it is.
    is_coloured = bool(dye.density > 2 * np.log(dye.clarity))
    return is_pure and is_coloured and _HUES[0] < dye.hue < _HUES[1] and dye.unevenness < _MOST_UNEVENNESS
