"""The model as one compiled function of a batch of tiles."""

import functools
import threading

import jax
import jax.numpy as jnp
import numpy as np

from ecpn_jax.compilation import activation_dtype
from ecpn_jax.inference.maps import LEVELS_PER_LOGIT
from ecpn_jax.inference.tiling import Network
from ecpn_jax.machine import usable_cores
from ecpn_jax.models import ECPN, ModelConfig
from ecpn_jax.models.precision import for_inference
from ecpn_jax.weights import Weights
from ecpn_jax.weights.files import Variables

_LARGEST_LOGIT = 10
# On a CPU, a batch is no quicker than its tiles one by one, and would have to be filled up.
_ACCELERATOR_BATCH_PIXELS = 16 * 256**2
# One batch runs while others are cut and added. On a CPU, one tile cannot keep even two cores busy.
_ACCELERATOR_AT_ONCE, _MOST_CPU_AT_ONCE = 3, 8


def has_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def tile_network(weights: Weights, dtype: str = "auto", batch: int | None = None) -> Network:
    """It may be called from several threads. By default, `batch` suits the device."""
    rounded, between = for_inference(weights.variables, activation_dtype(dtype))
    size = batch or max(has_accelerator() * _ACCELERATOR_BATCH_PIXELS // weights.tile_px**2, 1)
    device = jax.device_put(0).device  # the caller's default, which other threads do not see
    variables, one_compilation = jax.device_put(rounded, device), threading.Lock()
    compiled = functools.partial(_levels, variables, config=weights.config, dtype=between)
    known_shapes: set[tuple[int, ...]] = set()

    def run(frames: np.ndarray, ramps: np.ndarray) -> jax.Array:
        frames, ramps = _filled_up(frames, size), _filled_up(ramps, size)
        if frames.shape not in known_shapes:
            with one_compilation:
                levels = compiled(frames, ramps)
            known_shapes.add(frames.shape)
        else:
            levels = compiled(frames, ramps)
        return levels

    at_once = _ACCELERATOR_AT_ONCE if has_accelerator() else min(usable_cores(), _MOST_CPU_AT_ONCE)
    return Network(run, size, at_once)


def _filled_up(tiles: np.ndarray, size: int) -> np.ndarray:
    if len(tiles) == size:
        return tiles
    return np.concatenate([tiles, np.zeros((size - len(tiles), *tiles.shape[1:]), tiles.dtype)])


@functools.partial(jax.jit, static_argnames=("config", "dtype"))
def _levels(
    variables: Variables, frames: jax.Array, ramps: jax.Array, *, config: ModelConfig, dtype: np.dtype
) -> jax.Array:
    logits, _ = ECPN(config, dtype).apply(variables, frames / 255)
    shares = ramps[:, None, 0, :, None] * ramps[:, None, 1, None, :]
    levels = logits.transpose(0, 3, 1, 2).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT) * (LEVELS_PER_LOGIT * shares)
    return jnp.rint(levels).astype(jnp.int8)
