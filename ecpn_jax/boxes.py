"""Rectangles of pixels, as the rows and columns that index an image."""

from collections.abc import Iterable

import numpy as np

Box = tuple[slice, slice]


def box_of(top: float, left: float, bottom: float, right: float) -> Box:
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def limits_of(box: Box) -> tuple[int, int, int, int]:
    """Top, left, bottom and right. The last two lie outside it."""
    return box[0].start, box[1].start, box[0].stop, box[1].stop


def whole_box(shape: tuple[int, ...]) -> Box:
    return box_of(0, 0, *shape[:2])


def widened(box: Box, margin_px: float, shape: tuple[int, ...]) -> Box:
    """As far as an image of this shape allows."""
    limits = np.add(limits_of(box), np.ceil(margin_px) * np.array([-1, -1, 1, 1]))
    return box_of(*limits.clip(0, 2 * shape[:2]))


def box_round_points(points: np.ndarray, shape: tuple[int, ...]) -> Box:
    """Of (N, 2) x and y, within the image. It is empty if they all lie beyond one side."""
    (left, top), (right, bottom) = np.floor(points.min(axis=0)), np.floor(points.max(axis=0)) + 1
    return widened(box_of(top, left, bottom, right), 0, shape)


def box_round_pixels(pixels: np.ndarray, within: Box) -> Box:
    """Of those that are True in the window `within`. There must be some."""
    rows, columns = (np.flatnonzero(pixels.any(axis=1 - axis)) + within[axis].start for axis in (0, 1))
    return box_of(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)


def box_round_boxes(boxes: Iterable[Box]) -> Box:
    limits = np.array(list(map(limits_of, boxes)))
    return box_of(*limits[:, :2].min(axis=0), *limits[:, 2:].max(axis=0))


def shared_box(boxes: Iterable[Box]) -> Box:
    """It is empty if they share no pixel."""
    limits = np.array(list(map(limits_of, boxes)))
    return box_of(*limits[:, :2].max(axis=0), *limits[:, 2:].min(axis=0))


def relative(box: Box, outer: Box) -> Box:
    """Where it lies in the window `outer`."""
    return box_of(*np.subtract(limits_of(box), 2 * limits_of(outer)[:2]))


def do_overlap(one: Box, other: Box) -> bool:
    return all(a.start < b.stop and b.start < a.stop for a, b in zip(one, other, strict=True))
