"""The model as one compiled function of one tile."""

import functools

import jax
import numpy as np

from ecpn_jax.compilation import activation_dtype
from ecpn_jax.inference.tiling import Network
from ecpn_jax.models import ECPN, ModelConfig
from ecpn_jax.weights import Weights
from ecpn_jax.weights.files import Variables


def tile_network(weights: Weights, dtype: str = "auto") -> Network:
    if dtype == "auto" and jax.default_backend() == "cpu" and weights.config.encoder == "efficientnet":
        dtype = "float32"  # on CPU, its convolutions gain from bfloat16 only in the backward pass
    variables = jax.device_put(weights.variables)
    return functools.partial(_logits, variables, config=weights.config, dtype=activation_dtype(dtype))


@functools.partial(jax.jit, static_argnames=("config", "dtype"))
def _logits(variables: Variables, frames: jax.Array, *, config: ModelConfig, dtype: np.dtype) -> jax.Array:
    logits, _ = ECPN(config, dtype).apply(variables, frames[None] / 255)
    return logits[0].transpose(2, 0, 1)
