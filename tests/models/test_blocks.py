import chex
import flax.linen as nn
import jax
import numpy as np

from ecpn_jax.models.blocks import run_block


class Block(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.BatchNorm(False)(nn.Dense(3)(x))


class Chain(nn.Module):
    shares_traces: bool

    @nn.compact
    def __call__(self, x):
        for name in "ab":
            x = run_block(self, name, Block(parent=None), x) if self.shares_traces else Block(name=name)(x)
        return x


def test_blocks_act_as_plain_submodules_with_weights_of_their_own():
    x = np.random.default_rng(0).random((4, 3), "f4")
    variables = jax.jit(Chain(True).init)(jax.random.key(0, impl="rbg"), x)
    first, second = (variables["params"][name]["Dense_0"]["kernel"] for name in "ab")
    assert not np.allclose(first, second)
    ours, plain = (
        jax.jit(lambda chain=chain: chain.apply(variables, x, mutable="batch_stats"))()
        for chain in (Chain(True), Chain(False))
    )
    chex.assert_trees_all_close(ours, plain, atol=1e-6)
