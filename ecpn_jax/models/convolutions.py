"""Convolutions with TensorFlow's "same" padding. Every choice that depends on the platform is made here."""

import functools
import itertools
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax

Corners = tuple[tuple[int, int], ...]


def _corners(size: int) -> Corners:
    return tuple(itertools.product(range(size), range(size)))


@functools.partial(jax.custom_vjp, nondiff_argnums=(1, 2))
def windows(x: jax.Array, corners: Corners, margin: int) -> list[jax.Array]:
    """Views of axes 1 and 2 from each corner, `margin` pixels shorter than `x`.

    The barriers stop XLA from fusing padding into the arithmetic, which it then cannot vectorise on CPU.
    """
    x = lax.optimization_barrier(x)
    return [x[:, i : i + x.shape[1] - margin, j : j + x.shape[2] - margin] for i, j in corners]


def _windows_backward(corners: Corners, margin: int, _: None, grads: Sequence[jax.Array]) -> tuple[jax.Array]:
    padded = [
        jnp.pad(grad, ((0, 0), (i, margin - i), (j, margin - j)) + ((0, 0),) * (grad.ndim - 3))
        for grad, (i, j) in zip(grads, corners, strict=True)
    ]
    return (functools.reduce(jnp.add, lax.optimization_barrier(padded)),)


windows.defvjp(lambda x, corners, margin: (windows(x, corners, margin), None), _windows_backward)


def _pad(x: jax.Array, pixels: int = 1) -> jax.Array:
    return jnp.pad(x, ((0, 0), (pixels, pixels), (pixels, pixels), (0, 0)))


def _xla_conv(x: jax.Array, kernel: jax.Array, stride: int, padding: str | Corners) -> jax.Array:
    groups = x.shape[-1] // kernel.shape[2]
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (stride, stride), padding, None, None, layout, groups)


def _dot(a: jax.Array, b: jax.Array, axes: tuple[int, int]) -> jax.Array:
    return jnp.tensordot(a, b, axes, preferred_element_type=jnp.float32).astype(a.dtype)


@jax.custom_vjp
def _matmul(a: jax.Array, b: jax.Array) -> jax.Array:
    return _dot(a, b, (1, 0))


_matmul.defvjp(
    lambda a, b: (_matmul(a, b), (a, b)),
    lambda inputs, grad: (_dot(grad, inputs[1], (1, 1)), _dot(inputs[0], grad, (0, 0))),
)


def _unstrided_conv(x: jax.Array, kernel: jax.Array, padding: int) -> jax.Array:
    """On CPU, matrix products use bfloat16 hardware and convolutions do not."""
    size = len(kernel)

    def by_patches(x: jax.Array, kernel: jax.Array) -> jax.Array:
        patches = x if size == 1 else jnp.concatenate(windows(_pad(x, padding), _corners(size), size - 1), -1)
        product = _matmul(patches.reshape(-1, patches.shape[-1]), kernel.reshape(patches.shape[-1], -1))
        return product.reshape(*patches.shape[:-1], -1)

    by_xla = functools.partial(_xla_conv, stride=1, padding=((padding, padding),) * 2)
    if size == 1:
        return by_patches(x, kernel)
    if x.dtype == jnp.bfloat16:
        return lax.platform_dependent(x, kernel, cpu=by_patches, default=by_xla)
    return by_xla(x, kernel)


def conv(x: jax.Array, kernel: jax.Array, stride: int = 1) -> jax.Array:
    """Dense convolution with a (k, k, in, out) kernel, k odd."""
    return (
        _unstrided_conv(x, kernel, len(kernel) // 2) if stride == 1 else _xla_conv(x, kernel, stride, "SAME")
    )


def depthwise_conv(x: jax.Array, kernel: jax.Array, stride: int = 1) -> jax.Array:
    """Depthwise convolution with a (3, 3, 1, C) kernel. On CPU, XLA's own is some 30 times slower."""

    def by_shifts(x: jax.Array, kernel: jax.Array) -> jax.Array:
        first_row, first_column = ((side - 1) % stride for side in x.shape[1:3])
        return lax.slice(
            _shifted_sum(x, kernel), (0, first_row, first_column, 0), x.shape, (1, stride, stride, 1)
        )

    by_xla = functools.partial(_xla_conv, stride=stride, padding="SAME")
    return lax.platform_dependent(x, kernel, cpu=by_shifts, default=by_xla)


@jax.custom_vjp
def _shifted_sum(x: jax.Array, kernel: jax.Array) -> jax.Array:
    shifts = windows(_pad(x).astype(jnp.float32), _corners(3), 2)
    terms = [shift * kernel[tap].astype(jnp.float32) for shift, tap in zip(shifts, _corners(3), strict=True)]
    return functools.reduce(jnp.add, terms).astype(x.dtype)


def _shifted_sum_backward(
    inputs: tuple[jax.Array, jax.Array], grad: jax.Array
) -> tuple[jax.Array, jax.Array]:
    x, kernel = inputs
    # Adding parts of the batch first fuses with the shifts, and leaves the reduction little to read.
    part = len(x) // math.gcd(len(x), 8)
    products = [
        functools.reduce(
            jnp.add, [(shift * grad.astype(jnp.float32))[i : i + part] for i in range(0, len(x), part)]
        )
        for shift in windows(_pad(x).astype(jnp.float32), _corners(3), 2)
    ]
    kernel_grad = jnp.stack(products).sum((1, 2, 3)).reshape(kernel.shape)
    return _shifted_sum(grad, kernel[::-1, ::-1]), kernel_grad.astype(kernel.dtype)


_shifted_sum.defvjp(lambda x, kernel: (_shifted_sum(x, kernel), (x, kernel)), _shifted_sum_backward)


def transposed_conv(x: jax.Array, kernel: jax.Array, stride: int) -> jax.Array:
    """Upsample by an even `stride` with a (k, k, in, out) kernel, k <= 2 * stride.

    Each input pixel stamps the kernel on the output, from `stride / 2` before its own block. That is
    one 2 x 2 convolution to `stride ** 2` phases, which spends nothing on zeros.
    """
    size, _, features_in, features = kernel.shape
    kernel = jnp.pad(kernel, ((0, 2 * stride - size),) * 2 + ((0, 0),) * 2)
    kernel = kernel.reshape(2, stride, 2, stride, features_in, features)[::-1, :, ::-1]
    kernel = kernel.transpose(0, 2, 4, 1, 3, 5).reshape(2, 2, features_in, -1)
    phases = _unstrided_conv(x, kernel, padding=1)
    batch, height, width, _ = phases.shape
    stamped = phases.reshape(batch, height, width, stride, stride * features).swapaxes(2, 3)
    stamped = stamped.reshape(batch, height * stride, width * stride, features)
    return stamped[:, stride // 2 : -stride // 2, stride // 2 : -stride // 2]
