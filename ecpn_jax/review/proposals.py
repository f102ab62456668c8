"""The outline of the grain at a click, from the model's edge map.

Rays are cast from the click, and the cheapest closed path across them is the outline: it runs along edges,
and encloses few edges and little of other grains. Steps grow with the radius, so large grains cost no more.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ecpn_jax.boxes import Box, box_round_pixels, box_round_points, relative, widened
from ecpn_jax.io.outlines.polygons import paint

RAYS = 48
_REACH_PX = 1200
# Each step along a ray is longer than the last by this share.
_GROWTH = 0.06
_SMALLEST_RADIUS_PX = 5.5

# Edges count by their logarithm, as those of a missed grain are faint. Far below this level they are noise.
_FAINT_EDGE = 20
# The level that the frame and the mask's border count for.
_BORDER_EDGE = 100
# What a ray pays for each step in another grain or off the sample, and for ending too soon.
_INVASION_COST, _OUTSIDE_COST, _SPECK_COST = 0.36, 3.0, 5.0
# Without it, a speck within a grain would win over the grain.
_SIZE_REWARD = 0.3
_CROSSING_COST = 1.0
# From one ray to the next, the path pays for the square of its jump in steps.
_JUMP_COST, _LONGEST_JUMP = 0.02, 6

# The outline is then moved onto the crest of the edges, by up to this share of its mean radius.
_SNAP_SHARE = 0.2
_SNAP_POINTS, _SNAP_STEPS, _SNAP_COST = 96, 21, 0.2
_BLUR_POINTS = 1.2

# The mean level along an outline below which there is nothing to see.
_LEAST_RIM_EDGE = 10
# A neighbour keeps its pixels, unless the overlap is this share of it or of the proposal.
_TAKEN_SHARE = 0.2
_SAME_GRAIN_IOU = 0.8
# Overlaps are counted on a grid with about so many points a side.
_COUNTED_SIDE = 128


class Proposal(NamedTuple):
    """A grain, as the bool `pixels` of its `box`: one 4-connected piece, whose only holes are the mask's."""

    box: Box
    pixels: np.ndarray


