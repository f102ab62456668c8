"""The table of shared pixels from which region scores are computed."""

from typing import NamedTuple

import numpy as np
from skimage.segmentation import relabel_sequential

from ecpn_jax.errors import EcpnError


class Overlaps(NamedTuple):
    """Each pair of a true and a found label that share pixels, and how many."""

    true: np.ndarray
    found: np.ndarray
    pixels: np.ndarray


def require_same_shape(truth: np.ndarray, result: np.ndarray) -> None:
    if truth.shape != result.shape or truth.ndim != 2:
        raise EcpnError(f"the truth has shape {truth.shape} but the result has shape {result.shape}")


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Positive labels as 1..N, and all others as 0."""
    return relabel_sequential(np.maximum(labels, 0).astype(np.int64))[0]


def overlaps(truth: np.ndarray, labels: np.ndarray) -> Overlaps:
    """The overlaps of two equally shaped arrays of small non-negative labels."""
    width = int(labels.max(initial=0)) + 1
    pairs, pixels = np.unique(truth.astype(np.int64) * width + labels, return_counts=True)
    return Overlaps(pairs // width, pairs % width, pixels)
