"""The outline of the grain at a click, from the model's edge map.

Rays are cast from the click, and the cheapest closed path across them is the outline: it runs along edges,
and encloses few edges and little of other grains. Steps grow with the radius, so every size costs the same.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ecpn_jax.boxes import Box, box_round_pixels, box_round_points, relative, widened

RAYS = 48
REACH_PX = 1000
_SMALLEST_RADIUS_PX, _RADIUS_STEP = 5.5, 0.06
# Edges are compared by their logarithm, as a missed grain's are faint. Those far below this level are noise.
_FAINT_EDGE = 20
# What the frame and the mask's border count for, as an edge level.
_BORDER_EDGE = 100
_BEND_COST, _INVASION_COST, _OUTSIDE_COST, _SIZE_REWARD = 0.02, 0.36, 3.0, 0.3
_GREATEST_JUMP = 6
# The outline is then moved onto the edges' crest, by up to this share of its radius.
_SNAP_SHARE, _SNAP_POINTS, _SNAP_STEPS, _SNAP_BEND_COST, _SNAP_MOVE_COST = 0.2, 96, 10, 0.02, 0.2
_SNAP_BLUR = 1.2
_LEAST_RIM_EDGE = 10
# A neighbour keeps its pixels, unless the outline holds this share of it or is this much filled by it.
_TAKEN_SHARE = 0.2
_SAME_GRAIN_IOU = 0.8


class Proposal(NamedTuple):
    """A grain as the bool `pixels` of its `box`: one 4-connected piece with no holes of background."""

    box: Box
    pixels: np.ndarray


class Samples(NamedTuple):
    """What lies at some points. Off the sample, edges and labels are 0."""

    edges: np.ndarray
    labels: np.ndarray
    on_sample: np.ndarray


def propose_grain(
    edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, x: int, y: int
) -> Proposal | None:
    """The grain at a pixel, or None if there is none to see or it is the grain that is already there.

    It may cover the grain that was clicked, and others that it overlaps by much. `edges` is (H, W) uint8.
    """
    click = np.array([[x, y]])
    if not sample_at(edges, labels, mask, click).on_sample.all():
        return None
    outline = _snapped(edges, labels, mask, ring_points(click, trace_rings(edges, labels, mask, click))[0])
    if np.median(sample_at(edges, labels, mask, outline).edges) < 0:
        return None
    box = widened(box_round_points(np.vstack([outline, click]), labels.shape), 1, labels.shape)
    pixels = _enclosed(outline, box)
    pixels &= ~_spared(labels[box], pixels, labels[y, x])
    if mask is not None:
        pixels &= mask[box]
    pieces = ndimage.label(pixels)[0]
    if not (piece := pieces[y - box[0].start, x - box[1].start]):
        return None
    pixels = pieces == piece
    tight = box_round_pixels(pixels, box)
    return Proposal(tight, pixels[relative(tight, box)])


def sample_at(edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, points: np.ndarray) -> Samples:
    """At the pixels nearest to (..., 2) x and y."""
    x, y = (np.rint(points[..., axis]).astype(np.intp) for axis in (0, 1))
    rows, columns = y.clip(0, edges.shape[0] - 1), x.clip(0, edges.shape[1] - 1)
    on_sample = (rows == y) & (columns == x)
    if mask is not None:
        on_sample &= mask[rows, columns]
    return Samples(edges[rows, columns] * on_sample, labels[rows, columns] * on_sample, on_sample)


def ring_points(centres: np.ndarray, radii_px: np.ndarray) -> np.ndarray:
    """(N, ..., RAYS, 2) x and y, from (N, 2) centres and (N, ..., RAYS) radii."""
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    origins = np.expand_dims(centres, tuple(range(1, radii_px.ndim)))
    return origins + radii_px[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])


def trace_rings(
    edges: np.ndarray,
    labels: np.ndarray,
    mask: np.ndarray | None,
    clicks: np.ndarray,
    reach_px: int = REACH_PX,
) -> np.ndarray:
    """(N, RAYS) the distance to the outline round each of (N, 2) clicks, which must be on the sample."""
    radii_px = np.unique(np.exp(np.arange(0, np.log(reach_px), _RADIUS_STEP)).astype(int))
    radii_px = np.exp(np.arange(np.log(1.5), np.log(reach_px), _RADIUS_STEP))
    starts = np.rint(radii_px * np.exp(-_RADIUS_STEP / 2)).astype(int)
    every_pixel = np.broadcast_to(np.arange(reach_px + 1)[:, None], (1, reach_px + 1, RAYS))
    found = sample_at(edges, labels, mask, ring_points(clicks, every_pixel))
    strongest = np.maximum.reduceat(found.edges, starts, axis=1)
    steps = np.rint(radii_px).astype(int)
    outside = ~found.on_sample[:, steps]
    invades = (found.labels[:, steps] > 0) & (found.labels[:, steps] != found.labels[:, :1])

    rim = strongest.copy()
    rim[:, :-1] = np.maximum(rim[:, :-1], _BORDER_EDGE * (outside[:, 1:] > outside[:, :-1]))
    strength = _strength(strongest)
    crossed = np.diff(-strength, axis=1, prepend=-strength[:, :1]).clip(0)
    passed = crossed + np.float32(_INVASION_COST) * invades + np.float32(_OUTSIDE_COST) * outside
    costs = passed.cumsum(axis=1) - _strength(rim)
    costs += (5 * (radii_px < _SMALLEST_RADIUS_PX) - _SIZE_REWARD * np.log(radii_px))[:, None]
    chosen = np.log(radii_px)[_cheapest_loops(costs, _BEND_COST)]
    return np.exp(ndimage.gaussian_filter1d(chosen, 0.7, mode="wrap"))


def _strength(edges: np.ndarray) -> np.ndarray:
    return np.log(edges + np.float32(_FAINT_EDGE))


def _cheapest_loops(costs: np.ndarray, bend_cost: float) -> np.ndarray:
    """(N, rays) the step at which a closed path crosses each ray, from (N, steps, rays) costs.

    The path goes round twice and its middle is kept, which has all but forgotten where it began.
    """
    count, steps, rays = costs.shape
    by_ray, jumps = np.ascontiguousarray(costs.T), np.arange(-_GREATEST_JUMP, _GREATEST_JUMP + 1)
    bends = (bend_cost * jumps**2).astype(np.float32)[:, None]
    padded = np.full((2 * rays + 1, steps + 2 * _GREATEST_JUMP, count), np.inf, np.float32)
    totals = padded[:, _GREATEST_JUMP:-_GREATEST_JUMP]
    within_jump = np.moveaxis(sliding_window_view(padded, len(jumps), axis=1), -1, 1)
    totals[0] = 0
    for ray in range(2 * rays):
        totals[ray + 1] = (within_jump[ray] + bends[:, None]).min(axis=0) + by_ray[ray % rays]
    path, step, loop = np.empty((count, rays), int), totals[-1].argmin(axis=0), np.arange(count)
    for ray in range(2 * rays - 1, rays // 2 - 1, -1):
        path[:, ray % rays] = step
        step = step + jumps[(within_jump[ray, :, step, loop] + bends.T).argmin(axis=1)]
    return path


def _snapped(
    edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, outline: np.ndarray
) -> np.ndarray:
    """The (P, 2) outline with more and evenly spaced points, each moved along its normal."""
    closed = np.vstack([outline, outline[:1]])
    along_px = np.pad(np.hypot(*np.diff(closed, axis=0).T).cumsum(), (1, 0))
    even = np.linspace(0, along_px[-1], _SNAP_POINTS, endpoint=False)
    points = np.column_stack([np.interp(even, along_px, values) for values in closed.T])
    points = ndimage.gaussian_filter1d(points, 2, axis=0, mode="wrap")
    dx, dy = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)).T
    outwards = np.column_stack([dy, -dx]) / np.hypot(dx, dy).clip(1e-6)[:, None]
    shares = np.linspace(-1, 1, 2 * _SNAP_STEPS + 1)
    places = points + shares[:, None, None] * _SNAP_SHARE * along_px[-1] / (2 * np.pi) * outwards
    found = sample_at(edges, labels, mask, places)
    level = ndimage.map_coordinates(edges, places[..., ::-1].transpose(2, 0, 1), np.float32, order=1)
    rim = np.where(found.on_sample, level, _BORDER_EDGE)
    costs = _SNAP_MOVE_COST * shares[:, None] ** 2 - _strength(rim)
    moved = places[_cheapest_loops(costs[None], _SNAP_BEND_COST)[0], np.arange(_SNAP_POINTS)]
    return ndimage.gaussian_filter1d(moved, _SNAP_BLUR, axis=0, mode="wrap")


def _enclosed(outline: np.ndarray, box: Box) -> np.ndarray:
    """The box's pixels whose centres the (P, 2) outline winds round."""
    height, width = (span.stop - span.start for span in box)
    x, y = (outline - (box[1].start, box[0].start)).T
    is_above = y <= np.arange(height)[:, None]
    row, side = np.nonzero(is_above != np.roll(is_above, -1, axis=1))
    dx, dy = ((np.roll(values, -1) - values)[side] for values in (x, y))
    column = np.ceil(x[side] + (row - y[side]) * dx / dy).astype(int).clip(0, width)
    turns = np.zeros((height, width + 1), np.int8)
    np.add.at(turns, (row, column), np.where(dy < 0, 1, -1))
    return turns.cumsum(axis=1, dtype=np.int8)[:, :-1] > 0


def _spared(labels: np.ndarray, pixels: np.ndarray, clicked: int) -> np.ndarray:
    return (labels > 0) & (labels != clicked)
