"""Scores of grains as whole objects."""

import numpy as np

from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.ellipses import areas_and_b_axes
from ecpn_jax.grains.percentiles import weighted_percentiles
from ecpn_jax.metrics.overlaps import overlaps, renumbered, require_same_shape

_CUTOFF_PX = Conventions().cutoff_px
_AP_IOUS = {"ap50": 0.5, "ap75": 0.75, "ap90": 0.9}
_SCORES = ("f1", "precision", "recall", "pq", *_AP_IOUS, "covering", "d50_error")


def score_instances(truth: np.ndarray, labels: np.ndarray, *, partial: bool = False) -> dict[str, float]:
    """Compare (H, W) label images, in which 0 is no grain. Grains cut by the frame count as they are.

    Pixels whose truth is -1 are left out, and so is a prediction that lies mostly on them. With `partial`,
    for truth that leaves real grains at 0, a prediction lying mostly on 0 is not held against the result.

    Grains under the default cut-off count on neither side, except in `covering` and where a small
    prediction matches a counted grain. The scores are all NaN if no true grain counts:
      f1, precision, recall: of grains matched one to one at IoU > 0.5.
      pq: panoptic quality, the summed IoU of the matches over TP + FP / 2 + FN / 2.
      ap50, ap75, ap90: TP / (TP + FP + FN) above that IoU, as in Cellpose. This is not COCO's AP.
      covering: each true grain's best IoU, averaged by area.
      d50_error: the relative error of the area-weighted median b-axis.
    """
    require_same_shape(truth, labels)
    known, truth, labels = truth >= 0, renumbered(truth), renumbered(labels)
    if not known.all():
        mostly_known = 2 * np.bincount(labels.ravel(), known.ravel()) > np.bincount(labels.ravel())
        labels = renumbered(labels * (known & mostly_known[labels]))
    (true_area, true_b_axis), (area, b_axis) = areas_and_b_axes(truth), areas_and_b_axes(labels)
    counted = true_b_axis >= _CUTOFF_PX
    if not counted.any():
        return dict.fromkeys(_SCORES, np.nan)

    both = (truth > 0) & (labels > 0)
    true, found, shared = overlaps(truth[both] - 1, labels[both] - 1)
    iou = shared / (true_area[true] + area[found] - shared)
    judged = np.bincount(found, shared, len(area)) > area / 2 if partial else np.ones(len(area), bool)
    extra = judged & (b_axis >= _CUTOFF_PX)
    extra[found[(iou > 0.5) & ~counted[true]]] = False

    def tally(least_iou: float) -> tuple[int, int, int]:
        hit = (iou > least_iou) & counted[true]
        return hit.sum(), extra.sum() - extra[found[hit]].sum(), counted.sum() - hit.sum()

    hits, false, missed = tally(0.5)
    best_iou = np.zeros(len(true_area))
    np.maximum.at(best_iou, true, iou)
    scores = {
        "f1": hits / (hits + (false + missed) / 2),
        "precision": hits / max(hits + false, 1),
        "recall": hits / (hits + missed),
        "pq": iou[(iou > 0.5) & counted[true]].sum() / (hits + (false + missed) / 2),
        **{name: tally(least)[0] / sum(tally(least)) for name, least in _AP_IOUS.items()},
        "covering": np.average(best_iou, weights=true_area),
        "d50_error": abs(_d50(area[judged], b_axis[judged]) / _d50(true_area, true_b_axis) - 1),
    }
    return {name: float(value) for name, value in scores.items()}


def counted_grains(labels: np.ndarray) -> np.ndarray:
    """(N,) whether each of the labels 1..N is wide enough to count."""
    return areas_and_b_axes(labels)[1] >= _CUTOFF_PX


def _d50(area: np.ndarray, b_axis: np.ndarray) -> float:
    """By area; 0 if no grain counts."""
    return float(np.nan_to_num(weighted_percentiles(b_axis, area * (b_axis >= _CUTOFF_PX), 50)))
