"""labelme's shapes, of which each file holds one image's."""

import base64
from collections import defaultdict
from typing import Any

import imagecodecs
import numpy as np

from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.polygons import Drawing, Pieces, ring_round_runs
from ecpn_jax.truth import UNLABELLED

_IGNORED, _BACKGROUND = "__ignore__", "_background_"
_CIRCLE = np.exp(2j * np.pi * np.arange(180) / 180).view(float).reshape(-1, 2)


def drawing_of(document: dict[str, Any]) -> Drawing:
    """Shapes that share a label and a group are pieces of one grain. Lines and points are none."""
    grains = defaultdict[tuple[str, object], Pieces](list)
    for index, shape in enumerate(document["shapes"]):
        if shape["label"] != _BACKGROUND and (ring := _ring(shape)) is not None:
            group = shape.get("group_id")
            grains[shape["label"], (index,) if group is None else group].append([ring])
    grid = Grid.from_header({"width": document["imageWidth"], "height": document["imageHeight"]})
    return Drawing([(UNLABELLED if key[0] == _IGNORED else None, own) for key, own in grains.items()], grid)


def _ring(shape: dict[str, Any]) -> np.ndarray | None:
    points = np.array(shape["points"], float).reshape(-1, 2)
    match shape.get("shape_type") or "polygon":
        case "rectangle" if len(points) == 2:
            return points[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
        case "polygon" | "rectangle" | "rotation" | "oriented_rectangle":
            return points if len(points) > 2 else None
        case "circle":
            return points[0] + np.linalg.norm(points[1] - points[0]) * _CIRCLE
        case "mask":
            painted = np.atleast_3d(imagecodecs.png_decode(base64.b64decode(shape["mask"])))[..., 0] > 0
            columns, rows = np.nonzero(np.diff(painted.T, prepend=False, append=False))
            corner = np.floor(points.min(axis=0))
            return corner + ring_round_runs(columns[::2], rows[::2], rows[1::2]) if len(rows) else None
        case "line" | "linestrip" | "point" | "points":
            return None
        case unknown:
            raise ValueError(f"shapes of the type '{unknown}' cannot be read")
