"""An example as cases for a regression: its pixels for outlines, and the parts of its trees for grains."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import find_boundaries

from classical.coefficients import OutlineTerms
from classical.colour import to_lab
from classical.edges import OUTLINE_INTERCEPT, outline_evidence
from classical.glslic import gl_slic, mean_colours
from classical.graphs import Graph
from classical.merging import merge_tree
from classical.ncut import cut_regions, smallest_part_px
from classical.regions import basins, region_borders, region_moments
from classical.selection import Cues, find_cues, grain_terms, measure_parts
from classical.trees import Tree
from scripts.fitting.examples import Example, at_working_scale
from scripts.fitting.regression import Rows

PIXELS_PER_IMAGE = 15_000
AREA_EXPONENT = 0.35  # large parts are few, and cost more when they are wrong
IOU_RAMP = (0.3, 0.7)  # a part is no grain up to the first overlap, and wholly one from the second


def outline_rows(example: Example, outline_share: float) -> Rows:
    """Pixels on outlines, and well inside grains. What lies between grains may look like either."""
    frames, truth, _ = at_working_scale(example)
    labs, everywhere = [to_lab(frame) for frame in frames], np.ones(truth.shape, bool)
    # The evidence is linear in its coefficients, so a lone coefficient of 1 gives that term.
    units = (OutlineTerms(*unit) for unit in np.eye(len(OutlineTerms._fields)))
    terms = np.stack([outline_evidence(labs, everywhere, coefficients=unit).ravel() for unit in units], 1)
    outlines = find_boundaries(truth) & (ndimage.minimum_filter(truth, 3) >= 0)
    judged = np.flatnonzero(outlines | (truth > 0) & ~ndimage.binary_dilation(outlines))
    picks = judged[:: max(1, len(judged) // PIXELS_PER_IMAGE)]
    on_outline = outlines.ravel()[picks]
    shares = np.where(on_outline, outline_share / on_outline.sum(), (1 - outline_share) / (~on_outline).sum())
    return Rows(terms[picks].astype(float) - OUTLINE_INTERCEPT, on_outline, shares)


def cut_rows(example: Example, outline: OutlineTerms) -> Rows:
    """The parts that `normalized_cut` chooses among."""
    small = at_working_scale(example)
    cues = find_cues(small.frames, small.grain_size_px, coefficients=outline)
    superpixels = basins(cues.outline)
    borders, areas = region_borders(superpixels, cues.outline), region_moments(superpixels)[0]
    smallest = smallest_part_px(small.grain_size_px)
    tree, _ = cut_regions(small.frames, superpixels, borders, areas, smallest=smallest)
    return part_rows(small, tree, superpixels, borders, cues)


def merged_rows(example: Example, outline: OutlineTerms) -> Rows:
    """The parts that `gl_slic` chooses among."""
    small, image = at_working_scale(example), np.moveaxis(example.frames, 1, -1)
    cues = find_cues(small.frames, small.grain_size_px, coefficients=outline).resized(example.truth.shape)
    superpixels = gl_slic(image, grain_size_px=example.grain_size_px, merging="none").superpixels
    borders, areas = region_borders(superpixels, cues.outline), region_moments(superpixels)[0]
    tree = merge_tree(borders, areas, mean_colours(superpixels, example.frames))
    return part_rows(example, tree, superpixels, borders, cues)


def part_rows(example: Example, tree: Tree, superpixels: np.ndarray, borders: Graph, cues: Cues) -> Rows:
    parts = measure_parts(tree, superpixels, region_moments(superpixels), borders, cues)
    terms = np.stack(np.broadcast_arrays(*grain_terms(parts, example.grain_size_px)), 1)
    targets = np.interp(part_ious(tree, superpixels, example.truth), IOU_RAMP, (0, 1))
    areas = parts.moments[0]
    unknown = areas_within(tree, superpixels[example.truth < 0])
    judged = (areas > smallest_part_px(example.grain_size_px)) & (unknown < areas / 2)
    shares = areas[judged] ** AREA_EXPONENT
    return Rows(terms[judged], targets[judged], shares / shares.sum())


def part_ious(tree: Tree, superpixels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(P,) each part's IoU with the true grain that fits it best."""
    areas, best = areas_within(tree, superpixels.ravel()), np.zeros(len(tree.parents))
    for grain in ndimage.value_indices(truth.clip(0), ignore_value=0).values():
        shared = areas_within(tree, superpixels[grain])
        best = np.maximum(best, shared / (areas + len(grain[0]) - shared))
    return best


def areas_within(tree: Tree, pixels: np.ndarray) -> np.ndarray:
    """(P,) how many of some pixels lie in each part. Each is given by its superpixel's number."""
    return tree.totals(np.bincount(pixels, minlength=len(tree.leaves) + 1)[None, 1:])[0]
