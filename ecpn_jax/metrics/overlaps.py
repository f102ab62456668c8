"""The table of shared pixels from which region scores are computed."""

from typing import NamedTuple

import numpy as np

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
    flat = np.maximum(labels.ravel(), 0)
    starts = _run_starts(flat)
    numbers = np.searchsorted(np.union1d(flat[starts], [0]), flat[starts])
    return numbers.repeat(np.diff(starts, append=flat.size)).reshape(labels.shape)


def overlaps(truth: np.ndarray, labels: np.ndarray) -> Overlaps:
    """The overlaps of two equally shaped arrays of small non-negative labels."""
    width = int(labels.max(initial=0)) + 1
    codes = (truth.astype(np.int64) * width + labels).ravel()
    starts = _run_starts(codes)
    pairs, pair = np.unique(codes[starts], return_inverse=True)
    return Overlaps(pairs // width, pairs % width, np.bincount(pair, np.diff(starts, append=codes.size)))


def best_ious(truth: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By true label and by found label, the IoU with the grain on the other side that fits it best."""
    true, found, pixels = overlaps(truth, labels)
    true_area, area = np.bincount(true, pixels), np.bincount(found, pixels)
    iou = pixels / (true_area[true] + area[found] - pixels) * (true > 0) * (found > 0)
    of_true, of_found = np.zeros(len(true_area)), np.zeros(len(area))
    np.maximum.at(of_true, true, iou)
    np.maximum.at(of_found, found, iou)
    return of_true, of_found


def _run_starts(flat: np.ndarray) -> np.ndarray:
    """Labels come in long runs, which are much quicker to sort than pixels."""
    return np.flatnonzero(np.append(flat.size > 0, flat[1:] != flat[:-1]))
