"""COCO's instance annotations, where one file holds the grains of many images."""

from collections import defaultdict
from typing import Any

import numpy as np

from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.class_words import classes_among
from ecpn_jax.io.outlines.polygons import Drawing, Pieces, ring_round_runs
from ecpn_jax.truth import UNLABELLED

Entry = tuple[dict[str, Any], list[dict[str, Any]]]
"""An image and its annotations, each with its `class`."""


def entries_of(document: dict[str, Any]) -> dict[str, Entry]:
    """By each image's file name."""
    by_image, classes = defaultdict(list), _classes_in(document)
    for index, annotation in enumerate(document["annotations"]):
        by_image[annotation["image_id"]].append(annotation | {"class": classes.get(index)})
    entries = {str(image["file_name"]): (image, by_image[image["id"]]) for image in document["images"]}
    if len(entries) < len(document["images"]):
        raise ValueError("it lists two images of one name")
    return entries


def drawing_of(entry: Entry) -> Drawing:
    """A crowd, which COCO does not part into objects, is unlabelled."""
    image, annotations = entry
    grid = Grid.from_header({side: image[side] for side in ("width", "height")})
    grains, classes = list[tuple[object, Pieces]](), {}
    for annotation in annotations:
        if not (outline := annotation.get("segmentation")):
            raise ValueError(f"annotation {annotation.get('id')} is only a box, with no outline")
        if isinstance(outline, dict):
            rings = _rings_of_runs(outline, grid.shape)
        else:
            rings = [np.reshape(np.array(points, float), (-1, 2)) for points in outline if points]
        if rings:
            grains.append((UNLABELLED if annotation.get("iscrowd") else None, [[ring] for ring in rings]))
            if annotation["class"]:
                classes[len(grains) - 1] = annotation["class"]
    return Drawing(grains, grid, classes=classes)


def _classes_in(document: dict[str, Any]) -> dict[int, str]:
    """By the index of an annotation. Judged over the whole file, so that all its images agree."""
    listed = [each for each in document.get("categories") or () if isinstance(each, dict)]
    names = {str(each.get("id")): str(each.get("name") or "") for each in listed}
    return classes_among([names.get(str(each.get("category_id")), "") for each in document["annotations"]])


def _rings_of_runs(outline: dict[str, Any], shape: tuple[int, int]) -> list[np.ndarray]:
    """Lengths run down the columns, off and on by turns. pycocotools would paint a whole image for each."""
    height, counts = shape[0], outline["counts"]
    ends = np.cumsum(_unpacked(counts) if isinstance(counts, str) else counts, dtype=int)
    if tuple(outline["size"]) != shape or (np.diff(ends) < 0).any() or ends[-1] > height * shape[1]:
        raise ValueError("a run-length mask does not fit its image")
    starts, stops = ends[: len(ends) // 2 * 2].reshape(-1, 2).T
    starts, stops = starts[stops > starts], stops[stops > starts]
    spans = (stops - 1) // height - starts // height + 1
    run = np.repeat(np.arange(len(starts)), spans)
    columns = starts[run] // height + np.arange(len(run)) - (np.cumsum(spans) - spans)[run]
    rows = ((each[run] - columns * height).clip(0, height) for each in (starts, stops))
    return [ring_round_runs(columns, *rows)] if len(run) else []


def _unpacked(text: str) -> list[int]:
    """Five bits to a character, then one that says more follow. Later lengths are stored as differences."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - ord("0") for character in text):
        value, shift = value | (code & 0x1F) << shift, shift + 5
        if not code & 0x20:
            signed = value - (1 << shift) if code & 0x10 else value
            counts.append(signed + counts[-2] if len(counts) > 2 else signed)
            value = shift = 0
    return counts
