"""Places where a grain may have been missed, each with the chance of that.

Every calm place between the grains is tried as a click. The chance that the ring round it is a missed grain
is a logistic regression, which scripts/fit_gaps.py fits.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage, spatial, special

from ecpn_jax.boxes import Box, widened
from ecpn_jax.review.proposals import (
    RAYS,
    Scene,
    edge_evidence,
    is_visible,
    nearest_pixels,
    ring_points,
    trace_rings,
)

# Places are sought block by block, on every second pixel.
_BLOCK_PX, _HALO_PX, _STRIDE = 2048, 96, 2
# A place is calm below one of these edge levels: within a strong outline, or within a faint one.
_CALM_EDGES = (110, 35)
# Clearance is the distance from a place to the nearest edge or grain. These are multiples of it.
_SPACING, _REACH = 1.5, 6
_LEAST_CLEARANCE_PX, _SHORTEST_REACH_PX = 4, 32
# A block's clearest places are tried, up to this many, which bounds the time.
_MOST_PLACES = 1500
_RAY_PIXELS_AT_ONCE = 1 << 19
# Where a ring is looked into and past, as shares of its radii. The first few within are its core.
_SHARES, _CORE_SHARES = (np.arange(8)[:, None] + 0.5) / 8, 5
_BEYOND = np.array([[1.25], [1.6]])
_CONTACT_PX = 2
_COLOUR_BIN, _PRIOR_COUNT = 24, 5
_LEAST_CHANCE = 0.02


class Gaps(NamedTuple):
    """N places, likeliest first, as (N,) arrays.

    Attributes:
      x, y: a pixel of no grain, a click on which proposes the missed one.
      area_px, b_axis_px: estimates of that proposal's size.
      chance: that the proposal is a true grain which was missed.
    """

    x: np.ndarray
    y: np.ndarray
    area_px: np.ndarray
    b_axis_px: np.ndarray
    chance: np.ndarray


class Signs(NamedTuple):
    """What is known of the rings round N places, as (N,) arrays; or how much each sign counts.

    Attributes:
      constant: 1.
      rim, core, beyond: the mean evidence of an edge along it, well within it, and outside it.
      strong_rim, strong_core: the mean probability of one, in which faint edges hardly count.
      free: the share of its inside that no grain has.
      contact: the share of it that touches grains.
      raggedness: the log of its squared length over a circle's of the same area.
      elongation: the log of its a-axis over its b-axis.
      concavity: how far it turns the wrong way in all, in radians, as a pore's outline does.
      smallness: 10 px over its b-axis.
      size_misfit: how far the log of its area is from that of the block's median grain.
      colour: the mean log odds that a pixel of the block with such a colour is in a grain; 0 with no picture.
    """

    constant: np.ndarray | float
    rim: np.ndarray | float
    core: np.ndarray | float
    beyond: np.ndarray | float
    strong_rim: np.ndarray | float
    strong_core: np.ndarray | float
    free: np.ndarray | float
    contact: np.ndarray | float
    raggedness: np.ndarray | float
    elongation: np.ndarray | float
    concavity: np.ndarray | float
    smallness: np.ndarray | float
    size_misfit: np.ndarray | float
    colour: np.ndarray | float


WITH_PICTURE = Signs(
    constant=-10.23,
    rim=-0.21,
    core=2.94,
    beyond=-0.64,
    strong_rim=4.27,
    strong_core=-14.63,
    free=8.03,
    contact=-1.75,
    raggedness=-6.95,
    elongation=2.39,
    concavity=-0.16,
    smallness=-2.59,
    size_misfit=-0.4,
    colour=0.84,
)
WITHOUT_PICTURE = Signs(
    constant=-19.39,
    rim=2.39,
    core=4.38,
    beyond=-1.26,
    strong_rim=0.28,
    strong_core=-21.31,
    free=13.05,
    contact=-1.25,
    raggedness=-12.54,
    elongation=4.05,
    concavity=0.06,
    smallness=-1.09,
    size_misfit=0.24,
    colour=0.0,
)


class Candidates(NamedTuple):
    """N places as (N, 2) x and y, and the (N,) sizes and (N, K) signs of the rings round them."""

    points: np.ndarray
    area_px: np.ndarray
    b_axis_px: np.ndarray
    signs: np.ndarray


class _Surroundings(NamedTuple):
    """What a block's grains are like. The log odds of being in one are by `_colour_codes`."""

    median_area_px: float
    log_odds: np.ndarray


