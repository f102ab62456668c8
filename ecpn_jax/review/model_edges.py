"""The default model's edges round a click, for results that have none of their own."""

import operator

import numpy as np

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack


def edges_round(stack: Stack, x: int, y: int, grain_size_px: float) -> tuple[Box, np.ndarray]:
    """A box that holds the pixel, and its uint8 edges. Grains of that diameter span about a fifth of it."""
    side_px = round(256 * max(grain_size_px / 56, 0.5))
    top, left = (
        np.clip(at - side_px // 2, 0, max(n - side_px, 0)) for at, n in zip((y, x), stack.shape, strict=True)
    )
    box = box_of(top, left, min(top + side_px, stack.shape[0]), min(left + side_px, stack.shape[1]))
    return box, load_segmenter("ecpn", {"grain_size_px": grain_size_px})(
        stack.map(operator.itemgetter(box))
    ).edges
