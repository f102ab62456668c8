"""Edge scores under two protocols: pixelwise as in the ECPN paper, and matched as in the Berkeley benchmark.

Both turn an image into (T, 4) counts, one row per threshold: found pixels that are right, found pixels,
true pixels that were found, true pixels. Counts of several images are stacked and scored together.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.config import require
from ecpn_jax.metrics.matching import Matcher
from ecpn_jax.metrics.overlaps import require_same_shape
from ecpn_jax.metrics.thinning import thin

THRESHOLDS = np.arange(1, 100) / 100
LARGEST_TOLERANCE_PX = 50
_THINNED_AT_ONCE_PX = 8_000_000  # thick edges take many small passes, which several thresholds can share


def outlines(labels: np.ndarray) -> np.ndarray:
    """(H, W) bool lines, 1 px wide, where a label differs from the one to its right or below. -1 has none."""
    lines = np.zeros(labels.shape, bool)
    for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        lines[here] |= (labels[here] != labels[there]) & (labels[here] >= 0) & (labels[there] >= 0)
    return thin(lines)  # else the corners of stairs would be true pixels that no thinned map can find


def outline_band(labels: np.ndarray) -> np.ndarray:
    """(H, W) bool: the pixels on both sides of each outline, a band 2 to 3 px wide. -1 has none."""
    return find_boundaries(labels, connectivity=2) & (ndimage.minimum_filter(labels, 3) >= 0)


def pixelwise_counts(
    truth: np.ndarray,
    edges: np.ndarray,
    *,
    known: np.ndarray | None = None,
    thresholds: np.ndarray = THRESHOLDS,
) -> np.ndarray:
    """(T, 4) counts of an (H, W) uint8 edge map against a bool truth, with no thinning and no tolerance."""
    _check(truth, edges)
    truth, edges = (truth, edges) if known is None else (truth[known], edges[known])
    hits, found = (
        np.bincount(values.ravel(), minlength=256)[::-1].cumsum()[::-1][_levels(thresholds)]
        for values in (edges[truth], edges)
    )
    return np.stack([hits, found, hits, np.full_like(hits, truth.sum())], axis=1)


def matched_counts(
    truth: np.ndarray | Sequence[np.ndarray],
    edges: np.ndarray,
    *,
    tolerance_px: float = 2.0,
    known: np.ndarray | None = None,
    thresholds: np.ndarray = THRESHOLDS,
) -> np.ndarray:
    """(T, 4) counts of an (H, W) uint8 edge map, thinned at each threshold and matched one to one.

    `truth` is a bool map of thin lines, or a list of them by several people. Then a found pixel is right if
    it matches any, and recall counts them all.
    """
    check_tolerance(tolerance_px)
    truths = [truth] if isinstance(truth, np.ndarray) else truth
    for lines in truths:
        _check(lines, edges)
    known = np.ones(edges.shape, bool) if known is None else known
    matchers = [Matcher(lines & known, tolerance_px) for lines in truths]
    true_count = sum(matcher.true_count for matcher in matchers)

    def count(found: np.ndarray) -> tuple[int, int, int, int]:
        if len(matchers) == 1:
            right = recalled = matchers[0].count(found)
        else:
            matched = np.stack([matcher.matched(found) for matcher in matchers])
            right, recalled = matched.any(axis=0).sum(), matched.sum()
        return right, int(np.count_nonzero(found)), recalled, true_count

    # Thresholds that no grey value separates give the same map.
    present = np.append(np.flatnonzero(np.bincount(edges.ravel())), 256)
    levels, repeats = np.unique(present[present.searchsorted(_levels(thresholds))], return_inverse=True)
    at_once = max(_THINNED_AT_ONCE_PX // max(edges.size, 1), 1)
    batches = np.split(levels, range(at_once, len(levels), at_once))
    thinned = (thin(np.array([edges >= level for level in batch.tolist()])) for batch in batches)
    return np.array([count(found & known) for batch in thinned for found in batch])[repeats]


def check_tolerance(tolerance_px: float) -> None:
    require(
        0 <= tolerance_px <= LARGEST_TOLERANCE_PX,
        f"the tolerance must be 0 to {LARGEST_TOLERANCE_PX} px, not {tolerance_px:g}",
    )


def precision_recall(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall of (..., 4) counts; 0 where there is nothing to divide by."""
    return counts[..., 0] / counts[..., 1].clip(1), counts[..., 2] / counts[..., 3].clip(1)


