"""SLIC superpixels, with or without GL-SLIC's texture feature."""

import math

import numpy as np

from classical.checks import require_shape
from classical.clustering import cluster, grid_shape
from classical.colour import joined, to_lab
from classical.frames import as_frames, on_host, require_positive
from classical.regions import connect
from classical.texture import glbp
from classical.tiles import Array


def slic(
    image: Array,
    n_segments: int,
    *,
    mask: Array | None = None,
    compactness: float = 10.0,
    texture_weight: float = 0.0,
) -> np.ndarray:
    """Connected superpixels, (H, W) int32 from 1, and 0 outside the mask. See `slic_clusters`."""
    image, mask = on_host(image, mask)
    clusters = slic_clusters(
        image, n_segments, mask=mask, compactness=compactness, texture_weight=texture_weight
    )
    return absorb_fragments(clusters, n_segments)


def slic_clusters(
    image: Array,
    n_segments: int,
    *,
    mask: Array | None = None,
    compactness: float = 10.0,
    texture_weight: float = 0.0,
) -> Array:
    """Each pixel's cluster, (H, W) int32 from 1, and 0 outside the mask. A cluster may be in several pieces.

    Works under `jit` and `vmap`, with the numbers static.

    Args:
      image: grey (H, W), RGB (H, W, 3) or aligned frames (F, H, W, 3); uint8, uint16, or float in [0, 1].
      n_segments: about how many to make over the whole image. They are at least 4 px across.
      mask: (H, W) bool, False over what to leave out.
      compactness: the L*a*b* distance that counts as much as one grid step.
      texture_weight: the L*a*b* distance that one standard deviation of the GLBP feature counts as.
    """
    require_positive(n_segments=n_segments, compactness=compactness, texture_weight=texture_weight or None)
    frames = as_frames(image, mask)
    if not texture_weight:
        planes = frames.reshape(-1, *frames.shape[2:])
        return cluster(planes, n_segments, compactness=compactness, mask=mask, convert=_colours, vote=True)
    features, _ = slic_features(frames, mask=mask, texture_weight=texture_weight)
    return cluster(features, n_segments, compactness=compactness, mask=mask, vote=True)


def slic_features(
    frames: Array, *, mask: Array | None = None, texture_weight: float = 0.0
) -> tuple[Array, Array | None]:
    """What is clustered: L*, a* and b* of each of (F, 3, H, W) frames, then the weighted GLBP feature.

    Also returns that feature as it is, (H, W); None at weight 0. It is that of the frames' mean lightness.
    """
    labs = [to_lab(frame) for frame in frames]
    if not texture_weight:
        return joined(labs), None
    texture = glbp(sum(lab[0] for lab in labs) / len(labs), mask=mask)
    labs = [joined(labs), texture_weight * texture[None]]
    return texture.__array_namespace__().concatenate(labs), texture


def absorb_fragments(clusters: np.ndarray, n_segments: int) -> np.ndarray:
    """Connected superpixels from clusters: a piece under a quarter of a grid cell joins a neighbour."""
    require_shape(("H", "W"), clusters=clusters)
    return connect(
        clusters, smallest_px=clusters.size / math.prod(grid_shape(clusters.shape, n_segments)) / 4
    )


def _colours(planes: Array) -> Array:
    """`slic_features` without texture, of the (3 F, H, W) planes of F frames."""
    return slic_features(planes.reshape(-1, 3, *planes.shape[1:]))[0]