def find_gaps(
    edges: np.ndarray, labels: np.ndarray, mask: np.ndarray | None, picture: np.ndarray | None = None
) -> Gaps:
    """The (H, W, 3) uint8 picture is optional. Its colours help to tell grains from pores and matrix."""
    coefficients = np.array(WITHOUT_PICTURE if picture is None else WITH_PICTURE)
    points, area_px, b_axis_px, signs = find_candidates(Scene(edges, labels, mask), picture)
    chance = special.expit(signs @ coefficients)
    likely = np.flatnonzero(chance >= _LEAST_CHANCE)
    kept = likely[_best_apart(points[likely], np.sqrt(area_px[likely] / np.pi), chance[likely])]
    return Gaps(points[kept, 0], points[kept, 1], area_px[kept], b_axis_px[kept], chance[kept])


def find_candidates(scene: Scene, picture: np.ndarray | None) -> Candidates:
    """Every place that is tried and shows an outline. Several may lie in one gap."""
    found = [Candidates(np.zeros((0, 2), int), np.zeros(0), np.zeros(0), np.zeros((0, len(Signs._fields))))]
    for block in _blocks(scene.edges.shape):
        window = widened(block, _HALO_PX, scene.edges.shape)
        around = _surroundings(scene, picture, window)
        for points, reach_px in _batches(*_calm_places(scene, block, window)):
            radii_px = trace_rings(scene, points, reach_px)
            shows = is_visible(scene, ring_points(points, radii_px))
            found.append(_described(scene, picture, around, points[shows], radii_px[shows]))
    return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def _blocks(shape: tuple[int, ...]) -> Iterator[Box]:
    """Of even sizes, so that none is too thin to show what its grains are like."""
    down, across = (np.linspace(0, side, math.ceil(side / _BLOCK_PX) + 1).astype(int) for side in shape)
    for rows, columns in itertools.product(itertools.pairwise(down), itertools.pairwise(across)):
        yield slice(*rows), slice(*columns)


def _thinned(image: np.ndarray, window: Box) -> np.ndarray:
    return image[window][::_STRIDE, ::_STRIDE]


def _is_free(scene: Scene, window: Box) -> np.ndarray:
    """Thinned: whether a pixel is on the sample and in no grain."""
    unlabelled = _thinned(scene.labels, window) == 0
    return unlabelled if scene.mask is None else unlabelled & _thinned(scene.mask, window)


def _surroundings(scene: Scene, picture: np.ndarray | None, window: Box) -> _Surroundings:
    labels, is_free = _thinned(scene.labels, window), _is_free(scene, window)
    counts = np.unique(labels[labels > 0], return_counts=True)[1]
    log_odds = np.zeros(_colour_codes(np.full(3, 255)) + 1)
    if picture is not None:
        codes = _colour_codes(_thinned(picture, window))
        in_grains, between = (np.bincount(codes[at], minlength=len(log_odds)) for at in (labels > 0, is_free))
        log_odds = np.log((in_grains + _PRIOR_COUNT) / (between + _PRIOR_COUNT))
    median_area_px = _STRIDE**2 * np.median(counts) if len(counts) else np.nan
    return _Surroundings(median_area_px, log_odds)


