"""What a label file says about a sample's grains."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # the command line reads the kinds without NumPy
    import numpy as np

LabelKind = Literal["instances", "classes", "soft", "outlined", "edges", "strengths", "polygons"]
"""What a file holds.

instances: one value for each grain.
classes: each connected region of one value is a grain, as in a black and white image.
soft: black and white with grey fringes, which are cut at half.
outlined: 0 background, 1 grain, 2 outline.
edges: drawn lines, with a grain in each region between them.
strengths: a soft edge map or a photo, which has no grains to read.
polygons: GeoJSON or ImageJ ROIs.
"""

StatedKind = Literal["auto", "grains", "instances", "classes", "soft", "outlined", "edges"]
"""What a user may say of a file. "grains" only rules out edges."""

UNLABELLED = -1


class Truth(NamedTuple):
    """A sample's true grains.

    Attributes:
      labels: (H, W) int32, 0 for no grain and -1 where unlabelled.
      edges: (H, W) bool, the lines of an edge map, if it is one.
      kind: what the file was read as; None if they are not from a label file.
    """

    labels: "np.ndarray"
    edges: "np.ndarray | None" = None
    kind: LabelKind | None = None
