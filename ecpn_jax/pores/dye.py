"""Whether anything in a thumbnail has the colour of dyed epoxy, and which pixels of the frame share it."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.pores.colours import Passed, clear_colour

# A pore is denser than this share of the dye's full density. `scripts/check_porosity.py` fits it.
PORE_DENSITY_SHARE = 0.425
FAINTEST_DENSITY, _SURE_DENSITY = 0.24, 0.9
_LEAST_SHARE, LEAST_PIXELS = 0.001, 20
# Glaucophane is more violet than a pale dye, and chlorite and glauconite are greener. None is as deep.
_PALE_HUES, _DEEP_HUES, _HUE_TOLERANCE = (-0.9, 0.4), (-1.0, 0.55), 0.5
# In `Passed.blueness`.
_BLUE, _BLUE_IF_DIM, _PLAINLY_BLUE = 1.11, 1.16, 1.45
# In `Passed.clarity`.
_OPAQUE, _DIM = 0.25, 0.38
SMOOTH, _MOST_UNEVENNESS = 0.14, 0.42


@dataclass(frozen=True, eq=False)
class Dye:
    """How the bluest part of a sample looks.

    Attributes:
      clear: (3,) the levels of a clear grain.
      density, clarity, hue, blueness: as in `Passed`.
      unevenness: the interquartile range of its clarity, over the median.
    """

    clear: np.ndarray
    density: float
    clarity: float
    hue: float
    blueness: float
    unevenness: float

    @property
    def purity(self) -> float:
        """Below 1, it loses more light of every colour than it loses red besides."""
        return float(self.clarity * np.exp(self.density))

    @property
    def outshines_grains(self) -> bool:
        """No grain is clear, then. Or else it is only white, which seems blue beside yellow stones."""
        return bool(self.density < 2 * np.log(self.clarity))

    def shows_in(self, passed: Passed) -> np.ndarray:
        # Where it only clouds clay, no pixel shows the dye's full density.
        floor = 0 if self.unevenness < SMOOTH else FAINTEST_DENSITY
        least = min(max(PORE_DENSITY_SHARE * self.density, floor), _SURE_DENSITY)
        has_hue = np.abs(passed.hue - self.hue) < _HUE_TOLERANCE
        # Thin dye under a yellow lamp is about grey. It is bright, though, which a grey surround is not.
        is_blue = passed.blueness > np.where(passed.clarity > 0.75 * min(self.clarity, 1), 0.9, _BLUE_IF_DIM)
        is_lit = passed.clarity > _OPAQUE * max(self.clarity, 1)
        return (passed.density > least) & is_lit & has_hue & is_blue


def blue_parts(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Of a thumbnail, all that is blue, teal or green enough for some dye."""
    passed = Passed.of(picture, clear_colour(picture[inside]))
    return inside & _is_bluer(passed) & (passed.blueness > _BLUE)


def _is_bluer(passed: Passed) -> np.ndarray:
    return (passed.density > FAINTEST_DENSITY) & (passed.hue > -1.1) & (passed.hue < 0.65)


def likely_dye(picture: np.ndarray, inside: np.ndarray) -> Dye | None:
    """Of a thumbnail, judged by colour alone. Dye absorbs red, and hardly dims the rest."""
    colours = picture[inside]
    if len(colours) < LEAST_PIXELS:
        return None
    clear = clear_colour(colours)
    passed = Passed.of(colours, clear)
    is_bluer = _is_bluer(passed)
    is_blue = is_bluer & (passed.blueness > _BLUE)
    if not is_blue.any():
        return None
    # Where all grains are dark, the dye says more of the lamp than they do.
    lit = is_blue & (passed.clarity > _DIM * max(np.quantile(passed.clarity[is_blue], 0.75), 1))
    is_enough = lit.sum() >= max(LEAST_PIXELS, _LEAST_SHARE * len(colours))
    if not is_enough or lit.sum() < max(0.65 * is_blue.sum(), 0.15 * is_bluer.sum()):
        return None
    full = lit & (passed.density >= np.median(passed.density[lit]))
    low, clarity, high = np.quantile(passed.clarity[full], (0.25, 0.5, 0.75)).tolist()
    bluer, hue, greener = np.quantile(passed.hue[full], (0.25, 0.5, 0.75)).tolist()
    density, blueness = (float(np.median(values[full])) for values in (passed.density, passed.blueness))
    dye = Dye(clear, density, clarity, hue, blueness, (high - low) / clarity)
    is_trace = bool(lit.mean() < 0.03)
    return dye if _is_plausible(dye, greener - bluer, is_trace=is_trace) else None


def _is_plausible(dye: Dye, hue_range: float, *, is_trace: bool) -> bool:
    """A trace of dye lies mostly in clay, which dulls and tints it."""
    bluest, greenest = _DEEP_HUES if dye.density > 1 else _PALE_HUES
    # Interference colours differ from grain to grain.
    has_hue = bluest < dye.hue < greenest and hue_range < (0.35 if is_trace else 0.21)
    # Stained carbonate and bluish shadows are dull for their colour.
    is_pure = dye.purity > (0.97 if is_trace or dye.unevenness < SMOOTH else 1.07)
    is_coloured = not dye.outshines_grains or (dye.blueness > _PLAINLY_BLUE and hue_range < 0.15)
    return has_hue and is_pure and is_coloured and dye.unevenness < _MOST_UNEVENNESS
