"""The multi-angle extinction consistency block (ECPN eq. 1-6).

Arrays here keep the pixels last, (..., A, H, W): seven angles are too few to fill a vector register.
"""

import functools
from collections.abc import Iterable

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax

from ecpn_jax.models.convolutions import windows
from ecpn_jax.models.layers import SqueezeExcite, batch_norm

Offsets = tuple[tuple[int, int], ...]
CROSS: Offsets = ((-1, 0), (1, 0), (0, -1), (0, 1))


def _total(terms: Iterable[jax.Array]) -> jax.Array:
    """A short sum. As additions it fuses with its terms, where a reduction would store them."""
    return functools.reduce(jnp.add, terms)


def _mix(frames: jax.Array, weights: jax.Array) -> jax.Array:
    return (weights.T @ frames.reshape(len(frames), -1)).reshape(frames.shape)


def _attend(query: jax.Array, neighbours: list[jax.Array]) -> jax.Array:
    """One pixel's softmax-weighted mean of its neighbours' (A,) curves."""
    likeness = [_total(jnp.unstack(query * neighbour)) for neighbour in neighbours]
    greatest = lax.stop_gradient(functools.reduce(jnp.maximum, likeness))
    shares = [jnp.exp(each - greatest) for each in likeness]
    return _total(map(jnp.multiply, shares, neighbours)) / _total(shares)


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


def _shift(planes: jax.Array, row: int, column: int) -> jax.Array:
    """(B, C, H, W) as the tap at (row, column) of a 3 x 3 kernel sees it."""
    return lax.pad(planes, 0.0, [(0, 0, 0), (0, 0, 0), (1 - row, row - 1, 0), (1 - column, column - 1, 0)])


class MAEC(nn.Module):
    """(B, A, H, W, 3) crossed-polar frames in [0, 1] to one (B, H, W, 3) image with its edges enhanced.

    Each colour has its own ECE, squeeze-and-excitation and 3 x 3 convolution.
    """

    offsets: Offsets = CROSS

    @nn.compact
    def __call__(self, frames: jax.Array, *, train: bool = False) -> jax.Array:
        chex.assert_rank(frames, 5)
        batch, angles, height, width, colours = frames.shape
        frames = jnp.moveaxis(frames, -1, 1).astype(jnp.float32)
        weights = [
            self.param(name, _near_identity, (colours, angles, angles)) for name in ("centre", "neighbour")
        ]
        per_colour = jax.vmap(functools.partial(extinction_consistency, offsets=self.offsets))
        enhanced = jax.vmap(per_colour, (0, None, None))(frames, *weights)
        x = nn.relu(jnp.concatenate([frames, enhanced], axis=2))

        excite = nn.vmap(SqueezeExcite, {"params": 0}, {"params": True}, in_axes=1, out_axes=1)
        gates = excite(2, nn.relu, name="se")(x.mean((3, 4)))
        # The gates fold into the kernel, which mixes the channels for each tap before they are shifted.
        kernel = self.param("kernel", nn.initializers.normal((18 * angles) ** -0.5), (colours, 9, 2 * angles))
        taps = (kernel * gates[:, :, None]) @ x.reshape(batch, colours, 2 * angles, -1)
        planes = jnp.unstack(taps.reshape(batch, colours, 9, height, width), axis=2)
        shifted = [_shift(plane, *divmod(tap, 3)) for tap, plane in enumerate(planes)]
        x = batch_norm(_total(shifted), train=train, name="bn", axis=1)
        return jnp.moveaxis(x, 1, -1)
