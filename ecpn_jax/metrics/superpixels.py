"""Scores of an oversegmentation, as in Stutz, Hermans & Leibe's superpixel benchmark (2018)."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.metrics.overlaps import overlaps, renumbered, require_same_shape

_SCORES = ("boundary_recall", "undersegmentation", "asa")
_WINDOW_OVER_DIAGONAL = 0.0025


def score_superpixels(truth: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Compare (H, W) label images. Label 0 is a region like any other; pixels whose truth is -1 are left out.

    Returns, as NaN where there is nothing to score:
      boundary_recall: the share of true boundary pixels with a found one in a square window whose radius is
        0.25% of the image's diagonal.
      undersegmentation: Neubert and Protzel's error, the sum of min(n_ij, |S_j| - n_ij) over the pixel count.
      asa: achievable segmentation accuracy, if each superpixel took its commonest true label.
    """
    require_same_shape(truth, labels)
    known = truth >= 0
    if not known.any():
        return dict.fromkeys(_SCORES, np.nan)
    _, found, shared = overlaps(renumbered(truth)[known], renumbered(labels)[known])
    sizes = np.bincount(found, shared)
    largest_share = np.zeros(len(sizes))
    np.maximum.at(largest_share, found, shared)

    radius_px = round(_WINDOW_OVER_DIAGONAL * float(np.hypot(*truth.shape)))
    near_found = ndimage.maximum_filter(find_boundaries(labels), 2 * radius_px + 1)
    boundary = find_boundaries(truth) & ndimage.binary_erosion(known, border_value=1)
    return {
        "boundary_recall": float(near_found[boundary].mean()) if boundary.any() else np.nan,
        "undersegmentation": float(np.minimum(shared, sizes[found] - shared).sum() / known.sum()),
        "asa": float(largest_share.sum() / known.sum()),
    }
