import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.inference.maps import LEVELS_PER_LOGIT, ZERO_LEVEL


@pytest.fixture(scope="session")
def ideal_maps():
    """A function that gives the maps of a model that is sure of some labels."""

    def maps(labels):
        distance = ndimage.distance_transform_edt(~find_boundaries(labels))
        octaves = np.log2(np.sqrt(4 / np.pi * np.bincount(labels.ravel())[labels]) / 32)
        logits = [3 - 5 * distance, np.where(labels > 0, 4, -4), (labels > 0) * distance - 2, octaves]
        return (ZERO_LEVEL + LEVELS_PER_LOGIT * np.clip(logits, -8, 8)).astype("u1")

    return maps