class Scene(NamedTuple):
    """The uint8 edges, the labels and the mask, of a whole image or at some points."""

    edges: np.ndarray
    labels: np.ndarray
    mask: np.ndarray | None

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three at the pixels nearest to (..., 2) x and y. Off the sample, they are all 0."""
        x, y = (np.rint(points[..., axis]).astype(np.intp) for axis in (0, 1))
        rows, columns = y.clip(0, self.edges.shape[0] - 1), x.clip(0, self.edges.shape[1] - 1)
        on_sample = (rows == y) & (columns == x)
        if self.mask is not None:
            on_sample &= self.mask[rows, columns]
        return self.edges[rows, columns] * on_sample, self.labels[rows, columns] * on_sample, on_sample


def propose_grain(
    edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, x: int, y: int
) -> Proposal | None:
    """The grain that holds a pixel; None if no outline shows, or if it is the grain that is there already.

    It may cover the grain that was clicked, and others that it overlaps by much. `edges` is (H, W) uint8.
    """
    scene, click = Scene(edges, labels, mask), np.array([[x, y]])
    if not scene.at(click)[2].all():
        return None
    ring = ring_points(click, trace_rings(scene, click, _REACH_PX))[0]
    outline = _snapped(scene, ring, click)
    if not is_visible(scene, outline):
        return None
    box = box_round_points(np.vstack([outline, click]), labels.shape)
    box = widened(box, np.ptp(outline, axis=0).max() / 8, labels.shape)  # to see how large the neighbours are
    corner = np.array([box[1].start, box[0].start])
    pixels = paint([(1, [[outline - corner + 0.5]])], labels[box].shape) > 0
    stride = 1 + max(pixels.shape) // _COUNTED_SIDE
    seen, covered = labels[box][::stride, ::stride], pixels[::stride, ::stride]
    if labels[y, x] and _iou(seen == labels[y, x], covered) > _SAME_GRAIN_IOU:
        return None
    if not pixels[y - corner[1], x - corner[0]]:
        return None
    tight = box_round_pixels(pixels, box)
    pixels = pixels[relative(tight, box)].copy()
    pixels[pixels] = np.isin(labels[tight][pixels], [0, labels[y, x], *_taken(seen, covered)], kind="sort")
    return _piece_at(x, y, Proposal(tight, pixels), mask)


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
    on_the_way = (_CROSSING_COST * crossed + _INVASION_COST * invades + _OUTSIDE_COST * outside).cumsum(
        axis=1
    )
    edges[:, :-1] = np.maximum(edges[:, :-1], _BORDER_EDGE * (outside[:, 1:] > outside[:, :-1]))
    by_size = _SPECK_COST * (radii_px < _SMALLEST_RADIUS_PX) - _SIZE_REWARD * log_radii
    steps = _cheapest_loops(on_the_way + by_size[:, None] - edge_evidence(edges))
    return np.exp(ndimage.gaussian_filter1d(log_radii[steps], 0.7, mode="wrap"))


def ring_points(centres: np.ndarray, radii_px: np.ndarray) -> np.ndarray:
    """(N, ..., RAYS, 2) x and y, from (N, 2) centres and (N, ..., RAYS) radii."""
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    origins = np.expand_dims(centres, tuple(range(1, radii_px.ndim)))
    return origins + radii_px[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])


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
    """The (P, 2) ring with more points, evenly spaced, and each moved along its normal but not to the click."""
    closed = np.vstack([ring, ring[:1]])
    along_px = np.pad(np.hypot(*np.diff(closed, axis=0).T).cumsum(), (1, 0))
    even_px = np.linspace(0, along_px[-1], _SNAP_POINTS, endpoint=False)
    points = _blurred(np.column_stack([np.interp(even_px, along_px, values) for values in closed.T]), 2)
    dx, dy = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)).T
    normals = np.column_stack([dy, -dx]) / np.hypot(dx, dy).clip(1e-6)[:, None]
    leeway_px = np.minimum(_SNAP_SHARE * along_px[-1] / (2 * np.pi), np.hypot(*(points - click).T) / 2)
    shifts = np.linspace(-1, 1, _SNAP_STEPS)[:, None]
    places = points + (shifts * leeway_px)[..., None] * normals
    levels = ndimage.map_coordinates(scene.edges, (places[..., 1], places[..., 0]), np.float32, order=1)
    costs = _SNAP_COST * shifts**2 - edge_evidence(np.where(scene.at(places)[2], levels, _BORDER_EDGE))
    return _blurred(places[_cheapest_loops(costs[None])[0], np.arange(_SNAP_POINTS)], _BLUR_POINTS)


def _blurred(outline: np.ndarray, points: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(outline, points, axis=0, mode="wrap")


def _iou(one: np.ndarray, other: np.ndarray) -> float:
    return float((one & other).sum() / max((one | other).sum(), 1))


def _taken(labels: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The labels that lose their covered pixels: fragments of the new grain, and neighbours that spill into it."""
    present, index, areas = np.unique(labels.ravel(), return_inverse=True, return_counts=True)
    return present[np.bincount(index, covered.ravel()) > _TAKEN_SHARE * areas.clip(max=covered.sum())]


def _piece_at(x: int, y: int, shape: Proposal, mask: np.ndarray | None) -> Proposal:
    """The part of a shape that holds the pixel, once its holes are filled and the mask has cut it."""
    box = shape.box
    pixels = ndimage.label(np.pad(~shape.pixels, 1, constant_values=True))[0][1:-1, 1:-1] != 1
    pieces = ndimage.label(pixels if mask is None else pixels & mask[box])[0]
    pixels = pieces == pieces[y - box[0].start, x - box[1].start]
    tight = box_round_pixels(pixels, box)
    return Proposal(tight, pixels[relative(tight, box)])
