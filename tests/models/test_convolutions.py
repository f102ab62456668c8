"""Each fast convolution, and its hand-written gradient, against XLA's own."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from ecpn_jax.models.convolutions import conv, depthwise_conv, transposed_conv

LAYOUT = ("NHWC", "HWIO", "NHWC")


def plain(x, kernel, stride):
    groups = x.shape[-1] // kernel.shape[2]
    return lax.conv_general_dilated(x, kernel, (stride, stride), "SAME", None, None, LAYOUT, groups)


def stamped(x, kernel, stride):
    size, (_, height, width, _) = len(kernel), x.shape
    full = lax.conv_general_dilated(
        x, kernel[::-1, ::-1], (1, 1), [(size - 1, 2 * stride)] * 2, (stride, stride), None, LAYOUT
    )
    return full[:, stride // 2 :, stride // 2 :][:, : height * stride, : width * stride]


@pytest.mark.parametrize(
    ("ours", "reference", "kernel_shape", "stride", "dtype"),
    [
        (conv, plain, (1, 1, 4, 5), 1, "float32"),
        (conv, plain, (3, 3, 4, 5), 1, "float32"),
        (conv, plain, (3, 3, 64, 65), 1, "float32"),
        (conv, plain, (3, 3, 64, 65), 1, "bfloat16"),
        (conv, plain, (3, 3, 4, 5), 2, "float32"),
        (conv, plain, (3, 3, 64, 65), 2, "bfloat16"),
        (depthwise_conv, plain, (3, 3, 1, 4), 1, "float32"),
        (depthwise_conv, plain, (3, 3, 1, 4), 2, "float32"),
        (transposed_conv, stamped, (3, 3, 4, 2), 2, "float32"),
        (transposed_conv, stamped, (8, 8, 4, 2), 4, "float32"),
    ],
)
def test_values_and_gradients(ours, reference, kernel_shape, stride, dtype):
    rng = np.random.default_rng(0)
    is_wide = kernel_shape[2] > 4  # and so takes the shortcuts, one of which needs rows in fours
    x_shape = (2, 8, 5, kernel_shape[2]) if is_wide else (6, 7, 10, 4)
    x, kernel = (rng.normal(size=shape).astype("f4") for shape in (x_shape, kernel_shape))

    @functools.partial(jax.jit, static_argnums=(0, 1))
    def with_gradients(function, dtype):
        y, backward = jax.vjp(
            lambda *a: function(*(b.astype(dtype) for b in a), stride).astype("f4"), x, kernel
        )
        return y, *backward(jnp.cos(jnp.arange(y.size, dtype="f4")).reshape(y.shape))

    for got, wanted in zip(with_gradients(ours, dtype), with_gradients(reference, "float32"), strict=True):
        np.testing.assert_allclose(
            got, wanted, atol=np.abs(wanted).max() * (1e-5 if dtype == "float32" else 0.03)
        )


@pytest.mark.parametrize("size", [1, 3])
def test_a_rounded_kernel_leaves_the_result_in_float32(size):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1, 7, 5, 64)).astype(jnp.bfloat16).astype("f4")
    kernel = rng.normal(size=(size, size, 64, 64)).astype(jnp.bfloat16)
    np.testing.assert_allclose(jax.jit(conv)(x, kernel), plain(x, kernel.astype("f4"), 1), atol=1e-3)
