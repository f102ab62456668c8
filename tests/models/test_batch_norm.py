import functools

import chex
import flax.linen as nn
import jax
import numpy as np
import pytest

from ecpn_jax.models.batch_norm import BatchNorm


@pytest.mark.parametrize(("train", "silu", "height"), [(True, True, 8), (True, False, 5), (False, True, 6)])
def test_values_statistics_and_gradients_are_flaxs(train, silu, height):
    rng = np.random.default_rng(0)
    x, grad = rng.normal(1, 2, (2, 2, height, 3, 4)).astype("f4")
    scale, bias, mean, variance = rng.uniform(0.5, 2, (4, 4)).astype("f4")

    @functools.partial(jax.jit, static_argnums=(0, 1))
    def with_gradients(module, activation):
        def apply(params, x):
            variables = {"params": params, "batch_stats": {"mean": mean, "var": variance}}
            y, changed = module.apply(variables, x, mutable="batch_stats")
            return activation(y), changed

        y, backward, changed = jax.vjp(apply, {"scale": scale, "bias": bias}, x, has_aux=True)
        return y, changed, backward(grad)

    chex.assert_trees_all_close(
        with_gradients(BatchNorm(train, silu), jax.nn.identity),
        with_gradients(
            nn.BatchNorm(not train, momentum=0.9, epsilon=1e-3), nn.silu if silu else jax.nn.identity
        ),
        rtol=1e-4,
        atol=1e-5,
    )