def _colour_codes(colours: np.ndarray) -> np.ndarray:
    """The number of the histogram's bin for each of (..., 3) colours."""
    red, green, blue = (colours[..., channel].astype(np.uint16) // _COLOUR_BIN for channel in range(3))
    bins = math.ceil(256 / _COLOUR_BIN)
    return (red * bins + green) * bins + blue


def _calm_places(scene: Scene, block: Box, window: Box) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) x and y of the peaks of clearance in the block, and their (N,) clearances."""
    is_free, edges = _is_free(scene, window), _thinned(scene.edges, window)
    places = []
    for level in _CALM_EDGES:
        calm = np.pad(is_free & (edges < level), 1)
        clearance_px = _STRIDE * ndimage.distance_transform_cdt(calm, "taxicab")[1:-1, 1:-1]
        is_peak = clearance_px == ndimage.maximum_filter(clearance_px, 5).clip(_LEAST_CLEARANCE_PX)
        points = _STRIDE * np.argwhere(is_peak)[:, ::-1] + (window[1].start, window[0].start)
        peaks_px = clearance_px[is_peak]
        merit = peaks_px - edges[is_peak] / 256  # of equal peaks, the calmest
        # A wide pore must not crowd out the grain beside it, so regions lie far apart along a third axis.
        region = ndimage.label(calm)[0][1:-1, 1:-1][is_peak] * float(_BLOCK_PX) ** 2
        kept = _best_apart(np.column_stack([points, region]), _SPACING * peaks_px, merit, _MOST_PLACES)
        places.append(np.column_stack([points, peaks_px])[kept])
    x, y, clearances_px = np.concatenate(places).T
    inside = np.flatnonzero(
        (block[0].start <= y) & (y < block[0].stop) & (block[1].start <= x) & (x < block[1].stop)
    )
    tried = inside[np.argsort(-clearances_px[inside], kind="stable")[:_MOST_PLACES]]
    return np.column_stack([x, y])[tried], clearances_px[tried]


def _best_apart(
    points: np.ndarray, radii_px: np.ndarray, merit: np.ndarray, most: int | None = None
) -> np.ndarray:
    """The indices of (N, D) points, best first, without those that lie within the radius of a better one."""
    tree, is_near, kept = spatial.KDTree(points), np.zeros(len(points), bool), list[int]()
    for index in np.argsort(-merit, kind="stable"):
        if len(kept) == most:
            break
        if not is_near[index]:
            kept.append(index)
            is_near[tree.query_ball_point(points[index], radii_px[index])] = True
    return np.array(kept, int)


def _batches(points: np.ndarray, clearances_px: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Points whose rays have the same reach, and that reach."""
    reaches_px = 2 ** np.ceil(np.log2((_REACH * clearances_px).clip(_SHORTEST_REACH_PX))).astype(int)
    for reach_px in np.unique(reaches_px).tolist():
        alike, at_once = points[reaches_px == reach_px], math.ceil(_RAY_PIXELS_AT_ONCE / RAYS / reach_px)
        for start in range(0, len(alike), at_once):
            yield alike[start : start + at_once], reach_px


def _described(
    scene: Scene, picture: np.ndarray | None, around: _Surroundings, points: np.ndarray, radii_px: np.ndarray
) -> Candidates:
    ring, inside = ring_points(points, radii_px), ring_points(points, radii_px[:, None] * _SHARES)
    rim_edges, _, rim_on_sample = scene.at(ring)
    edges, labels, on_sample = scene.at(inside)
    cells_px = 2 * np.pi / RAYS * radii_px[:, None] ** 2 * _SHARES / len(_SHARES)
    free_px = cells_px * (on_sample & (labels == 0)) + 1e-9
    area_px = free_px.sum(axis=(1, 2))
    weights = free_px / area_px[:, None, None]
    b_axis_px, a_axis_px = _axes(inside, weights)
    sides = (ring - np.roll(ring, 1, axis=1)) @ (1, 1j)
    colour = np.zeros(len(points))
    if picture is not None:
        colours = picture[nearest_pixels(inside, picture.shape)]
        colour = (weights * around.log_odds[_colour_codes(colours)]).sum(axis=(1, 2))
    signs = Signs(
        constant=np.ones(len(points)),
        rim=edge_evidence(rim_edges).sum(axis=1) / rim_on_sample.sum(axis=1),
        core=edge_evidence(edges[:, :_CORE_SHARES]).mean(axis=(1, 2)),
        beyond=edge_evidence(scene.at(ring_points(points, radii_px[:, None] * _BEYOND))[0]).mean(axis=(1, 2)),
        strong_rim=rim_edges.sum(axis=1) / rim_on_sample.sum(axis=1) / 255,
        strong_core=edges[:, :_CORE_SHARES].mean(axis=(1, 2)) / 255,
        free=area_px / (cells_px * on_sample).sum(axis=(1, 2)).clip(area_px),
        contact=(scene.at(ring_points(points, radii_px + _CONTACT_PX))[1] > 0).mean(axis=1),
        raggedness=np.log(np.abs(sides).sum(axis=1) ** 2 / (4 * np.pi * cells_px.sum(axis=(1, 2)))),
        elongation=np.log(a_axis_px / b_axis_px),
        concavity=np.angle(np.roll(sides, 1, axis=1) * sides.conj()).clip(0).sum(axis=1),
        smallness=10 / b_axis_px.clip(5),
        size_misfit=np.nan_to_num(np.abs(np.log(area_px / around.median_area_px))),
        colour=colour,
    )
    return Candidates(points, area_px, b_axis_px, np.column_stack(signs))


def _axes(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(2, N) the b-axis and a-axis of the ellipses with the moments of (N, S, RAYS, 2) weighted points."""
    offsets = points - np.einsum("nsr,nsri->ni", weights, points)[:, None, None]
    moments = np.einsum("nsri,nsrj->nij", weights[..., None] * offsets, offsets, optimize=True)
    return 4 * np.sqrt(np.linalg.eigvalsh(moments).clip(1 / 16)).T
