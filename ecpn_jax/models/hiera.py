"""The image encoder of SAM 2.1 tiny (Ravi et al. 2024), a Hiera transformer, as a feature pyramid.

It has the first three of the four stages. Parameters are named as in the `transformers` library.
"""

import functools
from typing import NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from ecpn_jax.models.blocks import run_block
from ecpn_jax.models.convolutions import patch_conv
from ecpn_jax.models.layers import LayerNorm, Linear


class Stage(NamedTuple):
    """`window` is the side of the squares of tokens that attend to each other; None is the whole map."""

    repeats: int
    features: int
    window: int | None


STAGES = (
    Stage(repeats=1, features=96, window=8),
    Stage(repeats=2, features=192, window=4),
    # SAM alternates windows of 14 tokens with the whole map. A tile is hardly larger than such a window.
    Stage(repeats=7, features=384, window=None),
)
# The first stage's windows must tile the image.
STRIDE = 32

_HEAD_FEATURES = 96
_PRETRAINED_TOKENS = 256


def _in_z_order(x: jax.Array) -> jax.Array:
    """(B, H, W, C) as (B, H * W, C), so that every square of 2, 4 or 8 tokens a side is a run."""
    batch, height, width, features = x.shape
    x = x.reshape(batch, height // 8, 2, 2, 2, width // 8, 2, 2, 2, features)
    return x.transpose(0, 1, 5, 2, 6, 3, 7, 4, 8, 9).reshape(batch, -1, features)


def _as_map(x: jax.Array, rows: int, columns: int) -> jax.Array:
    """Undoes `_in_z_order`, after any pooling. The map has `rows` by `columns` of its largest squares."""
    levels = (x.shape[1] // (rows * columns)).bit_length() // 2
    x = x.reshape(len(x), rows, columns, *[2, 2] * levels, -1)
    x = x.transpose(0, *range(1, x.ndim - 1, 2), *range(2, x.ndim - 1, 2), x.ndim - 1)
    return x.reshape(len(x), rows << levels, columns << levels, -1)


@jax.custom_jvp
def _pooled(x: jax.Array) -> jax.Array:
    """The maximum of each run of four tokens."""
    return functools.reduce(jnp.maximum, jnp.unstack(x.reshape(len(x), -1, 4, x.shape[-1]), axis=2))


@_pooled.defjvp
def _pooled_tangent(primals: tuple[jax.Array], tangents: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
    """Tied tokens each get the whole gradient, which saves counting them."""
    greatest = _pooled(*primals)
    runs, changes = (y.reshape(len(y), -1, 4, y.shape[-1]) for y in (*primals, *tangents))
    return greatest, jnp.where(runs == greatest[:, :, None], changes, 0).sum(axis=2)


class Attention(nn.Module):
    """Self-attention within windows. With `pool`, there is a query, and a result, for every four tokens."""

    features: int
    window: int | None
    pool: bool

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        query, key, value = (Linear(self.features, name=name)(x) for name in ("query", "key", "value"))
        query = _pooled(query) if self.pool else query
        windows = len(x) * (x.shape[1] // self.window**2 if self.window else 1)
        shape = (windows, -1, self.features // _HEAD_FEATURES, _HEAD_FEATURES)
        # In float32: on CPU, small batched products are slower in bfloat16.
        queries, keys, values = (
            y.reshape(shape).swapaxes(1, 2).astype(jnp.float32) for y in (query, key, value)
        )
        mixed = nn.softmax(queries @ keys.mT * _HEAD_FEATURES**-0.5) @ values
        return Linear(self.features, name="proj")(mixed.astype(x.dtype).swapaxes(1, 2).reshape(query.shape))


class Mlp(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        hidden = Linear(4 * x.shape[-1], name="proj_in")(x)
        return Linear(x.shape[-1], name="proj_out")(_gelu(hidden))


@functools.partial(jax.checkpoint, prevent_cse=False)
def _gelu(x: jax.Array) -> jax.Array:
    return nn.gelu(x.astype(jnp.float32)).astype(x.dtype)


class Block(nn.Module):
    """A transformer block on (B, N, C) tokens. One that widens them also pools them."""

    features: int
    window: int | None

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        y, pool = LayerNorm(name="layer_norm1")(x), x.shape[-1] != self.features
        if pool:
            x = _pooled(Linear(self.features, name="proj")(y))
        x += Attention(self.features, self.window, pool, name="attn")(y)
        return x + Mlp(name="mlp")(LayerNorm(name="layer_norm2")(x))


def _bicubic_weights(samples: int, tokens: int) -> np.ndarray:
    """(tokens, samples) that stretch the samples over SAM's own image; a smaller one is its middle."""
    whole = max(tokens, _PRETRAINED_TOKENS)
    places = (np.arange(tokens) + (whole - tokens) // 2 + 0.5) * samples / whole - 0.5
    knots = np.arange(-2, samples + 2)
    away = np.abs(places[:, None] - knots)
    near, far = (1.25 * away - 2.25) * away**2 + 1, -0.75 * (away - 1) * (away - 2) ** 2
    weights = np.select([away < 1, away < 2], [near, far])
    return (weights @ np.eye(samples)[knots.clip(0, samples - 1)]).astype(np.float32)


class Hiera(nn.Module):
    """(B, H, W, C) images to feature maps at strides 4, 8 and 16. H and W are multiples of `STRIDE`.

    Attributes:
      stages: the stage table.
      remat: recompute each block in the backward pass, to save memory.
    """

    stages: tuple[Stage, ...] = STAGES
    remat: bool = False

    @nn.compact
    def __call__(self, images: jax.Array, hints: jax.Array | float = 0.0) -> list[jax.Array]:
        """`hints` are added to the (B, H / 4, W / 4, 96) embedded patches."""
        chex.assert_rank(images, 4)
        features, window = self.stages[0].features, self.stages[0].window
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (7, 7, images.shape[-1], features))
        x = patch_conv(images, kernel)
        _, height, width, _ = x.shape
        small = nn.initializers.normal(0.02)
        overall = self.param("pos_embed", small, (7, 7, features))
        in_window = self.param("pos_embed_window", small, (window, window, features))
        position = jnp.einsum("hi,wj,ijc->hwc", *(_bicubic_weights(7, n) for n in (height, width)), overall)
        position += jnp.tile(in_window, (height // len(in_window), width // len(in_window), 1))
        x += (position + self.param("bias", nn.initializers.zeros, (features,))).astype(x.dtype) + hints
        x = _in_z_order(x)

        block, taps, number = nn.remat(Block) if self.remat else Block, [], 0
        for stage in self.stages:
            for _ in range(stage.repeats):
                x = run_block(self, f"blocks_{number}", block(stage.features, window, parent=None), x)
                window, number = stage.window, number + 1  # a stage's first block has the window before it
            taps.append(_as_map(x, height // 8, width // 8))
        return taps
