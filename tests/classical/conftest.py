import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def pebbles():
    """A noisy picture of 30 ellipses, each about 30 px across, on dark ground, and their labels."""
    rng = np.random.default_rng(0)
    y, x = np.indices((200, 240))
    labels = np.zeros(y.shape, np.int32)
    for label, (row, column) in enumerate(np.ndindex(5, 6), 1):
        centre, radii = 20 + 40 * np.array([row, column]) + rng.uniform(-1, 1, 2), rng.uniform(12, 18, 2)
        labels[np.hypot((y - centre[0]) / radii[0], (x - centre[1]) / radii[1]) < 1] = label
    colours = rng.uniform(120, 220, (31, 1)) + rng.uniform(-15, 15, (31, 3))
    colours[0] = 50
    image = ndimage.gaussian_filter(colours[labels], (0.7, 0.7, 0)) + rng.normal(0, 3, (*y.shape, 3))
    return image.astype(np.uint8), labels
