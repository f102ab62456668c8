"""Weights made ready for inference in bfloat16."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import path_aware_map


def for_inference(variables: Any, dtype: np.dtype) -> tuple[Any, np.dtype]:
    """The variables and the `ECPN.dtype` that multiply in `dtype` soonest.

    The encoder's kernels are rounded here, once, and their products follow them. A CPU has only those
    products in bfloat16, so between them it is quicker, and closer, to stay in float32.
    """

    def rounded(path: tuple, array: jax.Array) -> jax.Array:
        is_large = path[1] == "encoder" and path[-1] == "kernel" and "se" not in path
        return array.astype(dtype) if is_large else array

    between = jnp.dtype("float32") if jax.default_backend() == "cpu" else dtype
    return path_aware_map(rounded, variables), between
