"""A 3 x 3 convolution with half the products: Winograd's F(4, 3) down the columns (Lavin & Gray 2016).

Doing so along the rows too would halve them again, but spends as much on its transforms as it saves.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

ROWS = 4

_OF_INPUT = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_OF_KERNEL = np.array([(6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24)], "f4") / 24
_TO_OUTPUT = np.array(
    [(1, 0, 0, 0), (1, 1, 1, 1), (1, -1, 1, -1), (1, 2, 4, 8), (1, -2, 4, -8), (0, 0, 0, 1)], "f4"
)


def winograd_conv(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """(B, H, W, in) and (3, 3, in, out) in float32, with "same" padding. H is a multiple of `ROWS`."""
    batch, height, width, _ = x.shape
    groups = height // ROWS
    padded = lax.optimization_barrier(jnp.pad(x, ((0, 0), (1, ROWS - 1), (1, 1), (0, 0))))
    padded = padded.reshape(batch, groups + 1, ROWS, width + 2, -1)
    rows = [padded[:, row // ROWS :, row % ROWS][:, :groups] for row in range(ROWS + 2)]
    kernels = jnp.tensordot(_OF_KERNEL, kernel, 1)
    products = [
        lax.conv_general_dilated(
            _weighted_sum(factors, rows), one_row[None], (1, 1), "VALID", None, None, ("NHWC", "HWIO", "NHWC")
        )[:, :, None]
        for factors, one_row in zip(_OF_INPUT, kernels, strict=True)
    ]
    terms = [factors[:, None, None] * product for factors, product in zip(_TO_OUTPUT, products, strict=True)]
    return functools.reduce(jnp.add, terms).reshape(batch, height, width, -1)


def _weighted_sum(factors: Sequence[int], rows: Sequence[jax.Array]) -> jax.Array:
    return functools.reduce(
        jnp.add, [factor * row for factor, row in zip(factors, rows, strict=True) if factor]
    )
