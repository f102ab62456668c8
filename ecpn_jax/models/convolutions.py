"""Convolutions with TensorFlow's "same" padding. Every choice that depends on the platform is made here.

Each result has its input's dtype, whatever the kernel's.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import DTypeLike

from ecpn_jax.models import winograd

Corners = tuple[tuple[int, int], ...]
Pair = tuple[jax.Array, jax.Array]

_ONE_PIXEL = ((1, 1), (1, 1))
# With fewer inputs times outputs than this, a convolution waits for memory, not for its products.
_WIDE_KERNEL = 4096


def total(terms: Iterable[jax.Array]) -> jax.Array:
    """A short sum. As additions it fuses with its terms, where a reduction would store them."""
    return functools.reduce(jnp.add, terms)


def map_large(function: Callable[..., jax.Array], *arguments: Any) -> jax.Array:
    """`vmap`. A CPU takes the rows in turn, and again for the gradient, so that they stay in its cache."""

    def in_turn(*arguments: Any) -> jax.Array:
        return lax.map(jax.checkpoint(lambda row: function(*row), prevent_cse=False), arguments)

    return lax.platform_dependent(*arguments, cpu=in_turn, default=jax.vmap(function))


def channel_sums(x: jax.Array) -> jax.Array:
    """(B, H, W, C) to (C,). On CPU a reduction fuses with nothing, so strips are added first, which does."""

    def by_strips(x: jax.Array) -> jax.Array:
        rows = x.shape[1] // math.gcd(x.shape[1], 8)
        strips = total(x[:, top : top + rows] for top in range(0, x.shape[1], rows))
        return lax.optimization_barrier(strips).reshape(-1, x.shape[-1]).sum(axis=0)

    return lax.platform_dependent(x, cpu=by_strips, default=lambda x: x.sum((0, 1, 2)))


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


def _pad(x: jax.Array, padding: Corners = _ONE_PIXEL) -> jax.Array:
    return jnp.pad(x, ((0, 0), *padding, (0, 0)))


def _xla_conv(x: jax.Array, kernel: jax.Array, stride: int, padding: str | Corners) -> jax.Array:
    groups = x.shape[-1] // kernel.shape[2]
    layout = ("NHWC", "HWIO", "NHWC")
    kernel = kernel.astype(x.dtype)
    return lax.conv_general_dilated(x, kernel, (stride, stride), padding, None, None, layout, groups)


def _narrowed(a: jax.Array, b: jax.Array) -> Pair:
    """A product is taken in bfloat16 if either factor is."""
    dtype = min(a.dtype, b.dtype, key=lambda dtype: dtype.itemsize)
    return a.astype(dtype), b.astype(dtype)


def _dot(a: jax.Array, b: jax.Array, axes: tuple[int, int]) -> jax.Array:
    return jnp.tensordot(a, b, axes, preferred_element_type=jnp.float32).astype(a.dtype)


@jax.custom_vjp
def _matmul(a: jax.Array, b: jax.Array) -> jax.Array:
    """In float32, from factors of one dtype."""
    return jnp.dot(a, b, preferred_element_type=jnp.float32)


def _matmul_backward(inputs: Pair, grad: jax.Array) -> Pair:
    (a, b), grad = inputs, grad.astype(inputs[0].dtype)
    return _dot(grad, b, (1, 1)), _dot(a, grad, (0, 0))


_matmul.defvjp(lambda a, b: (_matmul(a, b), (a, b)), _matmul_backward)


@functools.partial(jax.custom_vjp, nondiff_argnums=(1, 2))
def per_channel(values: jax.Array, shape: tuple[int, ...], dtype: DTypeLike) -> jax.Array:
    """(C,) float32 repeated to (*shape, C). Its gradient is a matrix product, which beats a sum on CPU."""
    return jnp.broadcast_to(values.astype(dtype), (*shape, len(values)))


def _per_channel_backward(shape: tuple[int, ...], dtype: DTypeLike, _: None, grad: jax.Array) -> tuple:
    rows = grad.reshape(-1, grad.shape[-1])
    ones = lax.optimization_barrier(jnp.ones((8, len(rows)), dtype))
    return (jnp.dot(ones, rows, preferred_element_type=jnp.float32)[0],)


per_channel.defvjp(lambda values, *how: (per_channel(values, *how), None), _per_channel_backward)


def _by_patches(x: jax.Array, kernel: jax.Array, stride: int) -> jax.Array:
    """An unpadded convolution as one matrix product."""
    size, reach = len(kernel), (len(kernel) - 1) // stride
    if size > 1:
        x = jnp.pad(x, [(0, 0), *((0, -side % stride) for side in x.shape[1:3]), (0, 0)])
        batch, height, width, _ = x.shape
        phases = x.reshape(batch, height // stride, stride, width // stride, stride, -1).swapaxes(2, 3)
        shifts = dict(zip(_corners(reach + 1), windows(phases, _corners(reach + 1), reach), strict=True))
        taps = [shifts[i // stride, j // stride][..., i % stride, j % stride, :] for i, j in _corners(size)]
        x = jnp.concatenate(taps, axis=-1)
    factors = _narrowed(x.reshape(-1, x.shape[-1]), kernel.reshape(x.shape[-1], -1))
    return _matmul(*factors).astype(x.dtype).reshape(*x.shape[:-1], -1)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def _cpu_conv(x: jax.Array, kernel: jax.Array, stride: int, padding: Corners) -> jax.Array:
    """XLA's CPU convolution leaves bfloat16 hardware idle, and inside a loop its gradient crawls."""
    size, _, features_in, features = kernel.shape
    is_wide = features_in * features >= _WIDE_KERNEL
    if jnp.bfloat16 in (x.dtype, kernel.dtype) and is_wide and (size, stride) != (3, 1):
        return _by_patches(_pad(x, padding), kernel, stride)
    inputs = x.astype(jnp.float32), kernel.astype(jnp.float32)
    if is_wide and (size, stride) == (3, 1) and x.shape[1] % winograd.ROWS == 0:
        return winograd.winograd_conv(*inputs).astype(x.dtype)
    return _xla_conv(*inputs, stride, padding).astype(x.dtype)


