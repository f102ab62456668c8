"""A quick search for what may be text: blots of pure ink with sharp edges, in a row.

It works on runs of pixels, so that beyond a few passes its time follows the amount of ink.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.markings.inks import excess, ink_planes

_SHARP_STEP = 50
_LOWEST_PX, _TALLEST_PX = 5, 200
_MOST_RUNS = 25_000
# By quarter turns: which of top, left, bottom and right are a blot's foot, its two sides and its head.
_SIDES = {0: (2, 1, 3, 0), 1: (1, 0, 2, 3), 3: (3, 0, 2, 1)}


class Row(NamedTuple):
    """Attributes:
    turns: the quarter turns of `np.rot90` after which the blots stand on one line.
    colour: that of their purest pixels.
    promise: greater for what is more like text.
    """

    box: Box
    turns: int
    colour: np.ndarray
    promise: float


def rows_of_blots(picture: np.ndarray, fewest: int, most: int) -> list[Row]:
    """The `most` promising rows of at least `fewest` blots, best first."""
    return rows_in_planes(picture, ink_planes(picture), fewest, most, tuple(_SIDES))


def rows_in_planes(
    picture: np.ndarray,
    planes: Iterable[tuple[np.ndarray, tuple[int, ...]]],
    fewest: int,
    most: int,
    ways: tuple[int, ...],
) -> list[Row]:
    """The same for planes like those of `ink_planes`, and only these quarter turns."""
    found = []
    for plane, levels in planes:
        for level in levels:
            limits, weights = _blots(plane, level)
            for turns in ways if len(limits) >= fewest else ():
                rows = _rows(limits, weights, turns, fewest, most)
                found += [(promise, box, turns, plane) for promise, box in rows]
    found.sort(key=lambda row: -row[0])
    return [
        Row(box, turns, _purest(picture[box], plane[box]), promise)
        for promise, box, turns, plane in found[:most]
    ]


def _purest(pixels: np.ndarray, plane: np.ndarray) -> np.ndarray:
    count = max(3, plane.size // 24)
    chosen = np.argpartition(plane, -count, axis=None)[-count:]
    return pixels[np.unravel_index(chosen, plane.shape)].mean(axis=0)


def _blots(plane: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
    """(N, 4) limits of the blots of a glyph's size, and how much each is like one."""
    width, values = plane.shape[1], plane.ravel()
    inked = plane >= level
    inked[:, :2] = inked[:, -2:] = False
    inked = inked.ravel()
    changes = np.flatnonzero(inked[1:] != inked[:-1]) + 1
    starts, stops = changes[::2], changes[1::2]
    peaks = values[(starts + stops) // 2]
    steps = excess(peaks, np.minimum(values[starts - 2], values[stops + 1]))
    kept = np.flatnonzero(steps >= _SHARP_STEP)
    if len(kept) > _MOST_RUNS:
        merit = steps[kept] + peaks[kept].astype(np.int16)
        kept = kept[merit >= np.partition(merit, -_MOST_RUNS)[-_MOST_RUNS]][-4 * _MOST_RUNS :]
    if not len(kept):
        return np.zeros((0, 4), int), np.zeros(0)
    starts, stops, peaks = starts[kept], stops[kept], peaks[kept]
    blot = _groups(len(starts), *_touching(starts, stops, width))
    rows, lefts = np.divmod(starts, width)
    limits = _limits_by_group(blot, (rows, lefts, rows + 1, lefts + stops - starts))
    heights, widths = (limits[:, 2:] - limits[:, :2]).T
    counts = np.bincount(blot)
    fill = np.bincount(blot, stops - starts) / (heights * widths)
    purity = (np.bincount(blot, peaks) / counts / 255) * (np.bincount(blot, steps[kept]) / counts / 255)
    forks = np.minimum(counts / heights, 1.6) - 0.8
    longer, shorter = np.maximum(heights, widths), np.minimum(heights, widths)
    fits = (longer > _LOWEST_PX) & (shorter <= _TALLEST_PX) & (fill > 0.12)
    return limits[fits], (purity * forks * np.minimum(longer / 12, 1))[fits]


def _touching(starts: np.ndarray, stops: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of runs, of which the second lies in the row above the first."""
    first, last = np.searchsorted(stops, starts - width), np.searchsorted(starts, stops - width, "right")
    counts = last - first
    lower = np.repeat(np.arange(len(starts)), counts)
    return lower, np.arange(len(lower)) + (last - np.cumsum(counts))[lower]


def _groups(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Numbers the groups that these pairs link, from 0."""
    root = np.arange(count)
    while len(one):
        root[np.maximum(one, other)] = np.minimum(one, other)
        while not np.array_equal(root, higher := root[root]):
            root = higher
        apart = root[one] != root[other]
        one, other = root[one[apart]], root[other[apart]]
    return (np.cumsum(root == np.arange(count)) - 1)[root]


def _limits_by_group(group: np.ndarray, limits: tuple[np.ndarray, ...]) -> np.ndarray:
    joint = np.empty((4, group.max(initial=-1) + 1), int)
    for side, values in enumerate(limits):
        joint[side, group] = values
        (np.minimum if side < 2 else np.maximum).at(joint[side], group, values)
    return joint.T


def _rows(
    limits: np.ndarray, weights: np.ndarray, turns: int, fewest: int, most: int
) -> list[tuple[float, Box]]:
    """Each blot is linked to the next of like height on its baseline."""
    base, start, stop, head = limits.T[list(_SIDES[turns])]
    height, span = np.abs(base - head), int(stop.max()) + 1
    order = np.argsort(base * span + start)
    order = order[height[order] >= _LOWEST_PX]
    if len(order) < fewest:
        return []
    limits, weights = limits[order], weights[order]
    base, start, stop, height = base[order], start[order], stop[order], height[order]
    places = np.searchsorted(base * span + start, (base + np.arange(-2, 3)[:, None]) * span + stop - 1)
    after = np.minimum(places, len(order) - 1)
    taller, lower = np.maximum(height, height[after]), np.minimum(height, height[after])
    gaps = start[after] - stop
    level = np.abs(base[after] - base) <= 1 + taller / 30
    linked = level & (gaps >= -1) & (gaps <= 1.5 * taller) & (taller <= 1.6 * lower)
    row = _groups(len(limits), np.nonzero(linked)[1], after[linked])
    promise = np.bincount(row, weights) * (np.bincount(row) >= fewest) * (0.7 if turns else 1)
    joint = _limits_by_group(row, tuple(limits.T))
    return [
        (promise[n], box_of(*joint[n])) for n in np.argsort(-promise)[:most] if promise[n] > 0.04 * fewest
    ]