def score_matched(counts: np.ndarray, *, thresholds: np.ndarray = THRESHOLDS) -> dict[str, float]:
    """Berkeley's scores of (N, T, 4) counts.

    `ods` is the best F of the pooled counts, interpolated between thresholds, and is reached at `threshold`.
    `ois` pools each image's counts at its own best threshold. `ap` is the area under the pooled curve.
    """
    precision, recall = precision_recall(counts.sum(axis=0))
    between = np.linspace(thresholds[0], thresholds[-1], 99 * (len(thresholds) - 1) + 1)
    fine_f = _f(np.interp(between, thresholds, precision), np.interp(between, thresholds, recall))
    reached = counts[..., 1].sum(axis=0) > 0  # precision is undefined where nothing is found
    reached[: recall.argmax()] = False  # at low thresholds wide edges merge, and the curve doubles back
    recalls, first = np.unique(recall[reached], return_index=True)
    area = 0.0
    if len(recalls) > 1:
        curve = np.interp(np.linspace(0, 1, 101), recalls, precision[reached][first], left=0, right=0)
        area = curve.sum() / 100
    return {
        "ods": float(fine_f.max()),
        "ois": _ois(counts),
        "ap": min(float(area), 1.0),
        "threshold": float(between[fine_f.argmax()]),
    }


def score_pixelwise(
    counts: np.ndarray, pixels: int, *, thresholds: np.ndarray = THRESHOLDS
) -> dict[str, float]:
    """The ECPN paper's scores of (N, T, 4) counts over `pixels` scored pixels in all.

    `precision`, `recall`, `f`, `accuracy`, `iou` (of the edge class) and `mean_iou` (over images) are taken
    at the threshold nearest 0.5. `ods` is the best pooled F, reached at `threshold`. `ois` pools each image's
    counts at its own best threshold.
    """
    pooled = counts.sum(axis=0)
    precision, recall = precision_recall(pooled)
    f = _f(precision, recall)
    half = np.abs(thresholds - 0.5).argmin()
    hits, found, _, true = counts[:, half].T
    union = found + true - hits
    scores = {
        "precision": precision[half],
        "recall": recall[half],
        "f": f[half],
        "accuracy": 1 - (union - hits).sum() / max(pixels, 1),
        "iou": hits.sum() / max(union.sum(), 1),
        "mean_iou": (hits / union.clip(1)).sum() / max((union > 0).sum(), 1),
        "ods": f.max(),
        "ois": _ois(counts),
        "threshold": thresholds[f.argmax()],
    }
    return {name: float(value) for name, value in scores.items()}


def _ois(counts: np.ndarray) -> float:
    # An image with no true edge has F = 0 throughout; its best threshold is the one that finds least.
    best = np.where(counts[..., 3] > 0, _f(*precision_recall(counts)), -counts[..., 1]).argmax(axis=1)
    return float(_f(*precision_recall(counts[np.arange(len(counts)), best].sum(axis=0))))


def _f(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def _levels(thresholds: np.ndarray) -> np.ndarray:
    """The lowest uint8 value that reaches each threshold in (0, 1)."""
    return np.ceil(255 * thresholds - 1e-9).astype(int)


def _check(truth: np.ndarray, edges: np.ndarray) -> None:
    require_same_shape(truth, edges)
    require(truth.dtype == bool, f"true edges must be bool, not {truth.dtype}")
    require(edges.dtype == np.uint8, f"edge strength must be uint8, not {edges.dtype}")
