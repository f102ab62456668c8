"""What a label file says about a sample's grains."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # the command line reads the kinds without NumPy
    import numpy as np

ImageKind = Literal[
    "instances",
    "wrapped",
    "classes",
    "soft",
    "outlined",
    "instances-on-white",
    "classes-on-white",
    "soft-on-white",
    "outlined-on-white",
    "edges",
    "rings",
]
LabelKind = Literal[ImageKind, "strengths", "polygons"]
"""What a file holds.

instances: one value for each grain.
wrapped: the same, but the numbers ran out and began again, so that far-apart grains share one.
classes: each connected region of one value is a grain, as in a black and white image.
soft: black and white with grey fringes, which are cut at half.
outlined: a value for the background, one for grains and one for their outlines.
...-on-white: the same four, with a background that is white, or anything else but 0.
edges: drawn lines, with a grain in each region between them.
rings: lines drawn round loose grains, with background between them.
strengths: a soft edge map or a photo, which has no grains to read.
polygons: GeoJSON or ImageJ ROIs.
"""

StatedKind = Literal["auto", "grains", ImageKind]
"""What a user may say of a file. "grains" only rules out edges and rings."""

UNLABELLED = -1


class Truth(NamedTuple):
    """A sample's true grains.

    Attributes:
      labels: (H, W) int32, 0 for no grain and -1 where unlabelled.
      edges: (H, W) bool, the lines of an edge map, if it is one.
      kind: what the file was read as; None if they are not from a label file.
      classes: by label, the class that the file gives to a grain.
    """

    labels: "np.ndarray"
    edges: "np.ndarray | None" = None
    kind: LabelKind | None = None
    classes: Mapping[int, str] = {}
