"""From a section to the solid: Saltykov's unfolding, and ASTM E112 grain size numbers."""

import numpy as np
from numpy.typing import ArrayLike

_CLASS_RATIO = 10**-0.1


def section_probabilities(classes: int) -> np.ndarray:
    """P[i, j]: the chance that a cut through a sphere at the top of class j shows a circle in class i.

    Class 0 is the largest.
    """
    limits = _CLASS_RATIO ** np.arange(classes + 1)
    return np.diff(np.sqrt(np.maximum(1 - (limits[:, None] / limits[:-1]) ** 2, 0)), axis=0)


def saltykov_percentiles(diameters: np.ndarray, weight: np.ndarray, percents: ArrayLike) -> np.ndarray:
    """Percentiles by volume of the spheres whose sections have these diameters (Saltykov 1967).

    Classes are solved from the largest down. One that comes out negative, as sparse classes do, is empty.
    """
    diameters, weight = diameters[weight > 0], weight[weight > 0]
    if not len(diameters):
        return np.full(np.shape(percents), np.nan)
    sections = np.bincount((np.log(diameters / diameters.max()) / np.log(_CLASS_RATIO)).astype(int), weight)
    chance = section_probabilities(len(sections))
    spheres_cut = np.zeros(len(sections))
    for i in range(len(sections)):
        spheres_cut[i] = max(sections[i] - chance[i] @ spheres_cut, 0) / chance[i, i]
    # A sphere is cut in proportion to its diameter. Those solved for at the top of a class stand mostly for
    # sizes within it: limits a quarter of a class up leave log-normal spheres without bias.
    volume = (spheres_cut * _CLASS_RATIO ** (2 * np.arange(len(sections))))[::-1]
    limits = diameters.max() * _CLASS_RATIO ** (np.arange(len(sections) + 1) - 0.25)[::-1]
    return np.exp(
        np.interp(np.asarray(percents), 100 * np.append(0, np.cumsum(volume)) / volume.sum(), np.log(limits))
    )


def astm_from_intercept(mean_intercept_mm: float) -> float:
    return 2 * np.log2(0.32 / mean_intercept_mm)


def astm_from_density(grains_per_mm2: float) -> float:
    return np.log2(grains_per_mm2) - 2.9542
