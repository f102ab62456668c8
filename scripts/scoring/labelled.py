"""Scores on the real, labelled images that are never trained on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from ecpn_jax.inference.maps import grain_areas
from ecpn_jax.io.masks import read_truth
from ecpn_jax.labelled import find_labelled
from ecpn_jax.metrics import score_instances
from ecpn_jax.metrics.instances import counted_grains
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack

# Whether the truth is partial: it leaves real grains at 0.
SETS = {
    "gravel/val": False,
    "sandstone/val": True,
    "sandstone/turned": True,
    "ore/val": True,
    "powder/val": False,
}


def fields(folder: Path) -> Iterator[tuple[Stack, np.ndarray]]:
    for pair in find_labelled(folder):
        yield read_sample(pair.sample).stack, read_truth(pair.labels.path).labels


def mostly_on(region: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N,) whether over half of each grain lies in the region."""
    return (2 * np.bincount(labels.ravel(), region.ravel()) > grain_areas(labels))[1:]


def strays(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N,) whether each grain is large enough to count, and lies where the truth has none."""
    return counted_grains(labels) & mostly_on(truth == 0, labels)


def verdicts(truth: np.ndarray, labels: np.ndarray, *, partial: bool) -> tuple[np.ndarray, np.ndarray]:
    """(N,) whether the truth can judge each grain, and whether a true grain matches it."""
    judged = counted_grains(labels) & mostly_on(truth >= int(partial), labels)
    return judged, best_ious(truth.clip(0), labels)[1][1:] > 0.5


def area_under_roc(confidence: np.ndarray, right: np.ndarray) -> float:
    """The chance that a right grain has a higher confidence than a wrong one."""
    return stats.mannwhitneyu(confidence[right], confidence[~right]).statistic / right.sum() / (~right).sum()


def real_images(weights: str, data: Path) -> Iterator[list[str]]:
    segmenter = load_segmenter("ecpn", {"weights": weights})
    yield ["Set", "f1", "covering", "D50 error", "stray", "AUC", "mean confidence", "share right"]
    for name, partial in SETS.items():
        rows, judged_grains = [], []
        for stack, truth in fields(data / name):
            found = segmenter(stack)
            labels, confidence = found.labels, found.confidence
            assert confidence is not None
            scores = score_instances(truth, labels, partial=partial)
            stray = strays(truth, labels).sum() / counted_grains(labels).sum()
            rows.append([scores["f1"], scores["covering"], scores["d50_error"], stray])
            judged, right = verdicts(truth, labels, partial=partial)
            judged_grains.append((confidence[judged], right[judged]))
        confidence, right = map(np.concatenate, zip(*judged_grains, strict=True))
        cells = [*np.mean(rows, axis=0), area_under_roc(confidence, right), confidence.mean(), right.mean()]
        yield [name, *(f"{cell:.3f}" for cell in cells)]
