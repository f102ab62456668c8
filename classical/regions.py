"""From label images to connected regions, their means and their borders.

Most work is done on runs of equal labels along rows, which are far fewer than pixels.
"""

from collections.abc import Iterable

import numpy as np

from classical.checks import require_shape
from classical.graphs import Graph, absorb_small, follow, sum_by
from classical.tiles import neighbours


def connect(labels: np.ndarray, *, smallest_px: float = 0) -> np.ndarray:
    """Number the 4-connected pieces of (H, W) labels from 1, as int32. Label 0 stays 0.

    A piece under `smallest_px` pixels joins the neighbour with which it shares the longest border.
    """
    starts = _run_starts(labels)
    first_pixels, values, lengths = _runs(labels, starts)
    stacked = _stacked_runs(starts)
    same = values.take(stacked.first) == values.take(stacked.second)
    pieces = stacked.select(same).components()
    if smallest_px:
        sizes = sum_by(pieces, lengths)
        small = (sizes < smallest_px).take(pieces)
        borders = stacked.select(~same & (small.take(stacked.first) | small.take(stacked.second)))
        left = np.flatnonzero(small[:-1] | small[1:])
        left = left[first_pixels[left + 1] % labels.shape[1] > 0]  # not around the end of a row
        beside = (left, left + 1, np.ones(len(left)))
        first, second, weights = map(np.concatenate, zip(borders[:3], beside, strict=True))
        borders = Graph(first, second, weights, len(values))
        if not values.all():
            borders = borders.select((values[borders.first] != 0) & (values[borders.second] != 0))
        pieces = absorb_small(borders.contract(pieces), sizes, smallest_px)[pieces]
    labelled = np.zeros(pieces.max() + 1, bool)
    labelled[pieces] = values != 0
    numbers = np.cumsum(labelled, dtype=np.int32) * labelled
    return np.repeat(numbers[pieces], lengths).reshape(labels.shape)


def basins(relief: np.ndarray, *, mask: np.ndarray | None = None) -> np.ndarray:
    """Watershed superpixels: pixels of (H, W) `relief` that drain to the same low point, numbered from 1."""
    require_shape(("H", "W"), relief=relief)
    require_shape(relief.shape, mask=mask)
    padded = np.pad(relief if mask is None else np.where(mask, relief, np.inf), 1, constant_values=np.inf)
    at, lowest = neighbours(padded), np.inf
    step: np.ndarray = np.zeros((), np.int32)
    for dy, dx in ((1, 0), (0, 1), (0, 0), (0, -1), (-1, 0)):  # ties go to the earlier pixel, so flats drain
        step = np.where(at[dy, dx] <= lowest, np.int32(dy * relief.shape[1] + dx), step)
        lowest = np.minimum(at[dy, dx], lowest)
    inside = True if mask is None else mask.ravel()
    step = step.ravel() * inside
    target = follow(np.arange(relief.size, dtype=np.int32) + step)
    return (np.cumsum((step == 0) & inside, dtype=np.int32)[target] * inside).reshape(relief.shape)


def relabel(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """(H, W) int32 labels in which labels 1 to N have become (N,) `numbers`. Label 0 stays 0."""
    return np.pad(numbers.astype(np.int32), (1, 0))[labels]


def region_moments(labels: np.ndarray) -> np.ndarray:
    """For labels 1 to N, the sums over their pixels of 1, y, x, y^2, x^2 and xy. (6, N)."""
    first_pixels, values, lengths = _runs(labels, _run_starts(labels))
    y, x = np.divmod(first_pixels, labels.shape[1])
    x = x + (lengths - 1) / 2
    means = np.stack([np.ones(len(y)), y, x, y**2, x**2 + (lengths**2 - 1) / 12, x * y])
    return sum_by(values, means * lengths)[:, 1:]


def ellipse_fill(moments: np.ndarray) -> np.ndarray:
    """Each region's area over that of the ellipse with its (6, N) moments: 1 for an ellipse, else less."""
    y, x, yy, xx, xy = moments[1:] / moments[0]
    return moments[0] / (4 * np.pi * np.sqrt((yy - y**2 + 1 / 12) * (xx - x**2 + 1 / 12) - (xy - x * y) ** 2))


def region_means(labels: np.ndarray, planes: Iterable[np.ndarray]) -> np.ndarray:
    """For labels 1 to N, the mean of each of C (H, W) planes. (C, N)."""
    first_pixels, values, lengths = _runs(labels, _run_starts(labels))
    sums = [np.add.reduceat(plane.ravel(), first_pixels, dtype=np.float32) for plane in planes]
    return sum_by(values, np.stack(sums))[:, 1:] / sum_by(values, lengths)[1:]


def region_borders(labels: np.ndarray, strength: np.ndarray) -> Graph:
    """The graph of touching labels, in which label 1 is node 0, and label 0 takes no part.

    Its weights are (2, E): the border's length in pixel sides, and the sum along it of (H, W) `strength`,
    taking the larger of the two pixels at each side.
    """
    flat, width = labels.ravel(), labels.shape[1]
    starts = _run_starts(labels)
    starts[:, 0] = False
    right, upper = np.flatnonzero(starts), np.flatnonzero(flat[:-width] != flat[width:])
    here, there = np.concatenate([right - 1, upper]), np.concatenate([right, upper + width])
    weights = np.ones((2, len(here)), np.float32)
    np.maximum(strength.take(here), strength.take(there), out=weights[1])
    numbers = np.arange(flat.max() + 1)
    graph = Graph(flat[here], flat[there], weights, len(numbers)).contract(numbers)
    return graph.select(graph.first > 0).renumber(numbers - 1)


def _run_starts(labels: np.ndarray) -> np.ndarray:
    starts = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=starts[:, 1:])
    return starts


def _runs(labels: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first pixel, label and length of each run."""
    first_pixels = np.flatnonzero(starts)
    return first_pixels, labels.take(first_pixels), np.diff(first_pixels, append=labels.size)


def _stacked_runs(starts: np.ndarray) -> Graph:
    """The graph of runs that lie on one another, weighted by the length of their overlap."""
    above, below = starts[:-1].ravel(), starts[1:].ravel()
    overlaps = np.flatnonzero(above | below)  # each begins where either run does
    upper = np.cumsum(above[overlaps], dtype=np.int32) - 1
    lower = np.cumsum(below[overlaps], dtype=np.int32) + (np.count_nonzero(starts[0]) - 1)
    return Graph(upper, lower, np.diff(overlaps, append=above.size), int(np.count_nonzero(starts)))
