"""Automatic normalized cuts (Wang, Lin & Chen 2019), from image to grains."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from classical.affinities import pixel_graph, region_graph
from classical.colour import joined, to_hsv_cone
from classical.cuts import best_leaves, cut_tree
from classical.frames import as_frames, on_host, require_choice, require_positive
from classical.grain_size import estimate_grain_size, grain_count, size_for_count
from classical.graphs import Graph
from classical.regions import basins, connect, region_borders, region_means, relabel
from classical.scaling import enlarge_labels, resize, shrink, shrink_mask, working_factor
from classical.selection import find_cues, select_grains
from classical.tiles import Array
from classical.trees import Tree

GraphKind = Literal["regions", "pixels"]
Stop = Literal["shape", "count"]

_MOST_PIXEL_NODES = 512 * 384
_MOST_FINE_NODES = 600  # about a dozen grains
_SMALLEST_GRAIN_PX = 10
_SMALLEST_PART = 0.02  # of the grain size squared
_SMALLEST_SEGMENT = 0.1  # of the mean segment's area
_SELF_WEIGHT_PER_PX = 0.3


class GraphTooLargeError(ValueError):
    """The pixel graph would take too long to cut."""


class NormalizedCut(NamedTuple):
    """What `normalized_cut` found.

    Attributes:
      labels: (H, W) int32. Grains are connected and numbered from 1; 0 is no grain.
      edges: (H, W) float32 outline strength, from 0 to 1.
      grain_size_px: Le, as estimated or given.
      n_segments: Ne, as estimated or given.
    """

    labels: np.ndarray
    edges: np.ndarray
    grain_size_px: float
    n_segments: int


def normalized_cut(
    image: Array,
    *,
    mask: Array | None = None,
    grain_size_px: float | None = None,
    n_segments: int | None = None,
    graph: GraphKind = "regions",
    stop: Stop = "shape",
    plane_light: bool = True,
) -> NormalizedCut:
    """Find grains by cutting a graph of the image in two, again and again.

    Args:
      image: grey (H, W), RGB (H, W, 3) or aligned frames (F, H, W, 3); uint8, uint16, or float in [0, 1].
      mask: (H, W) bool, False over what to leave out.
      grain_size_px: the typical grain's diameter; estimated from scan lines unless given.
      n_segments: the number of segments to make. Giving it implies `stop="count"`.
      graph: "regions" links watershed superpixels; "pixels" is the paper's graph, and far slower.
      stop: "shape" keeps the most grain-like parts of any depth, and leaves the rest as no grain. "count" is
        the paper's rule: make the best cut first until there are Ne segments, and keep them all.
      plane_light: whether the first frame is plane light or an ordinary photo, in which deep blue is epoxy.
    """
    require_positive(grain_size_px=grain_size_px, n_segments=n_segments)
    require_choice("graph", graph, get_args(GraphKind))
    require_choice("stop", stop, get_args(Stop))
    image, mask = on_host(image, mask)
    frames = as_frames(image, mask)
    shape = frames.shape[2:]
    area_px = frames[0, 0].size if mask is None else int(mask.sum())
    by_count = stop == "count" or n_segments is not None
    if grain_size_px is None:
        grain_size_px = (
            size_for_count(area_px, n_segments) if n_segments else estimate_grain_size(frames, mask=mask)
        )
    n_segments = n_segments or grain_count(area_px, grain_size_px)

    factor = working_factor(grain_size_px, shape)
    if graph == "pixels":
        factor = max(factor, _pixel_graph_factor(area_px, grain_size_px))
    frames, small_mask = shrink(frames, factor), shrink_mask(mask, factor)
    cues = find_cues(frames, grain_size_px / factor, mask=small_mask, plane_light=plane_light)
    nodes = superpixels = basins(cues.outline, mask=small_mask)
    if graph == "pixels":
        nodes = np.cumsum(superpixels > 0, dtype=np.int32).reshape(nodes.shape) * (superpixels > 0)
    borders, areas = region_borders(nodes, cues.outline), np.bincount(nodes.ravel())[1:].astype(float)
    segment_px = _SMALLEST_SEGMENT * areas.sum() / n_segments
    smallest = segment_px if by_count else smallest_part_px(grain_size_px / factor)
    if graph == "pixels":
        blocks = superpixels[superpixels > 0]
        tree, ncuts = cut_tree(pixel_graph(frames, nodes), areas, areas, smallest=smallest, blocks=blocks)
    else:
        tree, ncuts = cut_regions(frames, nodes, borders, areas, smallest=smallest)

    if by_count:
        standing = best_leaves(tree, ncuts, tree.totals(areas[None])[0] >= smallest, n_segments)
        labels = connect(relabel(nodes, tree.labels(standing)), smallest_px=smallest)
    else:
        labels = select_grains(tree, nodes, borders, cues, grain_size_px / factor)
    labels = enlarge_labels(labels, shape)
    labels = connect(labels if mask is None else labels * mask, smallest_px=4 * factor**2)
    return NormalizedCut(labels, resize(cues.outline, shape), grain_size_px, n_segments)


def cut_regions(
    frames: np.ndarray, superpixels: np.ndarray, borders: Graph, areas: np.ndarray, *, smallest: float
) -> tuple[Tree, np.ndarray]:
    """`cut_tree` on the graph of the (H, W) superpixels of (F, 3, H, W) sRGB frames."""
    ties = region_graph(borders, joined([region_means(superpixels, to_hsv_cone(frame)) for frame in frames]))
    return cut_tree(ties, _SELF_WEIGHT_PER_PX * areas, areas, smallest=smallest, most_nodes=_MOST_FINE_NODES)


def smallest_part_px(grain_size_px: float) -> float:
    """The least area that a cut may leave, when parts are chosen by their shape."""
    return max(_SMALLEST_PART * grain_size_px**2, 8)


def _pixel_graph_factor(area_px: int, grain_size_px: float) -> float:
    """How many times to shrink an image for its pixel graph to be no larger than the paper's."""
    factor = (area_px / _MOST_PIXEL_NODES) ** 0.5
    if factor > max(1, grain_size_px / _SMALLEST_GRAIN_PX):
        raise GraphTooLargeError(
            f"the pixel graph takes at most {_MOST_PIXEL_NODES:,} pixels, and at that size these grains "
            f"would span under {_SMALLEST_GRAIN_PX} px; use the graph of regions"
        )
    return factor
