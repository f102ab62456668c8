"""The outline of the grain at a click, from the model's edge map.

Rays are cast from the click, and the cheapest closed path across them is the outline: it runs along edges,
and encloses few edges and little of other grains. Steps grow with the radius, so large grains cost no more.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ecpn_jax.boxes import Box, box_round_pixels, box_round_points, relative, widened
from ecpn_jax.io.outlines.polygons import paint
from ecpn_jax.review.shapes import without_holes

RAYS = 48
_REACH_PX = 1200
# Each step along a ray is longer than the last by this share.
_GROWTH = 0.06
_SMALLEST_RADIUS_PX = 5.5

# Edges count by their logarithm, as those of a missed grain are faint. Far below this level they are noise.
_FAINT_EDGE = 20
# The level that the frame and the mask's border count for.
_BORDER_EDGE = 50
# What a ray pays for each step in another grain or off the sample, and for ending too soon.
_INVASION_COST, _OUTSIDE_COST, _SPECK_COST = 0.1, 3.0, 5.0
# Without it, a speck within a grain would win over the grain.
_SIZE_REWARD = 0.3
# From one ray to the next, the path pays for the square of its jump in steps.
_JUMP_COST, _LONGEST_JUMP = 0.04, 6

# The outline is then moved onto the crest of the edges, by up to this share of its mean radius.
_SNAP_SHARE = 0.2
_SNAP_POINTS, _SNAP_STEPS, _SNAP_COST = 96, 21, 0.2
_BLUR_POINTS = 1.2

# The mean level along an outline below which there is nothing to see.
_LEAST_RIM_EDGE = 10
_SAME_GRAIN_IOU = 0.8


class Proposal(NamedTuple):
    """A grain, as the bool `pixels` of its `box`: one 4-connected piece, whose only holes are the mask's."""

    box: Box
    pixels: np.ndarray


class Scene(NamedTuple):
    """An image's (H, W) uint8 edges, its labels, and its mask if it has one."""

    edges: np.ndarray
    labels: np.ndarray
    mask: np.ndarray | None

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three at the pixels nearest to (..., 2) x and y. Off the sample, they are all 0."""
        rows, columns = nearest_pixels(points, self.edges.shape)
        on_sample = (rows == np.rint(points[..., 1])) & (columns == np.rint(points[..., 0]))
        if self.mask is not None:
            on_sample &= self.mask[rows, columns]
        return self.edges[rows, columns] * on_sample, self.labels[rows, columns] * on_sample, on_sample


def propose_grain(
    edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, x: int, y: int
) -> Proposal | None:
    """The grain that holds a pixel; None if no outline shows, or if it is the grain that is there already.

    Of other grains it covers only the one that was clicked, and any that it encloses.
    `edges` is (H, W) uint8.
    """
    scene, click = Scene(edges, labels, mask), np.array([[x, y]])
    if not scene.at(click)[2].all():
        return None
    ring = ring_points(click, trace_rings(scene, click, _REACH_PX))[0]
    crest = _snapped(scene, ring, click)
    if not is_visible(scene, crest):
        return None
    outline = _blurred(crest, _BLUR_POINTS)
    box = box_round_points(np.vstack([outline + 0.5, click]), labels.shape)
    corner = np.array([box[1].start, box[0].start])
    pixels = paint([(1, [[outline + 0.5 - corner]])], labels[box].shape) > 0
    pixels &= (labels[box] == 0) | (labels[box] == labels[y, x])
    proposal = _piece_at(x, y, Proposal(box, pixels), mask)
    if proposal and labels[y, x] and _iou_with(labels[y, x], labels, proposal) > _SAME_GRAIN_IOU:
        return None
    return proposal


def trace_rings(scene: Scene, clicks: np.ndarray, reach_px: int) -> np.ndarray:
    """(N, RAYS) the distances to the outline round each of (N, 2) pixels of the sample, as x and y."""
    log_radii = np.arange(np.log(1.5), np.log(reach_px), _GROWTH)
    radii_px = np.exp(log_radii)
    every_px = np.broadcast_to(np.arange(reach_px + 1)[:, None], (1, reach_px + 1, RAYS))
    edges, labels, on_sample = scene.at(ring_points(clicks, every_px))
    starts, middles = (np.rint(radii_px * np.exp(shift)).astype(int) for shift in (-_GROWTH / 2, 0))
    edges, outside = np.maximum.reduceat(edges, starts, axis=1), ~on_sample[:, middles]
    invades = (labels[:, middles] > 0) & (labels[:, middles] != labels[:, :1])

    strength = edge_evidence(edges)
    crossed = -np.diff(strength, axis=1, prepend=strength[:, :1]).clip(
        max=0
    )  # an edge is behind once it falls
    on_the_way = (crossed + _INVASION_COST * invades + _OUTSIDE_COST * outside).cumsum(axis=1)
    edges[:, :-1] = np.maximum(edges[:, :-1], _BORDER_EDGE * (outside[:, 1:] > outside[:, :-1]))
    by_size = _SPECK_COST * (radii_px < _SMALLEST_RADIUS_PX) - _SIZE_REWARD * log_radii
    steps = _cheapest_loops(on_the_way + by_size[:, None] - edge_evidence(edges))
    return np.exp(ndimage.gaussian_filter1d(log_radii[steps], 0.7, mode="wrap"))


def ring_points(centres: np.ndarray, radii_px: np.ndarray) -> np.ndarray:
    """(N, ..., RAYS, 2) x and y, from (N, 2) centres and (N, ..., RAYS) radii."""
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    origins = np.expand_dims(centres, tuple(range(1, radii_px.ndim)))
    return origins + radii_px[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])


def nearest_pixels(points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns, within an image of this shape, for (..., 2) x and y."""
    columns, rows = (np.rint(points[..., axis]).astype(np.intp) for axis in (0, 1))
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)


