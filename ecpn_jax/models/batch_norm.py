"""Batch normalisation, with Flax's variables and values and a gradient that keeps only the input."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax

from ecpn_jax.models import layers
from ecpn_jax.models.convolutions import channel_sums

_NEWEST_SHARE, _EPSILON = 0.1, 1e-3


class BatchNorm(nn.Module):
    """Of (B, H, W, C), with the constants of timm's TensorFlow ports, and perhaps SiLU after it."""

    train: bool
    silu: bool = False

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, x.shape[-1:])
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, x.shape[-1:])
        running_variance = self.variable("batch_stats", "var", jnp.ones, x.shape[-1:])
        mean, variance = running_mean.value, running_variance.value
        if self.train:
            mean, variance = _moments(lax.stop_gradient(x))
            if not self.is_initializing():
                running_mean.value += _NEWEST_SHARE * (mean - running_mean.value)
                running_variance.value += _NEWEST_SHARE * (variance - running_variance.value)
        return _normalised(self.train, self.silu, x, scale, bias, mean, lax.rsqrt(variance + _EPSILON))


def _moments(x: jax.Array) -> tuple[jax.Array, jax.Array]:
    x, count = x.astype(jnp.float32), x.size // x.shape[-1]
    mean = channel_sums(x) / count
    return mean, jnp.maximum(channel_sums(x * x) / count - mean**2, 0)


def _rescaled(x: jax.Array, scale: jax.Array, bias: jax.Array, mean: jax.Array, gain: jax.Array) -> jax.Array:
    return x * (scale * gain) + (bias - mean * scale * gain)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _normalised(moments_of_x: bool, silu: bool, x: jax.Array, *constants: jax.Array) -> jax.Array:
    y = _rescaled(x, *constants)
    return (layers.silu(y) if silu else y).astype(x.dtype)


def _normalised_backward(moments_of_x: bool, silu: bool, inputs: tuple, grad: jax.Array) -> tuple:
    """The barrier has the activation worked out again, where XLA would keep it from the forward pass."""
    (x, scale, bias, mean, gain), grad = lax.optimization_barrier((inputs, grad))
    grad, count = grad.astype(jnp.float32), x.size // x.shape[-1]
    if silu:
        half = _rescaled(x, scale, bias, mean, gain) / 2
        tanh = jnp.tanh(half)
        grad *= (1 + tanh) * (1 + half * (1 - tanh)) / 2
    standard = (x - mean) * gain
    scale_grad, bias_grad = channel_sums(grad * standard), channel_sums(grad)
    if moments_of_x:
        grad -= standard * (scale_grad / count) + bias_grad / count
    return (grad * (scale * gain)).astype(x.dtype), scale_grad, bias_grad, None, None


_normalised.defvjp(lambda *all: (_normalised(*all), all[2:]), _normalised_backward)
