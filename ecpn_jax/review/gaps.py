"""Places where a grain may have been missed."""

from typing import NamedTuple

import numpy as np


class Gaps(NamedTuple):
    """N places, as (N,) arrays. A click on the pixel `x`, `y` proposes a grain of about that size."""

    x: np.ndarray
    y: np.ndarray
    area_px: np.ndarray
    b_axis_px: np.ndarray
    chance: np.ndarray


def find_gaps(edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None) -> Gaps:
    return Gaps(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0))
