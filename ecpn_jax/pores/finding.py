"""Where a thin section's pores are, by the dye of the epoxy that fills them."""

import numpy as np

from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips


def find_pores(stack: Stack, labels: np.ndarray) -> np.ndarray | None:
    """(H, W) bool, True on dyed epoxy; None when the sample shows no dye or has no plane frame."""
    if stack.plane is None:
        return None
    step = max(1, round(np.sqrt(labels.size / 40_000)))
    colours = stack.plane[::step, ::step]
    colours = colours.reshape(-1, 3) if stack.mask is None else colours[stack.mask[::step, ::step]]
    if not len(colours):
        return None
    clear = np.median(colours[colours[:, 0] >= np.percentile(colours[:, 0], 85)], axis=0)
    if np.mean(_blueness(colours, clear) > 0.6) < 0.003:
        return None
    return np.concatenate([_blueness(stack.plane[rows], clear) > 0.3 for rows in strips(stack.shape)])


def _blueness(colours: np.ndarray, clear: np.ndarray) -> np.ndarray:
    passed = (colours + np.float32(8)) / (clear + 8).astype(np.float32)
    return np.log((passed[..., 1] + passed[..., 2]) / (2 * passed[..., 0]))
