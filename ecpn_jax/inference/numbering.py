"""New numbers for the labels of an image, in place."""

import numpy as np

from ecpn_jax.inference.stretches import stretches


def in_sequence(kept: np.ndarray) -> np.ndarray:
    """New numbers by label: 1..N for those kept, and 0 for the rest."""
    return np.pad(kept[1:].cumsum() * kept[1:], (1, 0))


def renumber(labels: np.ndarray, numbers: np.ndarray) -> None:
    for rows, label, _, length in stretches(labels):
        labels[rows] = numbers[label].astype(np.int32).repeat(length).reshape(-1, labels.shape[1])
