"""Small layers. Each computes in the dtype of its input; parameters and statistics stay float32."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp

from ecpn_jax.models.convolutions import conv, depthwise_conv, per_channel, transposed_conv

_INIT = nn.initializers.lecun_normal()


def silu(x: jax.Array) -> jax.Array:
    """By tanh, which fuses with its users on CPU, where the sigmoid's division is stored."""
    half = x.astype(jnp.float32) / 2
    return (half * (1 + jnp.tanh(half))).astype(x.dtype)


class Conv(nn.Module):
    features: int
    size: int = 1
    stride: int = 1

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.param("kernel", _INIT, (self.size, self.size, x.shape[-1], self.features))
        return conv(x, kernel, self.stride)


class Linear(nn.Module):
    """A dense layer over the last axis."""

    features: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.param("kernel", _INIT, (x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return conv(x, kernel[None, None]) + per_channel(bias, x.shape[:-1], x.dtype)


class LayerNorm(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        scale, bias = (
            per_channel(self.param(name, init, x.shape[-1:]), x.shape[:-1], x.dtype)
            for name, init in (("scale", nn.initializers.ones), ("bias", nn.initializers.zeros))
        )
        return nn.standardize(x.astype(jnp.float32), epsilon=1e-6).astype(x.dtype) * scale + bias


class DepthwiseConv(nn.Module):
    stride: int = 1

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.param("kernel", _INIT, (3, 3, 1, x.shape[-1]))
        return depthwise_conv(x, kernel, self.stride)


def _bilinear_init(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    """Bilinear interpolation times a random mix of channels, so that training starts with no checkerboard."""
    tent = 1 - jnp.abs(jnp.arange(shape[0], dtype=jnp.float32) - (shape[0] - 1) / 2) / ((shape[0] + 1) // 2)
    return jnp.outer(tent, tent)[:, :, None, None] * _INIT(key, (1, 1, *shape[2:]))


class TransposedConv(nn.Module):
    features: int
    size: int
    stride: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.param("kernel", _bilinear_init, (self.size, self.size, x.shape[-1], self.features))
        return transposed_conv(x, kernel, self.stride)


class SqueezeExcite(nn.Module):
    """The gate of a squeeze-and-excitation block: (B, C) channel means to (B, C) weights in (0, 1)."""

    hidden: int
    activation: Callable[[jax.Array], jax.Array] = nn.silu

    @nn.compact
    def __call__(self, means: jax.Array) -> jax.Array:
        hidden = self.activation(nn.Dense(self.hidden, dtype=means.dtype, name="conv_reduce")(means))
        return nn.sigmoid(nn.Dense(means.shape[-1], dtype=means.dtype, name="conv_expand")(hidden))
