"""labelme's shapes, of which each file holds one image's."""

import base64
import re
from collections import defaultdict
from typing import Any

import imagecodecs
import numpy as np

from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.class_words import are_running_numbers, classes_among
from ecpn_jax.io.outlines.polygons import Drawing, Pieces, ring_round_runs
from ecpn_jax.truth import UNLABELLED

_IGNORED, _BACKGROUND = "__ignore__", "_background_"
_NUMBERED = re.compile(r"(.+)[_-](\d+)")
_CIRCLE = np.exp(2j * np.pi * np.arange(180) / 180).view(float).reshape(-1, 2)


def drawing_of(document: dict[str, Any]) -> Drawing:
    """Shapes that share a label and a group are pieces of one grain. Lines and points are none."""
    grains = defaultdict[tuple[str, object], Pieces](list)
    for index, shape in enumerate(document["shapes"]):
        if shape["label"] != _BACKGROUND and (ring := _ring(shape)) is not None:
            group = shape.get("group_id")
            grains[shape["label"], (index,) if group is None else group].append([ring])
    grid = Grid.from_header({"width": document["imageWidth"], "height": document["imageHeight"]})
    words = _without_running_numbers(["" if word == _IGNORED else str(word) for word, _ in grains])
    named = [(UNLABELLED if word == _IGNORED else None, own) for (word, _), own in grains.items()]
    return Drawing(list(named), grid, classes=classes_among(words))


def _without_running_numbers(words: list[str]) -> list[str]:
    """quartz_1, quartz_2 and so on are grains of one class, unless the numbers repeat."""
    matches, numbers = list(map(_NUMBERED.fullmatch, words)), defaultdict(list)
    for match in filter(None, matches):
        numbers[match[1]].append(match[2])
    counted = {stem for stem in numbers if are_running_numbers(numbers[stem])}
    return [m[1] if m and m[1] in counted else word for word, m in zip(words, matches, strict=True)]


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
