"""Feret diameters, convex area and straight sides, from the convex hull of each grain's pixel centres."""

from typing import NamedTuple

import numpy as np

from ecpn_jax.grains.runs import Runs, groups, next_in_group

# Mean losses to the pixel lattice, over discs, ellipses and rectangles at random places and angles.
_ROUND_ENDS_PX, _SHARP_ENDS_PX, _CORNERS_PX = 0.35, 1.2, 0.8


class Hulls(NamedTuple):
    """(N,) each, in pixels. `perimeter_shortfall` is what Crofton's formula misses of straight sides."""

    feret_min: np.ndarray
    feret_max: np.ndarray
    area: np.ndarray
    perimeter_shortfall: np.ndarray


def measure_hulls(runs: Runs) -> Hulls:
    """The true outline lies between the last pixel centres inside and the first ones outside.

    So a width across a hull edge gains the spacing of the pixel lattice's lines along that edge: one pixel
    along a row, next to nothing at an odd angle. The greatest length gains most between corners,
    which hold few pixel centres.
    """
    grain, x, y = _hull_vertices(runs)
    first, _ = groups(grain)
    following = next_in_group(first, len(grain))
    dx, dy = x[following] - x, y[following] - y
    lattice_steps = np.gcd(dx, dy)
    # Pick's theorem counts the pixel centres in the hull.
    area = (np.abs(np.add.reduceat(x * dy - y * dx, first)) + np.add.reduceat(lattice_steps, first)) // 2 + 1

    partners = np.diff(first, append=len(grain))[grain]
    first_pair = np.cumsum(partners) - partners
    other = np.arange(partners.sum()) - np.repeat(first_pair - first[grain], partners)
    to_x, to_y = x[other] - np.repeat(x, partners), y[other] - np.repeat(y, partners)
    across = np.abs(to_x * np.repeat(dy, partners) - to_y * np.repeat(dx, partners))
    width = np.full(len(grain), np.inf)
    spanned = np.maximum.reduceat(across, first_pair) + lattice_steps
    np.divide(spanned, np.hypot(dx, dy), out=width, where=lattice_steps > 0)
    width += 0.1 * (dx * dy != 0)  # the least of many ragged widths runs low

    angularity = _angularity(np.hypot(dx, dy), first)
    longest = np.sqrt(np.maximum.reduceat(to_x**2 + to_y**2, first_pair[first]))
    feret_max = np.maximum(longest + _ROUND_ENDS_PX + angularity * (_SHARP_ENDS_PX - _ROUND_ENDS_PX), 1)
    shortfall = angularity * (np.add.reduceat(_missed_by_crofton(dx, dy), first) + _CORNERS_PX)
    return Hulls(np.minimum(np.minimum.reduceat(width, first), feret_max), feret_max, area, shortfall)


def _angularity(edge_lengths: np.ndarray, first: np.ndarray) -> np.ndarray:
    """0 for a smooth curve, whose hull's edges are about half the root of its perimeter; 1 at twice that."""
    perimeter, squares = (np.add.reduceat(edge_lengths**power, first) for power in (1, 2))
    return np.interp(squares / np.maximum(perimeter, 1) ** 1.5, (0.6, 1.0), (0, 1))


def _missed_by_crofton(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Four directions are exact around a circle, but make a straight edge from 5% short to 3% long."""
    crossings = np.abs(dx) + np.abs(dy) + (np.abs(dx + dy) + np.abs(dx - dy)) / np.sqrt(2)
    return np.hypot(dx, dy) - np.pi / 8 * crossings


def _hull_vertices(runs: Runs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grain, x and y of the vertices: down each grain's left side, then up its right."""
    leftmost, _ = groups(runs.raster_position(runs.row, np.zeros_like(runs.row)))
    rightmost = np.append(leftmost[1:], len(runs.row))[::-1] - 1
    left = _convex_chains(runs.grain[leftmost], runs.start[leftmost], runs.row[leftmost])
    right = _convex_chains(runs.grain[rightmost], runs.stop[rightmost] - 1, runs.row[rightmost])
    vertices = np.concatenate([left, right], axis=1)
    grain, x, y = vertices[:, np.argsort(vertices[0], kind="stable")]
    return grain, x, y


def _convex_chains(grain: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Drop every point at which its grain's chain fails to turn outwards, until none is left to drop."""
    while True:
        dx, dy = np.diff(x), np.diff(y)
        keep = np.ones(len(x), bool)
        keep[1:-1] = (grain[:-2] != grain[2:]) | (dx[:-1] * dy[1:] < dy[:-1] * dx[1:])
        if keep.all():
            return np.stack([grain, x, y])
        grain, x, y = grain[keep], x[keep], y[keep]
