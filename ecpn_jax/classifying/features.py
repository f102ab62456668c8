"""What each grain looks like, as blocks of numbers."""

import numpy as np
from scipy import ndimage

from ecpn_jax.classifying.learning import Features
from ecpn_jax.extinction import max_image
from ecpn_jax.stack import Stack


def features_version() -> str:
    """It changes whenever the name of any block does."""
    return "0"


def grain_features(
    stack: Stack, labels: np.ndarray, only: np.ndarray | None = None, *, pixel_size_mm: float | None = None
) -> Features:
    """A row for each grain in order of label, or for each of the sorted labels `only`."""
    boxes = ndimage.find_objects(labels)
    chosen = [n + 1 for n, box in enumerate(boxes) if box] if only is None else only
    features = {}
    for light, frames in (
        ("plane", () if stack.plane is None else (stack.plane,)),
        ("crossed", stack.crossed),
    ):
        if frames:
            rows = np.zeros((len(chosen), 6), np.float32)
            for row, label in zip(rows, chosen, strict=True):
                box = boxes[label - 1]
                pixels = max_image([frame[box] for frame in frames])[labels[box] == label] / 255
                row[:] = *pixels.mean(axis=0), *pixels.std(axis=0)
            features[f"{light}-colour-0"] = rows
    return features
