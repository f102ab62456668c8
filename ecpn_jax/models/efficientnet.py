"""EfficientNetV2-S (Tan & Le 2021) as a feature pyramid. Parameters are named as in timm."""

import functools
from typing import Literal, NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp

from ecpn_jax.models.batch_norm import BatchNorm
from ecpn_jax.models.blocks import run_block
from ecpn_jax.models.layers import Conv, DepthwiseConv, SqueezeExcite


class Stage(NamedTuple):
    block: Literal["conv", "fused", "mbconv"]
    repeats: int
    expansion: int
    features: int
    stride: int


STEM_FEATURES = 24
STAGES = (
    Stage("conv", repeats=2, expansion=1, features=24, stride=1),
    Stage("fused", repeats=4, expansion=4, features=48, stride=2),
    Stage("fused", repeats=4, expansion=4, features=64, stride=2),
    Stage("mbconv", repeats=6, expansion=4, features=128, stride=2),
    Stage("mbconv", repeats=9, expansion=6, features=160, stride=1),
    Stage("mbconv", repeats=15, expansion=6, features=256, stride=2),
)


class Block(nn.Module):
    stage: Stage
    stride: int
    train: bool

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        norm = functools.partial(BatchNorm, self.train)
        hidden, features = x.shape[-1] * self.stage.expansion, self.stage.features
        if self.stage.block == "conv":
            y = norm(silu=True, name="bn1")(Conv(features, 3, self.stride, name="conv")(x))
        elif self.stage.block == "fused":
            y = norm(silu=True, name="bn1")(Conv(hidden, 3, self.stride, name="conv_exp")(x))
            y = norm(name="bn2")(Conv(features, name="conv_pwl")(y))
        else:
            y = norm(silu=True, name="bn1")(Conv(hidden, name="conv_pw")(x))
            y = norm(silu=True, name="bn2")(DepthwiseConv(self.stride, name="conv_dw")(y))
            y = y.astype(jnp.float32)  # or the gates' gradient is summed in bfloat16
            y *= SqueezeExcite(x.shape[-1] // 4, name="se")(y.mean((1, 2)))[:, None, None]
            y = norm(name="bn3")(Conv(features, name="conv_pwl")(y.astype(x.dtype)))
        return x + y if self.stride == 1 and x.shape[-1] == features else y


class EfficientNetV2(nn.Module):
    """Images in [-1, 1] to the last feature map at each stride, finest (stride 2) first.

    Attributes:
      stages: the stage table.
      remat: recompute each block in the backward pass, to save memory.
    """

    stages: tuple[Stage, ...] = STAGES
    remat: bool = False

    @nn.compact
    def __call__(self, images: jax.Array, *, train: bool = False) -> list[jax.Array]:
        chex.assert_rank(images, 4)
        block = nn.remat(Block) if self.remat else Block
        x = BatchNorm(train, silu=True, name="bn1")(Conv(STEM_FEATURES, 3, 2, name="conv_stem")(images))
        taps = []
        for number, stage in enumerate(self.stages):
            if stage.stride > 1:
                taps.append(x)
            for repeat in range(stage.repeats):
                stride = 1 if repeat else stage.stride
                x = run_block(self, f"blocks_{number}_{repeat}", block(stage, stride, train, parent=None), x)
        return [*taps, x]
