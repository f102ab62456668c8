"""The graphs that normalized cuts divide: the paper's, on pixels, and a far smaller one on superpixels."""

import functools
import itertools

import jax.numpy as jnp
import numpy as np
from scipy.special import logit

from classical.checks import require_shape
from classical.colour import joined, to_hsv_cone
from classical.graphs import Graph
from classical.tiles import Array, tiled

RADIUS_PX = 3
OFFSETS = tuple(
    (dy, dx)
    for dy, dx in itertools.product(range(-RADIUS_PX, RADIUS_PX + 1), repeat=2)
    if (dy, dx) > (0, 0) and dy**2 + dx**2 < RADIUS_PX**2
)
"""From a pixel to each later one within the radius."""

_WEAKEST_PIXEL_TIE = 1e-4  # weaker ties would leave every speck a component of its own
_WEAKEST_BORDER_TIE = 1e-4
_PLAIN_STRENGTH = 0.12  # an outline no stronger than this ties its two sides fully


@tiled(halo=RADIUS_PX, features=("C", "H", "W"))
def pixel_affinities(features: Array, *, delta_i: float = 0.07, delta_x: float = 4.0) -> Array:
    """Equation 6, from each pixel of (C, H, W) features to the one at each of `OFFSETS`. (offsets, H, W)."""
    height, width = features.shape[1:]

    def at(dy: int, dx: int) -> Array:
        return features[:, RADIUS_PX + dy : height - RADIUS_PX + dy, RADIUS_PX + dx : width - RADIUS_PX + dx]

    unlike = jnp.stack([sum((at(0, 0) - at(*offset)) ** 2) for offset in OFFSETS])
    apart = np.square(OFFSETS, dtype=np.float32).sum(axis=1)[:, None, None]
    return jnp.exp(-unlike / delta_i**2 - apart / delta_x**2)


def pixel_graph(frames: np.ndarray, pixels: np.ndarray) -> Graph:
    """The paper's graph of (F, 3, H, W) sRGB frames. (H, W) `pixels` numbers the nodes from 1; 0 is none."""
    require_shape(("F", 3, "H", "W"), frames=frames)
    require_shape(frames.shape[2:], pixels=pixels)
    affinities = pixel_affinities(joined([to_hsv_cone(frame) for frame in frames]))
    padded = np.pad(pixels, RADIUS_PX)
    shifted = functools.partial(np.roll, padded, axis=(0, 1))
    others = np.stack([shifted((-dy, -dx)) for dy, dx in OFFSETS])[
        :, RADIUS_PX:-RADIUS_PX, RADIUS_PX:-RADIUS_PX
    ]
    linked = (pixels > 0) & (others > 0)
    weights = affinities[linked].astype(float) + _WEAKEST_PIXEL_TIE
    return Graph(np.broadcast_to(pixels, others.shape)[linked] - 1, others[linked] - 1, weights, pixels.max())


def region_graph(borders: Graph, colours: np.ndarray, *, delta_i: float = 0.6) -> Graph:
    """Equation 6 between touching regions of (C, N) mean colours, weakened by the outline between them.

    `borders` is from `region_borders`. A tie is proportional to the border's length, as it would be if the
    ties of the regions' pixels were summed.
    """
    require_shape(("C", "N"), colours=colours)
    length, outline = borders.weights
    odds = np.maximum(logit(np.minimum(outline / length, 0.9999)) - logit(_PLAIN_STRENGTH), 0)
    ties = np.exp(-1.1 * odds - (borders.distances(colours) / delta_i) ** 2)
    return borders._replace(weights=length * (ties + _WEAKEST_BORDER_TIE))
