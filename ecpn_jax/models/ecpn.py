"""The Extinction Consistency Perception Network (doi 10.1007/s40747-023-01208-y)."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from ecpn_jax.config import require
from ecpn_jax.models import hiera
from ecpn_jax.models.convolutions import conv
from ecpn_jax.models.decoder import NECK_FEATURES, BiDecoder, FineHead, FusionHead, Links, Neck
from ecpn_jax.models.efficientnet import STAGES, EfficientNetV2, Stage
from ecpn_jax.models.layers import Conv
from ecpn_jax.models.maec import CROSS, MAEC, Offsets

# The channels of the logits. A model without `grain_outputs` has only the first.
EDGE, INSIDE, DEPTH, SIZE = range(4)
# The SIZE channel is log2(diameter / this).
REFERENCE_DIAMETER_PX = 32.0

_TYPICAL_CROSSED_LEVEL, _HINT_GAIN = 0.3, 0.05


@dataclass(frozen=True)
class ModelConfig:
    """The architecture. The defaults are the paper's.

    Attributes:
      angles_deg: the angles of the crossed-polar frames that the model takes.
      plane_light: whether a plane-light frame or photo comes before them.
      front: what the encoder sees of the crossed-polar frames.
      offsets: the neighbours that ECE attends to.
      encoder: EfficientNetV2-S, or SAM 2.1's Hiera.
      stages: the most stages kept of the encoder.
      max_blocks: the most blocks kept of each stage of EfficientNetV2-S.
      decoder: the BiDecoder's links.
      head: "sides" fuses an output from each level; "fine" convolves the finest.
      side_features: the width of the head before it is upsampled.
      grain_outputs: whether to predict INSIDE, DEPTH and SIZE as well as EDGE.
    """

    angles_deg: tuple[float, ...] = (0.0, 15.0, 30.0, 45.0, 60.0, 75.0, 90.0)
    plane_light: bool = False
    front: Literal["maec", "frames", "maec_and_frames", "max_image"] = "maec"
    offsets: Offsets = CROSS
    encoder: Literal["efficientnet", "hiera"] = "efficientnet"
    stages: int = 6
    max_blocks: int = 15
    decoder: Links = "both"
    head: Literal["sides", "fine"] = "sides"
    side_features: int = 1
    grain_outputs: bool = False

    def __post_init__(self) -> None:
        require(1 <= self.stages <= len(STAGES), f"model.stages must be from 1 to {len(STAGES)}")
        require(
            min(self.max_blocks, self.side_features) > 0, "model.max_blocks and side_features must be > 0"
        )
        require(
            bool(self.angles_deg and self.offsets), "model.angles_deg and model.offsets must not be empty"
        )

    @property
    def frames(self) -> int:
        return self.plane_light + len(self.angles_deg)

    @property
    def outputs(self) -> int:
        return SIZE + 1 if self.grain_outputs else 1

    @property
    def stage_table(self) -> tuple[Stage, ...]:
        return tuple(s._replace(repeats=min(s.repeats, self.max_blocks)) for s in STAGES[: self.stages])

    @property
    def stride(self) -> int:
        """Height and width must be multiples of this."""
        if self.encoder == "hiera":
            return hiera.STRIDE
        return 2 << sum(stage.stride > 1 for stage in self.stage_table)


PRESETS = {
    "paper": ModelConfig(),
    # Three angles hold the whole extinction curve.
    "tiny": ModelConfig(
        angles_deg=(0.0, 30.0, 60.0),
        plane_light=True,
        front="maec_and_frames",
        stages=4,
        side_features=24,
        grain_outputs=True,
    ),
}
# The shipped model.
PRESETS["small"] = dataclasses.replace(
    PRESETS["tiny"], encoder="hiera", head="fine", decoder="deep_to_shallow"
)


def _side_by_side(images: list[jax.Array]) -> jax.Array:
    return jnp.concatenate(jnp.broadcast_arrays(*images), axis=-1)


def _halved(images: jax.Array) -> jax.Array:
    """(..., H, W, C) averaged over squares of four pixels. A lone pixel stays."""
    if images.shape[-2] == 1:
        return images
    rows = images[..., ::2, :, :] + images[..., 1::2, :, :]
    return (rows[..., ::2, :] + rows[..., 1::2, :]) / 4


class Output(NamedTuple):
    logits: jax.Array  # (B, H, W, 1 or 4) float32
    sides: list[jax.Array]  # the same, from each level of the decoder


class ECPN(nn.Module):
    """(B, config.frames, H, W, 3) frames in [0, 1] to logits. An absent frame is black.

    A model with plane light also takes that frame alone, (B, 1, H, W, 3), which is quicker.

    Attributes:
      config: the architecture.
      dtype: of the activations.
      remat: recompute blocks in the backward pass, to save memory.
    """

    config: ModelConfig = PRESETS["paper"]
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(self, frames: jax.Array, *, train: bool = False) -> Output:
        config = self.config
        chex.assert_shape(
            frames, (None, {config.frames, 1 if config.plane_light else config.frames}, None, None, 3)
        )
        for side in frames.shape[2:4]:
            chex.assert_is_divisible(side, config.stride)
        frames = frames.astype(self.dtype)
        crossed = frames[:, int(config.plane_light) :]
        if not crossed.size:  # one black pixel stands for black frames
            crossed = jnp.zeros((len(frames), len(config.angles_deg), 1, 1, 3), self.dtype)
        plane = frames[:, 0] if config.plane_light else None
        encode = self._by_hiera if config.encoder == "hiera" else self._by_efficientnet
        taps = encode(plane, crossed, train)
        maps = BiDecoder(config.decoder, name="decoder")(taps, train=train)
        if config.head == "fine":
            logits = FineHead(config.outputs, config.side_features, name="head")(maps[0], train=train)
            return Output(logits, [logits])
        return Output(*FusionHead(config.outputs, config.side_features, name="head")(maps, train=train))

    @nn.nowrap
    def _by_efficientnet(self, plane: jax.Array | None, crossed: jax.Array, train: bool) -> list[jax.Array]:
        images = [] if plane is None else [2 * plane - 1]
        if (enhanced := self._enhanced(crossed, train)) is not None:
            images.append(enhanced)
        if "frames" in self.config.front:
            images.extend(jnp.unstack(2 * crossed - 1, axis=1))
        if self.config.front == "max_image":
            images.append(2 * crossed.max(axis=1) - 1)
        return EfficientNetV2(self.config.stage_table, self.remat, name="encoder")(
            _side_by_side(images), train=train
        )

    @nn.nowrap
    def _by_hiera(self, plane: jax.Array | None, crossed: jax.Array, train: bool) -> list[jax.Array]:
        """Hiera expects a picture, so the max image stands in for absent plane light.

        MAEC works at half size, which is still twice as fine as Hiera's first level.
        """
        picture = crossed.max(axis=1)
        if plane is not None:
            picture = jnp.where(plane.max(axis=(1, 2, 3), keepdims=True) > 0, plane, picture)
        images = [2 * picture - 1]
        if "frames" in self.config.front:
            # An absent frame must be 0. As a constant, it would add every step of its kernel to the bias.
            present = crossed.max(axis=(2, 3, 4), keepdims=True) > 0
            images.extend(jnp.unstack(present * (crossed - _TYPICAL_CROSSED_LEVEL), axis=1))
        stacked = _side_by_side(images)
        finest = Conv(NECK_FEATURES[0], 3, 2, name="fine_stem")(stacked)
        enhanced, hints = self._enhanced(_halved(crossed), train), jnp.zeros((), self.dtype)
        if enhanced is not None:
            finest += Conv(NECK_FEATURES[0], name="maec_to_fine")(enhanced)
            # From zero and faint, as the pretrained embedding is some 0.1 and is easily drowned.
            shape = (3, hiera.STAGES[0].features)
            kernel = _HINT_GAIN * self.param("maec_to_encoder", nn.initializers.zeros, shape)
            hints = conv(_halved(enhanced), kernel[None, None])
        taps = hiera.Hiera(hiera.STAGES[: self.config.stages], self.remat, name="encoder")(stacked, hints)
        return Neck(name="neck")([finest, *taps], train=train)

    @nn.nowrap
    def _enhanced(self, crossed: jax.Array, train: bool) -> jax.Array | None:
        if "maec" not in self.config.front:
            return None
        return MAEC(self.config.offsets, name="maec")(crossed, train=train).astype(self.dtype)

    def example_input(self) -> jax.Array:
        """The smallest input, for `init`."""
        return jnp.zeros((1, self.config.frames, self.config.stride, self.config.stride, 3))

    def variable_shapes(self) -> dict[str, Any]:
        return dict(jax.eval_shape(lambda: self.init(jax.random.key(0), self.example_input())))
