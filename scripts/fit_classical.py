"""Fit the coefficients of classical/coefficients.py, and print them.

usage: python -m scripts.fit_classical DATA

Those for single images are fitted to the PHOTO_SETS in DATA, and those for stacks to simulated sections. No
val set is used. Outlines are fitted first, since the parts that may be grains are drawn along them.
"""

import itertools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage, special
from skimage.segmentation import find_boundaries

from classical.coefficients import GrainTerms, OutlineTerms
from classical.colour import to_lab
from classical.edges import OUTLINE_INTERCEPT, outline_evidence
from classical.frames import as_frames
from classical.glslic import gl_slic, mean_colours
from classical.grain_size import estimate_grain_size
from classical.graphs import Graph
from classical.merging import merge_tree
from classical.ncut import cut_regions, smallest_part_px
from classical.regions import basins, region_borders, region_moments
from classical.scaling import shrink, working_factor
from classical.selection import Cues, find_cues, grain_terms, measure_parts
from classical.trees import Tree
from ecpn_jax.segmenters.bridge import frames_of
from ecpn_jax.simulation import KINDS, simulate

PHOTO_SETS = ("gravel/train", "mineral_classes", "powder/train")
MISLABELLED = "seg_california_gravel"  # its labels are those of some other photo
SEED, SIDE_PX, GRAIN_SIZE_PX = 30, 384, 48
ANGLE_SETS_DEG = [(0,), (0, 30, 60)]  # each rock is simulated once for each
PIXELS_PER_IMAGE = 15_000
NEWTON_STEPS = 20
OUTLINE_SHARES = {"PHOTO": 0.4, "STACK": 0.33}  # how much outlines count, beside the insides of grains
IOU_RAMP = (0.3, 0.7)  # a part is no grain up to the first overlap, and wholly one from the second


class Example(NamedTuple):
    """(F, 3, H, W) sRGB frames, true (H, W) labels with -1 for unknown, and the estimated grain size."""

    frames: np.ndarray
    truth: np.ndarray
    grain_size_px: float


class Rows(NamedTuple):
    """N cases for a regression: their (N, K) terms, (N,) targets from 0 to 1, and how much each counts."""

    terms: np.ndarray
    targets: np.ndarray
    shares: np.ndarray


def example_of(image: np.ndarray, truth: np.ndarray) -> Example:
    frames = as_frames(image)
    return Example(frames, truth.astype(np.int32), estimate_grain_size(frames))


def photos(data: Path) -> Iterator[Example]:
    for name in PHOTO_SETS:
        for path in sorted((data / name / "images").iterdir()):
            if path.stem != MISLABELLED:
                truth = tifffile.imread(data / name / "labels" / f"{path.stem}.tif")
                yield example_of(np.asarray(Image.open(path).convert("RGB")), truth)


def simulated_sections() -> Iterator[Example]:
    for number, (rock, angles_deg) in enumerate(itertools.product(KINDS, ANGLE_SETS_DEG)):
        section = simulate(
            (SEED, number),
            shape=(SIDE_PX, SIDE_PX),
            rock=rock,
            grain_size_px=GRAIN_SIZE_PX,
            angles_deg=angles_deg,
        )
        if section.stack.crossed:  # a gravel bed has one frame
            yield example_of(frames_of(section.stack), section.labels)


def at_working_scale(example: Example) -> Example:
    """The example as both methods shrink it."""
    factor = working_factor(example.grain_size_px, example.truth.shape)
    frames = shrink(example.frames, factor)
    truth = Image.fromarray(example.truth).resize(frames.shape[:1:-1], Image.Resampling.NEAREST)
    return Example(frames, np.asarray(truth), example.grain_size_px / factor)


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
    return Rows(terms[judged], targets[judged], np.full(judged.sum(), 1 / judged.sum()))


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


def logistic_regression(rows: Iterable[Rows], *, intercept: float = 0) -> list[float]:
    """The likeliest coefficients, to two decimals, by Newton's method. The intercept is held as it is."""
    terms, targets, shares = map(np.concatenate, zip(*rows, strict=True))
    coefficients = np.zeros(terms.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = special.expit(intercept + terms @ coefficients)
        curvature = (terms.T * shares * chances * (1 - chances)) @ terms
        coefficients += np.linalg.lstsq(curvature, (shares * (targets - chances)) @ terms)[0]
    return coefficients.round(2).tolist()


def fit(examples: list[Example], outline_share: float) -> tuple[OutlineTerms, GrainTerms]:
    """Every example counts the same, and so do both methods."""
    pixels = (outline_rows(example, outline_share) for example in examples)
    outline = OutlineTerms(*logistic_regression(pixels, intercept=OUTLINE_INTERCEPT))
    parts = (rows_of(example, outline) for example in examples for rows_of in (cut_rows, merged_rows))
    return outline, GrainTerms(*logistic_regression(parts))


def as_source(name: str, coefficients: OutlineTerms | GrainTerms) -> str:
    lines = "".join(f"    {term}={value},\n" for term, value in coefficients._asdict().items())
    return f"{name} = {type(coefficients).__name__}(\n{lines})"


def main(data: Path) -> None:
    for kind, examples in (("PHOTO", photos(data)), ("STACK", simulated_sections())):
        outline, grain = fit(list(examples), OUTLINE_SHARES[kind])
        print(as_source(f"{kind}_OUTLINE", outline), as_source(f"{kind}_GRAIN", grain), sep="\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
