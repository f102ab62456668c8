"""Print the tables of docs/classical.md: the classical methods beside the papers' baselines.

usage: python -m scripts.compare_classical [WORD ...]

With words, only the rows whose names hold one of them are run.
"""

import functools
import sys
from collections.abc import Callable, Iterable

import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, morphology, segmentation

import classical
from classical.frames import as_frames
from classical.grain_size import estimate_grain_size, grain_count
from classical.scaling import enlarge_labels, shrink, working_factor
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.metrics.superpixels import score_superpixels
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack
from scripts.benchmarks.timing import data_folder
from scripts.scoring.labelled import fields

Method = Callable[[Stack], np.ndarray]

SCORES = ("f1", "covering", "d50_error")
SUPERPIXEL_SCORES = ("asa", "boundary_recall", "undersegmentation")
N_SUPERPIXELS = 1200


def ours(method: str, **options: object) -> Method:
    segmenter = load_segmenter(method, options)
    return lambda stack: segmenter(stack).labels


def baseline(method: Callable[[np.ndarray, float], np.ndarray]) -> Method:
    """Give a method the first frame at our working scale, and our estimate of its grain size."""

    def run(stack: Stack) -> np.ndarray:
        frames = as_frames(np.stack(stack.frames))
        size_px = estimate_grain_size(frames, mask=stack.mask)
        factor = working_factor(size_px, stack.shape)
        return enlarge_labels(
            method(np.moveaxis(shrink(frames[0], factor), 0, -1), size_px / factor), stack.shape
        )

    return run


def marker_watershed(rgb: np.ndarray, size_px: float) -> np.ndarray:
    """Flood the gradient from the bright plateaus that opening by reconstruction leaves."""
    grey = filters.gaussian(color.rgb2gray(rgb), 1)
    opened = morphology.reconstruction(morphology.erosion(grey, morphology.disk(round(size_px / 10))), grey)
    return segmentation.watershed(filters.sobel(grey), ndimage.label(morphology.local_maxima(opened))[0])


def closed_edges(rgb: np.ndarray, size_px: float) -> np.ndarray:
    """The areas that Canny's edges enclose once they are thickened, grown back to the edges."""
    edges = feature.canny(color.rgb2gray(rgb), size_px / 30, 0.6, 0.8, use_quantiles=True)
    return segmentation.expand_labels(ndimage.label(ndimage.distance_transform_edt(~edges) > 2.5)[0], 3)


def plain_slic(rgb: np.ndarray, size_px: float) -> np.ndarray:
    return segmentation.slic(rgb, grain_count(rgb[..., 0].size, size_px), compactness=20)


def grain_methods() -> dict[str, Method]:
    return {
        "`ncut`, default": ours("ncut"),
        "`ncut`, `stop=count`": ours("ncut", stop="count"),
        "`ncut`, `graph=pixels`, `stop=count`: the paper": ours("ncut", graph="pixels", stop="count"),
        "`gl-slic`, default": ours("gl-slic"),
        "`gl-slic`, `texture_weight=0`": ours("gl-slic", texture_weight=0),
        "`gl-slic`, `merging=breadth-first`: the paper": ours("gl-slic", merging="breadth-first"),
        "baseline: marker-controlled watershed": baseline(marker_watershed),
        "baseline: closed Canny edges": baseline(closed_edges),
        "baseline: plain SLIC with Ne segments": baseline(plain_slic),
    }


def superpixel_methods() -> dict[str, Method]:
    """Ours are asked for as many superpixels as scikit-image really makes."""

    @functools.cache
    def reference(stack: Stack) -> np.ndarray:
        return segmentation.slic(stack.frames[0], N_SUPERPIXELS)

    def slic(n_frames: int, texture_weight: float) -> Method:
        return lambda stack: classical.slic(
            np.stack(stack.frames[:n_frames]), reference(stack).max(), texture_weight=texture_weight
        )

    return {
        "scikit-image, plane light": reference,
        "`slic`, plane light": slic(1, 0),
        "`slic`, plane light, texture": slic(1, 3),
        "`slic`, both frames": slic(2, 0),
        "`slic`, both frames, texture": slic(2, 3),
    }


def mean_scores(scores: list[dict[str, float]], names: Iterable[str]) -> list[str]:
    return [f"{np.mean([score[name] for score in scores]):.3f}" for name in names]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(words: list[str]) -> None:
    def wanted(methods: dict[str, Method]) -> Iterable[tuple[str, Method]]:
        return (row for row in methods.items() if not words or any(word in row[0] for word in words))

    sets = {name: list(fields(data_folder() / name / "val")) for name in ("gravel", "sandstone")}
    print_row("Method", *(f"{name} {score}" for name in sets for score in SCORES))
    print_row(*["---"] * (1 + len(sets) * len(SCORES)))
    for title, method in wanted(grain_methods()):
        cells = []
        for name, cases in sets.items():
            scores = [
                score_instances(truth, method(stack), partial=name == "sandstone") for stack, truth in cases
            ]
            cells += mean_scores(scores, SCORES)
        print_row(title, *cells)

    print()
    print_row("Superpixels", "count", *SUPERPIXEL_SCORES)
    print_row(*["---"] * (2 + len(SUPERPIXEL_SCORES)))
    for title, method in wanted(superpixel_methods()):
        results = [(truth, method(stack)) for stack, truth in sets["sandstone"]]
        count = np.mean([labels.max() for _, labels in results])
        print_row(
            title, f"{count:.0f}", *mean_scores([score_superpixels(*r) for r in results], SUPERPIXEL_SCORES)
        )


if __name__ == "__main__":
    main(sys.argv[1:])
