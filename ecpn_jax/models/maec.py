"""The multi-angle extinction consistency block (ECPN eq. 1-6).

Arrays here keep the pixels last, (..., A, H, W): seven angles are too few to fill a vector register.
"""

import functools

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp

from ecpn_jax.models.convolutions import windows
from ecpn_jax.models.layers import DepthwiseConv, SqueezeExcite, batch_norm

Offsets = tuple[tuple[int, int], ...]
CROSS: Offsets = ((-1, 0), (1, 0), (0, -1), (0, 1))


def _mix(frames: jax.Array, weights: jax.Array) -> jax.Array:
    return (frames[:, None] * weights[:, :, None, None]).sum(0)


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
    query = _mix(frames, centre_weights)
    reach = max(abs(step) for offset in offsets for step in offset)
    bordered = jnp.pad(frames, ((0, 0), (reach, reach), (reach, reach)), mode="edge")
    corners = tuple((reach + i, reach + j) for i, j in offsets)
    keys = jnp.stack(windows(_mix(bordered, neighbour_weights), corners, 2 * reach))
    likeness = jax.vmap(lambda key: (query * key).sum(0))(keys)
    return jax.vmap(jnp.multiply)(nn.softmax(likeness, axis=0), keys).sum(0)


def _near_identity(key: jax.Array, shape: tuple[int, int, int]) -> jax.Array:
    return jnp.eye(shape[-1]) + 0.1 * jax.random.normal(key, shape)


class MAEC(nn.Module):
    """(B, A, H, W, 3) crossed-polar frames in [0, 1] to one (B, H, W, 3) image with its edges enhanced.

    Each colour has its own ECE, squeeze-and-excitation and 3 x 3 convolution.
    """

    offsets: Offsets = CROSS

    @nn.compact
    def __call__(self, frames: jax.Array, *, train: bool = False) -> jax.Array:
        batch, angles, height, width, colours = frames.shape
        frames = jnp.moveaxis(frames, -1, 1).astype(jnp.float32)
        weights = [
            self.param(name, _near_identity, (colours, angles, angles)) for name in ("centre", "neighbour")
        ]
        per_colour = jax.vmap(functools.partial(extinction_consistency, offsets=self.offsets))
        enhanced = jax.vmap(per_colour, (0, None, None))(frames, *weights)
        x = nn.relu(jnp.concatenate([frames, enhanced], axis=2))

        excite = nn.vmap(SqueezeExcite, {"params": 0}, {"params": True}, in_axes=1, out_axes=1)
        x *= excite(2, nn.relu, name="se")(x.mean((3, 4)))[..., None, None]
        # A convolution to one channel per colour is a depthwise one, summed.
        x = DepthwiseConv(name="conv")(jnp.moveaxis(x.reshape(batch, -1, height, width), 1, -1))
        x = x @ jnp.repeat(jnp.eye(colours), 2 * angles, axis=0)
        return batch_norm(x, train=train, name="bn")