def _cpu_conv_backward(stride: int, padding: Corners, inputs: Pair, grad: jax.Array) -> Pair:
    x, kernel = inputs
    x_grad, kernel_grad = jax.vjp(lambda x, kernel: _by_patches(_pad(x, padding), kernel, stride), x, kernel)[
        1
    ](grad)
    if stride == 1:  # written as a forward convolution, it stays fast
        rest = tuple((len(kernel) - 1 - before, len(kernel) - 1 - after) for before, after in padding)
        x_grad = _cpu_conv(grad, kernel[::-1, ::-1].swapaxes(2, 3), 1, rest)
    return x_grad, kernel_grad


_cpu_conv.defvjp(lambda x, kernel, *how: (_cpu_conv(x, kernel, *how), (x, kernel)), _cpu_conv_backward)


def _padded_conv(x: jax.Array, kernel: jax.Array, stride: int, padding: Corners) -> jax.Array:
    cpu, other = (functools.partial(f, stride=stride, padding=padding) for f in (_cpu_conv, _xla_conv))
    return lax.platform_dependent(x, kernel, cpu=cpu, default=other)


def conv(x: jax.Array, kernel: jax.Array, stride: int = 1) -> jax.Array:
    """Dense convolution with a (k, k, in, out) kernel: k is 3, or 1 with no stride."""
    if len(kernel) == 1:
        return _by_patches(x, kernel, 1)
    padding = lax.padtype_to_pads(x.shape[1:3], kernel.shape[:2], (stride, stride), "SAME")
    return _padded_conv(x, kernel, stride, tuple((int(before), int(after)) for before, after in padding))


def patch_conv(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A (7, 7, in, out) kernel at stride 4, with 3 pixels of padding. The sides are multiples of 4.

    That is a 2 x 2 convolution over blocks of 4 x 4 pixels, which is far quicker on CPU.
    """
    batch, height, width, features = x.shape
    blocks = x.reshape(batch, height // 4, 4, width // 4, 4 * features).swapaxes(2, 3)
    kernel = jnp.pad(kernel, ((1, 0), (1, 0), (0, 0), (0, 0))).reshape(2, 4, 2, 4 * features, -1)
    kernel = kernel.swapaxes(1, 2).reshape(2, 2, 16 * features, -1)
    return _padded_conv(blocks.reshape(*blocks.shape[:3], -1), kernel, 1, ((1, 0), (1, 0)))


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


def _shifted_sum_backward(inputs: Pair, grad: jax.Array) -> Pair:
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
    phases = _padded_conv(x, kernel, 1, _ONE_PIXEL)
    batch, height, width, _ = phases.shape
    stamped = phases.reshape(batch, height, width, stride, stride * features).swapaxes(2, 3)
    stamped = stamped.reshape(batch, height * stride, width * stride, features)
    return stamped[:, stride // 2 : -stride // 2, stride // 2 : -stride // 2]