def edge_evidence(edges: np.ndarray) -> np.ndarray:
    return np.log1p(edges / np.float32(_FAINT_EDGE))


def is_visible(scene: Scene, outlines: np.ndarray) -> np.ndarray:
    """Whether there are edges to speak of along each of (..., P, 2) outlines."""
    return scene.at(outlines)[0].mean(axis=-1) >= _LEAST_RIM_EDGE


def _cheapest_loops(costs: np.ndarray) -> np.ndarray:
    """(N, rays) the step at which a closed path crosses each ray, from (N, steps, rays) costs.

    The path goes round twice, and its middle is kept, which hardly depends on where it began.
    """
    count, steps, rays = costs.shape
    by_ray = np.ascontiguousarray(costs.T, np.float32)
    jumps = np.arange(-_LONGEST_JUMP, _LONGEST_JUMP + 1)
    jump_costs = (_JUMP_COST * jumps**2).astype(np.float32)
    padded = np.full((2 * rays + 1, steps + 2 * _LONGEST_JUMP, count), np.inf, np.float32)
    totals = padded[:, _LONGEST_JUMP:-_LONGEST_JUMP]
    before_jump = np.moveaxis(sliding_window_view(padded, len(jumps), axis=1), -1, 1)
    totals[0] = 0
    for ray in range(2 * rays):
        totals[ray + 1] = (before_jump[ray] + jump_costs[:, None, None]).min(axis=0) + by_ray[ray % rays]
    path, step, loop = np.empty((count, rays), int), totals[-1].argmin(axis=0), np.arange(count)
    for ray in reversed(range(rays // 2, 2 * rays)):
        path[:, ray % rays] = step
        step = step + jumps[(before_jump[ray, :, step, loop] + jump_costs).argmin(axis=1)]
    return path


def _snapped(scene: Scene, ring: np.ndarray, click: np.ndarray) -> np.ndarray:
    """(P, 2) points spread along the ring, each moved along its normal, but never as far as the click."""
    closed = np.vstack([ring, ring[:1]])
    along_px = np.pad(np.hypot(*np.diff(closed, axis=0).T).cumsum(), (1, 0))
    even_px = np.linspace(0, along_px[-1], _SNAP_POINTS, endpoint=False)
    points = _blurred(np.column_stack([np.interp(even_px, along_px, values) for values in closed.T]), 2)
    dx, dy = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)).T
    normals = np.column_stack([dy, -dx]) / np.hypot(dx, dy).clip(1e-6)[:, None]
    leeway_px = np.minimum(_SNAP_SHARE * along_px[-1] / (2 * np.pi), np.hypot(*(points - click).T) / 2)
    # Each step is looked at pixel by pixel, so as not to stride over a thin edge.
    per_step = math.ceil(2 * leeway_px.max() / _SNAP_STEPS) or 1
    shifts = np.linspace(-1, 1, _SNAP_STEPS * per_step).reshape(_SNAP_STEPS, per_step, 1)
    places = points + (shifts * leeway_px)[..., None] * normals
    levels = ndimage.map_coordinates(scene.edges, (places[..., 1], places[..., 0]), np.float32, order=1)
    costs = _SNAP_COST * shifts**2 - edge_evidence(np.where(scene.at(places)[2], levels, _BORDER_EDGE))
    steps, point = _cheapest_loops(costs.min(axis=1)[None])[0], np.arange(_SNAP_POINTS)
    return places[steps, costs.argmin(axis=1)[steps, point], point]


def _blurred(outline: np.ndarray, points: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(outline, points, axis=0, mode="wrap")


def _piece_at(x: int, y: int, shape: Proposal, mask: np.ndarray | None) -> Proposal | None:
    """The part of a shape that holds the pixel, once its holes are filled and the mask has cut it."""
    box = shape.box
    filled = without_holes(shape.pixels)
    pieces = ndimage.label(filled if mask is None else filled & mask[box])[0]
    if not (clicked := pieces[y - box[0].start, x - box[1].start]):
        return None
    pixels = pieces == clicked
    tight = box_round_pixels(pixels, box)
    return Proposal(tight, pixels[relative(tight, box)])


def _iou_with(label: int, labels: np.ndarray, proposal: Proposal) -> float:
    """Only what lies near the proposal counts of the grain, which is enough to tell that they differ."""
    near = widened(proposal.box, max(proposal.pixels.shape) / 2, labels.shape)
    grain = labels[near] == label
    shared_px = np.count_nonzero(grain[relative(proposal.box, near)] & proposal.pixels)
    return float(shared_px / (np.count_nonzero(grain) + np.count_nonzero(proposal.pixels) - shared_px))
