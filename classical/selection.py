"""Which parts of a tree are grains. The rest is matrix, shadow or pore."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from classical.checks import require_shape
from classical.coefficients import PHOTO_GRAIN, STACK_GRAIN, GrainTerms, OutlineTerms
from classical.colour import joined, to_lab
from classical.edges import outline_evidence
from classical.graphs import Graph, sum_by
from classical.ground import epoxy_share, find_backdrop
from classical.regions import ellipse_fill, region_means, region_moments, relabel
from classical.scaling import resize
from classical.trees import Tree

_LEAST_LIKENESS = 0.22
_FAINTEST_OUTLINE = 0.33
_AREA_EXPONENT = 0.7  # at 0, fair fragments would beat a good grain; at 1, a fair clump would beat its grains


class Cues(NamedTuple):
    """What an image says about its grains.

    Attributes:
      outline: (H, W) float32 outline strength, from 0 to 1.
      ground: (H, W) float32, from 0 to 1: how much a pixel looks like backdrop or dyed epoxy.
      from_stack: whether there were several frames.
    """

    outline: np.ndarray
    ground: np.ndarray
    from_stack: bool

    def resized(self, shape: tuple[int, ...]) -> "Cues":
        return Cues(resize(self.outline, shape), resize(self.ground, shape), self.from_stack)


class Parts(NamedTuple):
    """Measures of the P parts of a tree.

    Attributes:
      moments: (6, P), as from `region_moments`.
      rim, inside: (P,) the mean outline strength around each part, and within it.
      ground: (P,) its mean of `Cues.ground`.
    """

    moments: np.ndarray
    rim: np.ndarray
    inside: np.ndarray
    ground: np.ndarray


def find_cues(
    frames: np.ndarray,
    grain_size_px: float,
    *,
    mask: np.ndarray | None = None,
    plane_light: bool = True,
    coefficients: OutlineTerms | None = None,
) -> Cues:
    """The cues of (F, 3, H, W) sRGB frames at the working scale. Only a plane-light frame shows epoxy."""
    if mask is None:
        mask = np.ones(frames.shape[2:], bool)
    elif (inner := ndimage.binary_erosion(mask, border_value=1)).any():
        # What the mask hides, often black, must not draw an outline along it.
        y, x = ndimage.distance_transform_edt(~inner, return_distances=False, return_indices=True)
        frames = frames[..., y, x]
    labs = [to_lab(frame) for frame in frames]
    outline = expit(outline_evidence(labs, mask, coefficients=coefficients))
    ground = find_backdrop(joined(labs), outline, mask, grain_size_px).astype(np.float32)
    if plane_light:
        np.maximum(ground, epoxy_share(labs[0], mask), out=ground)
    return Cues(outline, ground, len(frames) > 1)


def select_grains(
    tree: Tree, superpixels: np.ndarray, borders: Graph, cues: Cues, grain_size_px: float
) -> np.ndarray:
    """(H, W) labels from 1 of the most grain-like parts that do not overlap, and 0 elsewhere.

    The tree's nodes are the (H, W) superpixels, numbered from 1, and `borders` is from `region_borders`.
    """
    require_shape(cues.outline.shape, superpixels=superpixels)
    moments = region_moments(superpixels)
    parts = measure_parts(tree, superpixels, moments, borders, cues)
    likeness = grain_likeness(*parts, grain_size_px, from_stack=cues.from_stack)
    chosen = tree.best_parts((likeness - _LEAST_LIKENESS) * parts.moments[0] ** _AREA_EXPONENT)
    grains = join_unparted(tree.labels(chosen), borders)
    return relabel(superpixels, fill_holes(grains, borders, moments[0]))


def measure_parts(
    tree: Tree, superpixels: np.ndarray, moments: np.ndarray, borders: Graph, cues: Cues
) -> Parts:
    """Sum over each part what is known of its superpixels, whose `region_moments` are `moments`."""
    means = region_means(superpixels, (cues.outline, cues.ground))
    totals = tree.totals(np.vstack([moments, means * moments[0]]))
    length, outline = tree.rims(borders)
    return Parts(totals[:6], outline / np.maximum(length, 1), *totals[6:] / totals[0])


def grain_likeness(
    moments: np.ndarray,
    rim: np.ndarray,
    inside: np.ndarray,
    ground: np.ndarray,
    grain_size_px: float,
    *,
    from_stack: bool,
) -> np.ndarray:
    """How much each of P parts looks like one whole grain, from 0 to 1.

    A grain is plain inside, and not ground. A small one needs a strong outline, a large one a good shape.
    The arrays are those of `Parts`.
    """
    require_shape((6, ...), moments=moments)
    terms = grain_terms(Parts(moments, rim, inside, ground), grain_size_px)
    coefficients = STACK_GRAIN if from_stack else PHOTO_GRAIN
    return expit(sum(c * term for c, term in zip(coefficients, terms, strict=True)))


def grain_terms(parts: Parts, grain_size_px: float) -> GrainTerms:
    shape = -np.log(1.01 - ellipse_fill(parts.moments))
    size = np.clip(np.log(np.sqrt(parts.moments[0]) / grain_size_px), -2.5, 0.5)
    return GrainTerms(
        constant=1,
        rim=parts.rim,
        log_rim=np.log(parts.rim + 0.02),
        rim_by_size=parts.rim * size,
        inside=parts.inside,
        shape=shape,
        shape_by_size=shape * size,
        size_squared=size**2,
        ground=parts.ground,
    )


def join_unparted(grains: np.ndarray, borders: Graph) -> np.ndarray:
    """Join grains that no outline parts: the pieces of a large, clear grain can each look like one.

    Takes and returns each node's grain, (N,), numbered from 1 with 0 for none.
    """
    require_shape((borders.n_nodes,), grains=grains)
    touching = borders.contract(grains)
    length, outline = touching.weights
    return touching.select((touching.first > 0) & (outline < _FAINTEST_OUTLINE * length)).components()[grains]


def fill_holes(grains: np.ndarray, borders: Graph, areas: np.ndarray) -> np.ndarray:
    """Give a grain each patch that touches nothing else and has under a quarter of its area.

    Takes and returns each node's grain, (N,), numbered from 1 with 0 for none.
    """
    patches = borders.select(grains[borders.first] == grains[borders.second]).components()
    touching, patch_areas = borders.contract(patches), sum_by(patches, areas)
    inner, outer = np.concatenate([touching[:2], touching[1::-1]], axis=1)
    owners = np.zeros(len(patch_areas), int)
    owners[patches] = grains
    enclosed = (np.bincount(inner)[inner] == 1) & (owners[outer] > 0)
    holes = enclosed & (4 * patch_areas[inner] < patch_areas[outer])
    owners[inner[holes]] = owners[outer[holes]]
    return np.searchsorted(np.union1d([0], owners), owners)[patches]
