"""How often the 95% intervals of composition.csv hold the truth, on simulated mosaics."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ecpn_jax.grains import Analysis, Conventions, analyse
from ecpn_jax.grains.composition import MEASURES, Part
from ecpn_jax.grains.pooled_composition import pool_compositions
from ecpn_jax.grains.pooling import Field

CLASSES, CHANCES = ("quartz", "feldspar", "lithic", "mica"), np.array([0.6, 0.25, 0.12, 0.03])
CONVENTIONS = Conventions(cutoff_px=0)

_SIDE_PX, _MARGIN_PX = 200, 50


@dataclass(frozen=True)
class Rock:
    """The cells round random seeds, less what lies far from any seed, which is pore or cement in patches.

    Attributes:
      grains: the number in a field.
      unevenness: how much seeds crowd in places, so that sizes vary more.
      fine_mica: mica is likelier where grains are small.
      patch_px: the width of patches that are richer or poorer in quartz; 0 for none.
      between: the standard deviation of the log odds of each class from field to field.
    """

    grains: int
    unevenness: float = 0.0
    fine_mica: bool = False
    patch_px: float = 0.0
    between: float = 0.0

    def field(self, rng: np.random.Generator) -> Analysis:
        side, spacing = _SIDE_PX + 2 * _MARGIN_PX, _SIDE_PX / np.sqrt(self.grains)
        crowding = np.exp(self.unevenness * (_noise(side, 8, rng) - self.unevenness / 2))
        is_seed = rng.random((side, side)) < crowding / spacing**2
        distance, nearest = ndimage.distance_transform_edt(~is_seed, return_indices=True)
        labels = np.cumsum(is_seed, dtype=np.int32).reshape(side, side)[tuple(nearest)]
        labels *= distance < 0.7 * spacing
        odds = np.tile(CHANCES * np.exp(self.between * rng.normal(size=4)), (is_seed.sum(), 1))
        if self.patch_px:
            odds[:, 0] *= np.exp(_noise(side, self.patch_px / 4, rng)[is_seed])
        if self.fine_mica:
            odds[:, 3] *= np.where(np.bincount(labels.ravel())[1:] < 0.4 * spacing**2, 10, 0.2)
        drawn = (rng.exponential(size=odds.shape) / odds).argmin(axis=1)
        is_leached = np.append(False, rng.random(len(drawn)) < 0.1)[labels] & (distance < 0.25 * spacing)
        dye = is_leached | ((labels == 0) & (_noise(side, spacing / 3, rng) > -0.5))
        seen = (slice(_MARGIN_PX, -_MARGIN_PX),) * 2
        classes = {label: CLASSES[kind] for label, kind in enumerate(drawn, start=1)}
        return analyse(labels[seen], conventions=CONVENTIONS, classes=classes, pores=dye[seen])


def pooled(fields: list[Analysis]) -> list[Part]:
    tables = [Field(each.table, _SIDE_PX**2, None, 0) for each in fields]
    return pool_compositions(tables, [each.composition for each in fields if each.composition], CONVENTIONS)


def coverage(trials: list[list[Part]], truth: list[Part]) -> Iterator[tuple[str, str, float]]:
    """Each part's, by measure. A class that a field lacks has no row, and so no interval."""
    true_parts, held = {(part["part"], part["class"]): part for part in truth}, defaultdict(list)
    for part in (part for parts in trials for part in parts):
        true = true_parts[part["part"], part["class"]]
        for measure in part["effective"]:
            value = true[f"{'area' if measure == 'point_count' else measure}_percent"]
            is_held = part[f"{measure}_low_percent"] <= value <= part[f"{measure}_high_percent"]
            held[part["class"] or part["part"], measure].append(is_held)
    return ((*key, 100 * float(np.mean(values))) for key, values in held.items())


def _noise(side: int, smoothing_px: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth, with a standard deviation of 1."""
    spectrum = ndimage.fourier_gaussian(np.fft.rfft2(rng.normal(size=(side, side))), smoothing_px, side)
    return np.fft.irfft2(spectrum) * 2 * np.sqrt(np.pi) * smoothing_px


def _show(title: str, trials: list[list[Part]], truth: list[Part]) -> None:
    found = sorted(coverage(trials, truth), key=lambda row: [*CLASSES, row[0]].index(row[0]))
    for measure in MEASURES:
        cells = (f"{name.removesuffix(' grains')} {held:.0f}" for name, by, held in found if by == measure)
        print(f"{title}, {measure}: {', '.join(cells)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    for rock in (
        Rock(25),
        Rock(100, unevenness=1),
        Rock(400, fine_mica=True),
        Rock(200, patch_px=40),
        Rock(100, between=0.4),
    ):
        fields = [rock.field(rng) for _ in range(options.fields)]
        truth = pooled(fields)
        print(rock)
        if not rock.between:
            _show("  one field", [each.composition.parts for each in fields if each.composition], truth)
        for count in (2, 3, 5, 10) if rock.between or rock.unevenness else ():
            groups = ([fields[each] for each in rng.choice(len(fields), count)] for _ in fields)
            _show(f"  {count} fields", list(map(pooled, groups)), truth)


if __name__ == "__main__":
    main()
