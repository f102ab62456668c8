"""The BiDecoder (ECPN eq. 7-8) and the head that fuses its side outputs (eq. 9)."""

from collections.abc import Sequence
from typing import Literal

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp

from ecpn_jax.models.batch_norm import BatchNorm
from ecpn_jax.models.layers import Conv, DepthwiseConv, TransposedConv, silu

Links = Literal["none", "shallow_to_deep", "deep_to_shallow", "both"]
NECK_FEATURES = (24, 64, 96, 128)


class _Node(nn.Module):
    train: bool

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        y = Conv(x.shape[-1], name="pointwise")(DepthwiseConv(name="depthwise")(silu(x)))
        return BatchNorm(self.train, name="bn")(y)


class BiDecoder(nn.Module):
    """Passes a feature pyramid, finest first, from deep to shallow and back. Shapes are kept.

    Attributes:
      links: which of the two passes run. These are the paper's four decoders.
    """

    links: Links = "both"

    @nn.compact
    def __call__(self, taps: Sequence[jax.Array], *, train: bool = False) -> list[jax.Array]:
        chex.assert_rank(list(taps), 4)
        if self.links == "none":
            return [_Node(train, name=f"node_{level}")(tap) for level, tap in enumerate(taps)]
        maps, deepest = list(taps), len(taps) - 1
        if self.links != "shallow_to_deep":
            for level in reversed(range(deepest)):
                deeper = TransposedConv(taps[level].shape[-1], 3, 2, name=f"up_{level}")(maps[level + 1])
                maps[level] = _Node(train, name=f"up_node_{level}")(taps[level] + deeper)
        if self.links != "deep_to_shallow":
            for level in range(1, deepest + 1):
                shallower = Conv(taps[level].shape[-1], 3, 2, name=f"down_{level}")(maps[level - 1])
                maps[level] = _Node(train, name=f"down_node_{level}")(maps[level] + shallower)
                if level < deepest:
                    maps[level] += taps[level]
        return maps


class FusionHead(nn.Module):
    """Brings each level to full size and fuses them.

    Returns the (B, H, W, outputs) logits, and each level's side output of the same shape, all float32.
    """

    outputs: int = 1
    side_features: int = 1

    @nn.compact
    def __call__(
        self, maps: Sequence[jax.Array], *, train: bool = False
    ) -> tuple[jax.Array, list[jax.Array]]:
        sides = []
        for level, features in enumerate(maps):
            stride = 2 << level
            narrow = silu(Conv(self.side_features, name=f"narrow_{level}")(features))
            side = TransposedConv(self.outputs, 2 * stride, stride, name=f"side_{level}")(narrow)
            sides.append(side.astype(jnp.float32))
        fused = BatchNorm(train, name="bn")(jnp.concatenate(sides, axis=-1))
        return nn.Dense(self.outputs, name="fuse")(fused), sides


class FineHead(nn.Module):
    """The (B, H, W, outputs) float32 logits from the finest level alone, through one more convolution."""

    outputs: int
    features: int

    @nn.compact
    def __call__(self, finest: jax.Array, *, train: bool = False) -> jax.Array:
        x = BatchNorm(train, silu=True, name="bn")(Conv(self.features, 3, name="conv")(silu(finest)))
        logits = TransposedConv(self.outputs, 4, 2, name="up")(x).astype(jnp.float32)
        return logits + self.param("bias", nn.initializers.zeros, (self.outputs,))


class Neck(nn.Module):
    """Narrows and normalises a transformer's pyramid for the BiDecoder. Level 0 is narrow already."""

    @nn.compact
    def __call__(self, taps: Sequence[jax.Array], *, train: bool = False) -> list[jax.Array]:
        narrowed = [Conv(NECK_FEATURES[n], name=f"conv_{n}")(tap) if n else tap for n, tap in enumerate(taps)]
        return [BatchNorm(train, name=f"bn_{n}")(x) for n, x in enumerate(narrowed)]
