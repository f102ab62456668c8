"""What is known about a sample's grains."""

from typing import Literal, NamedTuple

import numpy as np

LabelKind = Literal["auto", "grains", "edges"]
UNLABELLED = -1


class Truth(NamedTuple):
    """(H, W) int32 labels, 0 for no grain and -1 where unlabelled, and the lines of an edge map, if any."""

    labels: np.ndarray
    edges: np.ndarray | None = None
