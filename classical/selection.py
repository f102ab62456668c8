"""Which parts of a tree are grains. The rest is matrix, shadow or pore."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from classical.colour import to_lab
from classical.edges import outline_evidence
from classical.graphs import Graph
from classical.regions import region_means, region_moments, relabel
from classical.trees import Tree

_LEAST_LIKENESS = 0.22
_AREA_EXPONENT = (
    0.7  # at 0, two fair halves would beat one good grain; at 1, a fair clump would beat its grains
)


class Cues(NamedTuple):
    """(H, W) float32 maps from 0 to 1: the strength of outlines, and `epoxy_share`."""

    outline: np.ndarray
    epoxy: np.ndarray


def find_cues(frames: np.ndarray, *, mask: np.ndarray | None = None, plane_light: bool = True) -> Cues:
    """The cues of (F, 3, H, W) sRGB frames at the working scale. Only plane light shows epoxy."""
    outline = expit(outline_evidence(frames, mask=mask))
    return Cues(outline, epoxy_share(frames[0], mask=mask) if plane_light else np.zeros_like(outline))


def select_grains(
    tree: Tree, superpixels: np.ndarray, borders: Graph, cues: Cues, grain_size_px: float
) -> np.ndarray:
    """(H, W) labels from 1 of the most grain-like parts that do not overlap, and 0 elsewhere.

    The tree's nodes are the (H, W) superpixels, numbered from 1, and `borders` is from `region_borders`.
    """
    moments = region_moments(superpixels)
    totals = tree.totals(np.vstack([moments, region_means(superpixels, cues) * moments[0]]))
    areas, (length, outline) = totals[0], tree.rims(borders)
    likeness = grain_likeness(totals[:6], outline / np.maximum(length, 1), *totals[6:] / areas, grain_size_px)
    chosen = tree.best_parts((likeness - _LEAST_LIKENESS) * areas**_AREA_EXPONENT)
    return relabel(superpixels, tree.labels(chosen))


def grain_likeness(
    moments: np.ndarray, rim: np.ndarray, inside: np.ndarray, epoxy: np.ndarray, grain_size_px: float
) -> np.ndarray:
    """How much each of P parts looks like one whole grain, from 0 to 1.

    A small part needs a strong outline, and a large one a good shape. The weights are from logistic regression
    on each part's overlap with a true grain.

    Args:
      moments: (6, P), as from `region_moments`.
      rim, inside: (P,) the mean outline strength around each part, and within it.
      epoxy: (P,) its mean of `epoxy_share`.
      grain_size_px: the typical grain's size.
    """
    area, (y, x, yy, xx, xy) = moments[0], moments[1:] / moments[0]
    ellipse_area = 4 * np.pi * np.sqrt((yy - y**2 + 1 / 12) * (xx - x**2 + 1 / 12) - (xy - x * y) ** 2)
    shape = -np.log(
        1.01 - area / ellipse_area
    )  # no figure fills more of its moments' ellipse than an ellipse
    size = np.clip(np.log(np.sqrt(area) / grain_size_px), -2.5, 0.5)
    outline = (5.7 - 5.6 * size) * rim + np.log(rim + 0.02) - 9.7 * inside
    return expit(outline + (1.05 + 1.1 * size) * shape - 1.1 * size**2 - 3.8 * epoxy - 4.1)


def epoxy_share(rgb: np.ndarray, *, mask: np.ndarray | None = None) -> np.ndarray:
    """How much each pixel of a (3, H, W) plane-light frame looks like dyed epoxy, from 0 to 1.

    That is how much bluer it is than the brightest part of the frame, which cancels the lamp's colour.
    """
    lightness, _, yellowness = to_lab(rgb)
    inside = np.s_[::3, ::3] if mask is None else mask
    white = np.median(yellowness[inside][lightness[inside] >= np.quantile(lightness[inside], 0.7)])
    return np.clip((white - yellowness - 10) / 25, 0, 1)
