"""Sites whose grain sizes are known in closed form, and fields sampled from them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special
from skimage.draw import ellipse

from ecpn_jax.grains import Conventions, measure_grains
from ecpn_jax.grains.pooling import Field, needed_columns, pool
from ecpn_jax.grains.summary import HEADLINE_PERCENTS
from ecpn_jax.grains.surroundings import GRID_NODES

_ASPECT = 1.4
_AREA_OF_UNIT_GRAIN = np.pi / 4 * _ASPECT
_MEDIAN_PX = 40


@dataclass(frozen=True)
class Site:
    """Ellipses that cover the same share of the ground everywhere, with a median b-axis near 1 mm.

    Fields differ by up to four times in area, and twice in pixel size.

    Attributes:
      grains: the number in a typical field.
      between: the standard deviation of log size from field to field.
      modes: the log median, the standard deviation of log size, and the cover, of each log-normal population.
    """

    fields: int
    grains: int
    between: float
    modes: tuple[tuple[float, float, float], ...] = ((0.0, 0.5, 0.6),)

    def truth(self, weighting: str, percents: tuple[int, ...], cutoff: float) -> np.ndarray:
        """The percentiles of all the site's grains over the cut-off."""
        log_size = np.linspace(np.log(cutoff), 6, 2000)
        finer = np.zeros(len(log_size))
        for median, spread, cover in self.modes:
            if weighting == "number":  # a finer field holds more grains
                centre, amount = median - 2 * self.between**2, cover / _mean_area(median, spread)
            else:
                centre, amount = median + 2 * spread**2, cover
            finer += amount * special.ndtr((log_size - centre) / np.hypot(spread, self.between))
        return np.exp(np.interp(percents, 100 * (finer - finer[0]) / (finer[-1] - finer[0]), log_size))

    def tables(self, rng: np.random.Generator) -> list[Field]:
        """Quick: no image is drawn. Grains lie along the frame, which cuts them, and ignore each other."""
        side, pixel_size, shift = self._frames(rng)
        field, b_axis = self._grains_that_touch(side, shift, rng)
        extent, room = b_axis * np.array([[_ASPECT], [1]]), side[field]
        start = rng.uniform(-extent, room)
        ends = np.clip(np.stack([-start, room - start]) / extent, 0, 1)
        shown = ends[1] - ends[0]
        area = _AREA_OF_UNIT_GRAIN * b_axis**2 * np.diff(_share_of_disc(ends), axis=0)[0].prod(axis=0)
        cut = (shown < 1).any(axis=0)
        nodes = np.floor(area / room**2 * GRID_NODES + rng.uniform(size=len(area)))
        columns = dict.fromkeys(needed_columns("mm"), (shown * extent).min(axis=0)) | {
            "area_mm2": area,
            "cut_by_frame": cut,
            "edge_weight": np.where(cut, 0, room**2 / (room - extent).prod(axis=0)),
            "grid_nodes": nodes.astype(int),
        }
        rows = [np.flatnonzero(field == index) for index in range(self.fields)]
        return [
            _field({name: column[own] for name, column in columns.items()}, round(length / pixel), pixel)
            for own, length, pixel in zip(rows, side, pixel_size, strict=True)
        ]

    def images(self, rng: np.random.Generator) -> list[Field]:
        """Measured on label images. Grains are laid largest first, at any angle, and never overlap."""
        fields = []
        for side, pixel_size, shift in zip(*self._frames(rng), strict=True):
            side_px = round(side / pixel_size)
            labels = self.bed(side_px + round(8 * np.exp(shift) / pixel_size), pixel_size, shift, rng)
            grains = measure_grains(labels[:side_px, :side_px], pixel_size_mm=pixel_size)
            fields.append(_field(grains, side_px, pixel_size))
        return fields

    def _frames(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each field's side and pixel size in mm, and the log of how much coarser it is than the site."""
        density = sum(cover / _mean_area(median, spread) for median, spread, cover in self.modes)
        side = np.sqrt(self.grains / density * 2 ** rng.uniform(-1, 1, self.fields))
        pixel_size = 2 ** rng.uniform(-0.5, 0.5, self.fields) / _MEDIAN_PX
        return side, pixel_size, rng.normal(0, self.between, self.fields)

    def _grains_that_touch(
        self, side: np.ndarray, shift: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each grain's field and b-axis. It has (side + a)(side + b) places: three powers of its size."""
        fields, sizes = [], []
        for median, spread, cover in self.modes:
            centre = median + shift
            for power, places in enumerate((side**2, (1 + _ASPECT) * side, _ASPECT)):
                moment = np.exp(power * centre + (power * spread) ** 2 / 2)
                count = rng.poisson(cover / _mean_area(centre, spread) * places * moment)
                fields.append(np.repeat(np.arange(self.fields), count))
                sizes.append(rng.lognormal(centre[fields[-1]] + power * spread**2, spread))
        return np.concatenate(fields), np.concatenate(sizes)

    def bed(self, side_px: int, pixel_size: float, shift: float, rng: np.random.Generator) -> np.ndarray:
        """Labels on a torus, so that no place is special."""
        sizes = []
        for median, spread, cover in self.modes:
            count = rng.poisson(cover * (side_px * pixel_size) ** 2 / _mean_area(median + shift, spread))
            sizes += list(rng.lognormal(median + shift, spread, count) / pixel_size)
        labels = np.zeros((side_px, side_px), np.int32)
        for label, size in enumerate(sorted(sizes, reverse=True), 1):
            rows, columns = ellipse(0, 0, _ASPECT * size / 2, size / 2, rotation=rng.uniform(0, np.pi))
            for y, x in rng.integers(side_px, size=(200, 2)):
                place = (rows + y) % side_px, (columns + x) % side_px
                if not labels[y, x] and not labels[place].any():
                    labels[place] = label
                    break
        return labels


def coverage(site: Site, visits: Iterable[list[Field]], weightings: tuple[str, ...]) -> np.ndarray:
    """(W, 3) the share of visits whose interval holds the site's D16, D50 and D84. No interval is a miss."""
    held = []
    for fields in visits:
        summary = pool(fields, Conventions()).summary
        for name in weightings:
            truth = site.truth(name, HEADLINE_PERCENTS, summary["cutoff_mm"])
            low, high = (
                np.array([summary[f"d{percent}_{name}_{limit}_mm"] for percent in HEADLINE_PERCENTS], float)
                for limit in ("low", "high")
            )
            held.append((low <= truth) & (truth <= high))
    return np.reshape(held, (-1, len(weightings), len(HEADLINE_PERCENTS))).mean(axis=0)


def _field(grains: dict[str, np.ndarray], side_px: int, pixel_size_mm: float) -> Field:
    return Field(grains, side_px**2, pixel_size_mm, Conventions().cutoff(pixel_size_mm))


def _mean_area(log_median: float | np.ndarray, spread: float) -> np.ndarray:
    return _AREA_OF_UNIT_GRAIN * np.exp(2 * log_median + 2 * spread**2)


def _share_of_disc(across: np.ndarray) -> np.ndarray:
    """The area that lies before a chord this far across, less a half."""
    x = 2 * across - 1
    return (np.arcsin(x) + x * np.sqrt(1 - x**2)) / np.pi
