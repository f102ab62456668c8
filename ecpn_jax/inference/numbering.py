"""New numbers for the labels of an image, in place."""

import numpy as np

from ecpn_jax.strips import strips


def in_sequence(kept: np.ndarray) -> np.ndarray:
    """New numbers by label: 1..N for those kept, and 0 for the rest."""
    return np.pad(kept[1:].cumsum() * kept[1:], (1, 0))


def renumber(labels: np.ndarray, numbers: np.ndarray) -> None:
    for rows in strips(labels.shape):
        labels[rows] = numbers.astype(np.int32)[labels[rows]]
