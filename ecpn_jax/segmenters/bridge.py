"""Between stacks and the bare arrays of the `classical` package."""

import numpy as np

from ecpn_jax.extinction import can_fit, crossed_at
from ecpn_jax.stack import Segmentation, Stack
from ecpn_jax.strips import strips

_ANGLES_DEG = (0, 30, 60)


def frames_of(stack: Stack) -> np.ndarray:
    """(F, H, W, 3) uint8, plane light first.

    More than three crossed frames give way to three points of their extinction curve, which hold all of it
    with less noise, at a fraction of the cost.
    """
    if len(stack.crossed) <= len(_ANGLES_DEG) or not can_fit(stack.angles_deg):
        return np.stack(stack.frames)
    frames = np.empty(((stack.plane is not None) + len(_ANGLES_DEG), *stack.shape, 3), np.uint8)
    frames[0] = stack.frames[0]
    for rows in strips((stack.shape[0], stack.shape[1] * len(stack.crossed))):
        strip = Stack(crossed=tuple(frame[rows] for frame in stack.crossed), angles_deg=stack.angles_deg)
        frames[-len(_ANGLES_DEG) :, rows] = crossed_at(strip, _ANGLES_DEG)
    return frames


def segmentation_of(labels: np.ndarray, edges: np.ndarray, **details: float) -> Segmentation:
    """`edges` runs from 0 to 1."""
    return Segmentation(labels, (255 * edges + 0.5).astype(np.uint8), details=details)
