"""What a search for a scale bar or a ruler gives."""

from typing import NamedTuple

import numpy as np


class Sighting(NamedTuple):
    """Points are (x, y), with the frame's top left corner at (0, 0).

    Attributes:
      start, end: of the stretch that was measured.
      length_mm: its true length.
      outlines: (N, 2) polygons round all of the thing, which is no sample.
      is_label_read: False for a bar whose label, if it has one, did not confirm that length.
    """

    start: tuple[float, float]
    end: tuple[float, float]
    length_mm: float
    outlines: tuple[np.ndarray, ...]
    is_label_read: bool = True
