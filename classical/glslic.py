"""GL-SLIC (Minerals 2024, 14(8), 799), from image to grains."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from classical.clustering import cluster
from classical.colour import joined, to_ycbcr, white_level
from classical.frames import as_frames, on_host, require_choice, require_positive
from classical.grain_size import estimate_grain_size
from classical.merging import merge_breadth_first, merge_tree
from classical.regions import region_borders, region_means, relabel
from classical.scaling import shrink, shrink_mask, working_factor
from classical.selection import find_cues, select_grains
from classical.superpixels import absorb_fragments, slic_features
from classical.tiles import Array

Merging = Literal["best-first", "breadth-first", "none"]

_STEPS_PER_GRAIN = 7


class GlSlic(NamedTuple):
    """What `gl_slic` found.

    Attributes:
      labels: (H, W) int32. Grains are connected and numbered from 1; 0 is no grain.
      superpixels: (H, W) int32, likewise, before merging.
      texture: (H, W) float32 GLBP feature; None if its weight is 0.
      edges: (H, W) float32 outline strength, from 0 to 1.
      grain_size_px: as estimated or given.
    """

    labels: np.ndarray
    superpixels: np.ndarray
    texture: np.ndarray | None
    edges: np.ndarray
    grain_size_px: float


def gl_slic(
    image: Array,
    *,
    mask: Array | None = None,
    grain_size_px: float | None = None,
    n_segments: int | None = None,
    compactness: float = 10.0,
    texture_weight: float = 3.0,
    merging: Merging = "best-first",
    threshold: float = 0.05,
    plane_light: bool = True,
) -> GlSlic:
    """Find grains by clustering colour, position and texture into superpixels, and merging those.

    Args:
      image, mask, compactness, texture_weight: as for `slic_clusters`.
      grain_size_px: the typical grain's diameter; estimated from scan lines unless given.
      n_segments: about how many superpixels to make; by default seven fit across a grain.
      merging: "best-first" keeps the most grain-like regions that arise as the most alike neighbours join,
        and leaves the rest as no grain. "breadth-first" is the paper's rule. "none" keeps the superpixels.
      threshold: t of the breadth-first rule, from 0 to 1.
      plane_light: whether the first frame is plane light or an ordinary photo, in which deep blue is epoxy.
    """
    require_positive(grain_size_px=grain_size_px, n_segments=n_segments, compactness=compactness)
    require_positive(texture_weight=texture_weight or None)
    require_choice("merging", merging, get_args(Merging))
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be from 0 to 1, not {threshold}")
    image, mask = on_host(image, mask)
    frames = as_frames(image, mask)
    shape = frames.shape[2:]
    grain_size_px = grain_size_px or estimate_grain_size(frames, mask=mask)
    n_segments = n_segments or int(np.ceil(np.prod(shape) * (_STEPS_PER_GRAIN / grain_size_px) ** 2))

    features, texture = slic_features(frames, mask=mask, texture_weight=texture_weight)
    superpixels = absorb_fragments(
        cluster(features, n_segments, compactness=compactness, mask=mask), n_segments
    )
    del features

    factor = working_factor(grain_size_px, shape)
    small_frames, small_mask = shrink(frames, factor), shrink_mask(mask, factor)
    cues = find_cues(small_frames, grain_size_px / factor, mask=small_mask, plane_light=plane_light).resized(
        shape
    )
    labels = superpixels
    if merging != "none":
        borders, colours = region_borders(superpixels, cues.outline), mean_colours(superpixels, frames)
        if merging == "breadth-first":
            labels = relabel(superpixels, 1 + merge_breadth_first(borders, colours, threshold=threshold))
        else:
            tree = merge_tree(borders, np.bincount(superpixels.ravel())[1:], colours)
            labels = select_grains(tree, superpixels, borders, cues, grain_size_px)
    return GlSlic(labels, superpixels, texture, cues.outline, grain_size_px)


def mean_colours(superpixels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The mean YCbCr of superpixels 1 to N in each of (F, 3, H, W) sRGB frames, (3 F, N)."""
    means = (region_means(superpixels, frame) / white_level(frame) for frame in frames)
    return joined([to_ycbcr(rgb[:, None])[:, 0] for rgb in means])
