"""The default model's edges round a click, for results that have none or poor ones."""

import functools
import operator
from typing import TYPE_CHECKING

import numpy as np

from ecpn_jax.boxes import Box
from ecpn_jax.stack import Stack

# JAX takes seconds to import, so it waits for the first click.
if TYPE_CHECKING:
    from ecpn_jax.inference.tiling import Network
    from ecpn_jax.weights import Weights


def edges_round(stack: Stack, x: int, y: int, grain_size_px: float) -> tuple[Box, np.ndarray]:
    """A box round the pixel, and its uint8 edges. The box is one tile, zoomed for grains of that diameter."""
    from ecpn_jax.inference.closing import edge_strength
    from ecpn_jax.inference.zooms import predict_levels, zoom_for

    network, weights = _default_model()
    side_px = int(weights.tile_px / zoom_for(grain_size_px))
    box = _span_round(y, side_px, stack.shape[0]), _span_round(x, side_px, stack.shape[1])
    maps = predict_levels(network, weights, stack.map(operator.itemgetter(box)), grain_size_px)
    return box, edge_strength(maps)


@functools.cache
def _default_model() -> "tuple[Network, Weights]":
    from ecpn_jax.compilation import keep_compiled_programs
    from ecpn_jax.inference.network import tile_network
    from ecpn_jax.weights import load_weights

    keep_compiled_programs()
    weights = load_weights("default")
    return tile_network(weights), weights


def _span_round(middle: int, length: int, limit: int) -> slice:
    """Moved rather than cut at the ends of the image."""
    start = max(min(middle - length // 2, limit - length), 0)
    return slice(start, min(start + length, limit))
