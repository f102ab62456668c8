"""The multi-angle extinction consistency block (ECPN eq. 1-6).

Arrays here keep the pixels last, (..., A, H, W): seven angles are too few to fill a vector register.
"""

import functools
from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax

from ecpn_jax.models.batch_norm import BatchNorm
from ecpn_jax.models.convolutions import map_large, total, windows
from ecpn_jax.models.layers import SqueezeExcite

Offsets = tuple[tuple[int, int], ...]
CROSS: Offsets = ((-1, 0), (1, 0), (0, -1), (0, 1))


def _mix(frames: jax.Array, weights: jax.Array) -> jax.Array:
    return (weights.T @ frames.reshape(len(frames), -1)).reshape(frames.shape)


def _attend(query: jax.Array, neighbours: list[jax.Array]) -> jax.Array:
    """One pixel's softmax-weighted mean of its neighbours' (A,) curves.

    Without the barriers, XLA works each likeness out again for every use.
    """
    likeness = lax.optimization_barrier([total(jnp.unstack(query * neighbour)) for neighbour in neighbours])
    greatest = lax.stop_gradient(functools.reduce(jnp.maximum, likeness))
    odds = [jnp.exp(each - greatest) for each in likeness]
    shares = lax.optimization_barrier([each / total(odds) for each in odds])
    return total(map(jnp.multiply, shares, neighbours))


def extinction_consistency(
    frames: jax.Array, centre_weights: jax.Array, neighbour_weights: jax.Array, *, offsets: Offsets = CROSS
) -> jax.Array:
    """ECE (eq. 3-5): each pixel attends to the neighbours whose extinction curve is like its own.

    Args:
      frames: (A, H, W), one colour at A angles.
      centre_weights: (A, A), making the query.
      neighbour_weights: (A, A), making the keys, which are the values too.
      offsets: the (row, column) steps to the neighbours.

    Returns:
      (A, H, W) weighted mean of the neighbours' keys.
    """
    chex.assert_rank(frames, 3)
    chex.assert_shape([centre_weights, neighbour_weights], (len(frames), len(frames)))
    reach = max(abs(step) for offset in offsets for step in offset)
    bordered = jnp.pad(frames, ((0, 0), (reach, reach), (reach, reach)), mode="edge")
    neighbours = windows(bordered, tuple((reach + i, reach + j) for i, j in offsets), 2 * reach)
    # Keys are linear in the frames, so their weights act once on the query and once on the mean.
    query = _mix(frames, centre_weights @ neighbour_weights.T)
    attend_everywhere = jax.vmap(jax.vmap(_attend, 1, 1), 1, 1)
    return _mix(attend_everywhere(query, neighbours), neighbour_weights)


def _near_identity(key: jax.Array, shape: tuple[int, int, int]) -> jax.Array:
    return jnp.eye(shape[-1]) + 0.1 * jax.random.normal(key, shape)


def _shift(plane: jax.Array, row: int, column: int) -> jax.Array:
    """(H, W) as the tap at (row, column) of a 3 x 3 kernel sees it."""
    return lax.pad(plane, 0.0, [(1 - row, row - 1, 0), (1 - column, column - 1, 0)])


def _excitation() -> SqueezeExcite:
    return SqueezeExcite(2, nn.relu, parent=None)


def _excitation_for_each_colour(key: jax.Array, colours: int, channels: int) -> Any:
    keys = jax.random.split(key, colours)
    return jax.vmap(_excitation().init)(keys, jnp.zeros((colours, channels)))["params"]


def _enhance(frames: jax.Array, params: dict[str, Any], offsets: Offsets) -> jax.Array:
    """(A, H, W) frames of one colour to one (H, W) image."""
    frames = frames.astype(jnp.float32)
    consistent = extinction_consistency(frames, params["centre"], params["neighbour"], offsets=offsets)
    x = lax.optimization_barrier(nn.relu(jnp.concatenate([frames, consistent])).reshape(2 * len(frames), -1))
    gates = _excitation().apply({"params": params["se"]}, x.mean(axis=1))
    # The gates fold into the kernel, which mixes the channels for each tap before they are shifted.
    taps = jnp.unstack(((params["kernel"] * gates) @ x).reshape(9, *frames.shape[1:]))
    return total(_shift(plane, *divmod(tap, 3)) for tap, plane in enumerate(taps))


class MAEC(nn.Module):
    """(B, A, H, W, 3) crossed-polar frames in [0, 1] to one (B, H, W, 3) image with its edges enhanced.

    Each colour has its own ECE, squeeze-and-excitation and 3 x 3 convolution.
    """

    offsets: Offsets = CROSS

    @nn.compact
    def __call__(self, frames: jax.Array, *, train: bool = False) -> jax.Array:
        chex.assert_rank(frames, 5)
        batch, angles, height, width, colours = frames.shape
        kernel_init = nn.initializers.normal((18 * angles) ** -0.5)
        params = {
            "centre": self.param("centre", _near_identity, (colours, angles, angles)),
            "neighbour": self.param("neighbour", _near_identity, (colours, angles, angles)),
            "se": self.param("se", _excitation_for_each_colour, colours, 2 * angles),
            "kernel": self.param("kernel", kernel_init, (colours, 9, 2 * angles)),
        }
        planes = map_large(
            functools.partial(_enhance, offsets=self.offsets),
            jnp.moveaxis(frames, -1, 1).reshape(-1, angles, height, width),
            jax.tree.map(lambda array: jnp.concatenate([array] * batch), params),
        )
        images = lax.optimization_barrier(planes).reshape(batch, colours, height, width)
        return BatchNorm(train, name="bn")(jnp.moveaxis(images, 1, -1))
