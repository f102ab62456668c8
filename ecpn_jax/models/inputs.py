"""A stack of any frames, as the fixed set that a model takes."""

import dataclasses

import numpy as np

from ecpn_jax.extinction import crossed_at
from ecpn_jax.models.ecpn import ModelConfig
from ecpn_jax.stack import Stack


def model_frames(stack: Stack, config: ModelConfig) -> np.ndarray:
    """(config.frames, H, W, 3) uint8, black where the stack has no frame of that kind."""
    if not stack.crossed and not config.plane_light:
        stack = dataclasses.replace(stack, crossed=stack.frames, angles_deg=None)
    frames = np.zeros((config.frames, *stack.shape, 3), np.uint8)
    if config.plane_light and stack.plane is not None:
        frames[0] = stack.plane
    if stack.crossed:
        frames[int(config.plane_light) :] = crossed_at(stack, config.angles_deg)
    return frames
