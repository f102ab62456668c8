"""Exact outlines along pixel borders, traced for many grains at once.

Each run has a left and a right side. On every horizontal grid line, the ends of one grain's sides, sorted
by x, pair off into that line's horizontal edges. This links the sides into rings.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpn_jax.grains.runs import Runs, groups, next_in_group, run_batches


class Rings(NamedTuple):
    """M closed rings that neither cross nor touch themselves, sorted by grain.

    Attributes:
      corners: (V, 2) x and y, ring after ring. The image's top left corner is (0, 0).
      first: (M,) index of each ring's first corner.
      grain: (M,) index of the ring's grain.
      area: (M,) in pixels, negative for a hole.
      shell: (M,) the outer ring of the piece that this ring bounds.
    """

    corners: np.ndarray
    first: np.ndarray
    grain: np.ndarray
    area: np.ndarray
    shell: np.ndarray


def trace_outlines(labels: np.ndarray) -> Iterator[tuple[int, list[list[np.ndarray]]]]:
    """Each grain's label and pieces. A piece is its outer ring, then its holes, each (V, 2) x and y."""
    for runs in run_batches(labels):
        rings = trace_rings(runs)
        corners = np.split(rings.corners.astype(np.int32), rings.first[1:])
        pieces: list[dict[int, list[np.ndarray]]] = [{} for _ in runs.label]
        for grain, shell, ring in zip(rings.grain.tolist(), rings.shell.tolist(), corners, strict=True):
            pieces[grain].setdefault(shell, []).append(ring)
        yield from zip(runs.label.tolist(), (list(piece.values()) for piece in pieces), strict=True)


def trace_rings(runs: Runs) -> Rings:
    """Side 2i goes up the left of run i, and side 2i + 1 down its right."""
    x = np.stack([runs.start, runs.stop], axis=1).ravel()
    following, head = _link_sides(runs)
    order = np.lexsort((-_steps_to_head(following, head), head))
    first, ring = groups(head[order])
    ring_of_side = np.empty_like(ring)
    ring_of_side[order] = ring

    goes_down = order % 2
    area = np.add.reduceat(x[order] * (2 * goes_down - 1), first)
    # A hole's first side is the right of a run, whose left is on the shell or on an earlier hole.
    shell = ring_of_side[head[order[first]] // 2 * 2]
    while (shell != shell[shell]).any():
        shell = shell[shell]

    turns = x[order] != x[following[order]]
    side, y = order[turns], (runs.row[order // 2] + goes_down)[turns]
    corners = np.stack([x[side], y, x[following[side]], y], axis=1).reshape(-1, 2)
    return Rings(corners, 2 * groups(ring[turns])[0], runs.grain[order[first] // 2], area, shell)


def resample(rings: Rings, chosen: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """The chosen rings as (len(chosen), points) x + iy, and their lengths along the pixel borders.

    Each point is the mean over its stretch of the ring, so that the staircase does not alias.
    """
    corner = rings.corners[:, 0] + 1j * rings.corners[:, 1]
    corner -= np.repeat(corner[rings.first], np.diff(rings.first, append=len(corner)))
    step = corner[next_in_group(rings.first, len(corner))] - corner
    length = np.abs(step)
    travelled = np.cumsum(length) - length
    integral = np.cumsum((corner + step / 2) * length) - (corner + step / 2) * length

    perimeter = np.add.reduceat(length, rings.first)[chosen, None]
    marks = travelled[rings.first[chosen], None] + perimeter * np.linspace(0, 1, points + 1)
    edge = np.searchsorted(travelled, marks, side="right") - 1
    along = marks - travelled[edge]
    at_marks = integral[edge] + along * (corner[edge] + (step / length)[edge] * (along / 2))
    return np.diff(at_marks) * (points / perimeter), perimeter[:, 0]


def _link_sides(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """The side that follows each side, and the lowest-numbered side of its ring."""
    left = 2 * np.arange(len(runs.row))
    # Right sides come first, so that pixels which meet only at a corner are kept apart.
    ends = [
        (runs.row, runs.stop),
        (runs.row + 1, runs.stop),
        (runs.row, runs.start),
        (runs.row + 1, runs.start),
    ]
    position = np.concatenate([runs.raster_position(*end) for end in ends])
    order = np.argsort(position, kind="stable")
    side = np.concatenate([left + 1, left + 1, left, left])[order].reshape(-1, 2)
    arrives = np.repeat([False, True, True, False], len(left))[order].reshape(-1, 2)
    source, target = side[arrives], side[~arrives]
    following = np.empty_like(source)
    following[source] = target
    head = _heads(following)

    # A ring that touches itself is invalid to GIS software: make it a shell and a hole that touch.
    position = position[order]
    pinch = np.flatnonzero((position[1:-1:2] == position[2::2]) & (head[source[:-1]] == head[source[1:]]))
    if not len(pinch):
        return following, head
    # Both edges at such a corner either end there or begin there, so the sides at the corner trade places.
    side[pinch, 1], side[pinch + 1, 0] = side[pinch + 1, 0], side[pinch, 1]
    following[side[arrives]] = side[~arrives]
    return following, _heads(following)


def _heads(following: np.ndarray) -> np.ndarray:
    """The least member of each element's cycle, by pointer doubling."""
    head, jump = np.arange(len(following)), following
    while (head != head[following]).any():
        head, jump = np.minimum(head, head[jump]), jump[jump]
    return head


def _steps_to_head(following: np.ndarray, head: np.ndarray) -> np.ndarray:
    is_head = head == np.arange(len(head))
    steps, jump = (~is_head).astype(np.int64), np.where(is_head, head, following)
    while (jump != head).any():
        steps, jump = steps + steps[jump], jump[jump]
    return steps
