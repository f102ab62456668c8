"""Outlines that an editor saved, painted back into a label image."""

from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.class_words import classes_among, word_in
from ecpn_jax.truth import UNLABELLED

Pieces = list[list[np.ndarray]]
"""A grain's pieces. Each is an outer ring and then its holes, all (V, 2) x and y, and left open."""


class Drawing(NamedTuple):
    """What a file of outlines holds.

    Attributes:
      grains: each one's name and pieces, in the file's own coordinates.
      grid: what the file says of its image, if anything.
      crs: the coordinate system that it states, if any.
      centres_px: by the index of a grain, the `x_px` and `y_px` that it has kept from our table.
      classes: by the index of a grain, its class.
      named_points: by class, the (N, 2) points that give it to the grains beneath them.
    """

    grains: list[tuple[object, Pieces]]
    grid: Grid | None = None
    crs: str | None = None
    centres_px: Mapping[int, tuple[float, float]] = MappingProxyType({})
    classes: Mapping[int, str] = MappingProxyType({})
    named_points: Mapping[str, np.ndarray] = MappingProxyType({})


def drawing_of_features(
    features: Iterable[tuple[Mapping[str, Any], Pieces]],
    grid: Grid | None,
    crs: str | None,
    own_classes: Collection[str] = (),
) -> Drawing:
    """From the properties and pieces of a GIS's features. Those without pieces are no grains."""
    grains, centres_px, words = list[tuple[object, Pieces]](), {}, []
    for properties, pieces in (feature for feature in features if feature[1]):
        x, y = properties.get("x_px"), properties.get("y_px")
        if isinstance(x, float | int) and isinstance(y, float | int) and np.isfinite(x + y):
            centres_px[len(grains)] = x, y
        name = properties.get("label") or properties.get("name")
        grains.append((str(name).removesuffix(".0"), pieces))  # a column of numbers with gaps holds floats
        words.append(word_in(properties, own_classes))
    return Drawing(grains, grid, crs, centres_px, classes_among(words, own_classes))


def paint(grains: list[tuple[object, Pieces]], shape: tuple[int, int]) -> np.ndarray:
    """(H, W) int32. A pixel belongs to the smallest grain that covers its centre.

    A grain whose name is a number keeps that as its label, unless an earlier one has it.
    One that is named `UNLABELLED` is painted as such.
    """
    labels = np.zeros(shape, np.int32)
    areas = [sum(_area(piece[0]) for piece in pieces) for _, pieces in grains]
    numbers = distinct_labels([name for name, _ in grains])
    for index in np.argsort(areas, kind="stable")[::-1]:
        for piece in grains[index][1]:
            _fill(labels, piece, numbers[index])
    return labels


def ring_round_runs(columns: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """One ring that covers runs of pixels down columns. It goes round each in turn, and back the same way."""
    x = columns[:, np.newaxis] + np.array([0, 1, 1, 0, 0])
    boxes = np.stack([x, np.column_stack([starts, starts, stops, stops, starts])], axis=-1)
    return np.concatenate([boxes.reshape(-1, 2), boxes[-2:0:-1, 0]]).astype(float)


def _area(ring: np.ndarray) -> float:
    x, y = (ring - ring[0]).T
    return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def distinct_labels(names: list[object]) -> list[int]:
    """The label that `paint` gives to each grain."""
    wished = [int(text) if text.isdecimal() and len(text) < 10 else 0 for text in map(str, names)]
    fresh, taken, labels = max(wished, default=0), {0}, []
    for name, number in zip(names, wished, strict=True):
        if name == UNLABELLED:
            number = UNLABELLED
        elif number in taken:
            number = fresh = fresh + 1
        taken.add(number)
        labels.append(number)
    return labels


def _fill(labels: np.ndarray, rings: list[np.ndarray], label: int) -> None:
    """The even-odd rule: along a row of pixel centres, each edge that is crossed switches the paint."""
    start = np.concatenate(rings).astype(float)
    end = np.concatenate([part for ring in rings for part in (ring[1:], ring[:1])]).astype(float)
    rows_at = [np.ceil(y - 0.5).clip(0, labels.shape[0]).astype(int) for y in (start[:, 1], end[:, 1])]
    count = np.abs(rows_at[1] - rows_at[0])
    edge = np.repeat(np.arange(len(count)), count)
    if not len(edge):
        return
    row = np.arange(len(edge)) + (np.minimum(*rows_at) - np.cumsum(count) + count)[edge]
    (x, y), (dx, dy) = start[edge].T, (end - start)[edge].T
    column = np.ceil(x + (row + 0.5 - y) * dx / dy - 0.5).clip(0, labels.shape[1]).astype(int)
    top, left = row.min(), column.min()
    window = labels[top : row.max() + 1, left : column.max()]
    switches = np.zeros((window.shape[0], window.shape[1] + 1), bool)
    np.logical_xor.at(switches, (row - top, column - left), True)
    window[np.logical_xor.accumulate(switches, axis=1)[:, :-1]] = label
