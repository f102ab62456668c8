"""Whether anything in a thumbnail has the colour of dyed epoxy, and which pixels of the frame share it."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, clear_colour

# A pore is denser than this share of the dye's full density. `scripts/check_porosity.py` fits it.
PORE_DENSITY_SHARE = 0.425
FAINTEST_DENSITY, _SURE_DENSITY = 0.24, 0.9
_LEAST_SHARE, _LEAST_PIXELS = 0.001, 20
# Glaucophane is more violet than a pale dye, and chlorite and glauconite are greener. None is as deep.
_PALE_HUES, _DEEP_HUES, _HUE_TOLERANCE = (-0.82, 0.4), (-1.0, 0.55), 0.5
# In `Passed.clarity`.
_OPAQUE, _DIM = 0.25, 0.38
SMOOTH, _MOST_UNEVENNESS = 0.14, 0.42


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

    @property
    def purity(self) -> float:
        """Below 1, it loses more light of every colour than it loses red besides."""
        return float(self.clarity * np.exp(self.density))

    def shows_in(self, passed: Passed) -> np.ndarray:
        # Where it only clouds clay, no pixel shows the dye's full density.
        floor = 0 if self.unevenness < SMOOTH else FAINTEST_DENSITY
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
    is_bluer = (passed.density > FAINTEST_DENSITY) & (passed.hue > -1.1) & (passed.hue < 0.65)
    # Grey among red stones is bluer than they are, but not blue.
    is_blue = is_bluer & (np.maximum(colours[:, 1], colours[:, 2]) > 1.08 * colours[:, 0] + 4)
    lit = is_blue & (passed.clarity > _DIM)
    is_enough = lit.sum() >= max(_LEAST_PIXELS, _LEAST_SHARE * len(colours))
    if not is_enough or lit.sum() < max(0.65 * is_blue.sum(), 0.15 * is_bluer.sum()):
        return None
    full = lit & (passed.density >= np.median(passed.density[lit]))
    low, clarity, high = np.quantile(passed.clarity[full], (0.25, 0.5, 0.75)).tolist()
    bluer, hue, greener = np.quantile(passed.hue[full], (0.25, 0.5, 0.75)).tolist()
    dye = Dye(clear, float(np.median(passed.density[full])), clarity, hue, (high - low) / clarity)
    return dye if _is_plausible(dye, greener - bluer, is_trace=bool(lit.mean() < 0.03)) else None


def _is_plausible(dye: Dye, hue_range: float, *, is_trace: bool) -> bool:
    """A trace of dye lies mostly in clay, which dulls and tints it."""
    bluest, greenest = _DEEP_HUES if dye.density > 1 else _PALE_HUES
    # Interference colours differ from grain to grain.
    has_hue = bluest < dye.hue < greenest and hue_range < (0.35 if is_trace else 0.22)
    # Stained carbonate and bluish shadows are dull for their colour.
    is_pure = dye.purity > (0.97 if is_trace or dye.unevenness < SMOOTH else 1.07)
    # Beside yellow stones that are taken for clear grains, white is bright and seems blue.
    is_coloured = bool(dye.density > 2 * np.log(dye.clarity))
    return has_hue and is_pure and is_coloured and dye.unevenness < _MOST_UNEVENNESS
