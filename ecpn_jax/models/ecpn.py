"""The Extinction Consistency Perception Network (doi 10.1007/s40747-023-01208-y)."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from ecpn_jax.config import require
from ecpn_jax.models.decoder import BiDecoder, FusionHead, Links
from ecpn_jax.models.efficientnet import STAGES, EfficientNetV2, Stage
from ecpn_jax.models.maec import CROSS, MAEC, Offsets

# The channels of the logits. A model without `grain_outputs` has only the first.
EDGE, INSIDE, DEPTH, SIZE = range(4)
# The SIZE channel is log2(diameter / this).
REFERENCE_DIAMETER_PX = 32.0


@dataclass(frozen=True)
class ModelConfig:
    """The architecture. The defaults are the paper's.

    Attributes:
      angles_deg: the angles of the crossed-polar frames that the model takes.
      plane_light: whether a plane-light frame or photo comes before them.
      front: what the encoder sees of the crossed-polar frames.
      offsets: the neighbours that ECE attends to.
      stages: how many of EfficientNetV2-S's six stages to keep.
      max_blocks: the most blocks kept of each stage.
      decoder: the BiDecoder's links.
      side_features: the width of each side output before it is upsampled.
      grain_outputs: whether to predict INSIDE, DEPTH and SIZE as well as EDGE.
    """

    angles_deg: tuple[float, ...] = (0.0, 15.0, 30.0, 45.0, 60.0, 75.0, 90.0)
    plane_light: bool = False
    front: Literal["maec", "frames", "maec_and_frames", "max_image"] = "maec"
    offsets: Offsets = CROSS
    stages: int = 6
    max_blocks: int = 15
    decoder: Links = "both"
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
        return 2 << sum(stage.stride > 1 for stage in self.stage_table)


PRESETS = {
    "paper": ModelConfig(),
    # Three angles hold the whole extinction curve.
    "small": ModelConfig(
        angles_deg=(0.0, 30.0, 60.0),
        plane_light=True,
        front="maec_and_frames",
        stages=4,
        side_features=24,
        grain_outputs=True,
    ),
}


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
        images = [2 * frames[:, 0] - 1] if config.plane_light else []
        if "maec" in config.front:
            images.append(MAEC(config.offsets, name="maec")(crossed, train=train).astype(self.dtype))
        if "frames" in config.front:
            images.extend(jnp.unstack(2 * crossed - 1, axis=1))
        if config.front == "max_image":
            images.append(2 * crossed.max(axis=1) - 1)

        encoder = EfficientNetV2(config.stage_table, self.remat, name="encoder")
        taps = encoder(jnp.concatenate(jnp.broadcast_arrays(*images), axis=-1), train=train)
        maps = BiDecoder(config.decoder, name="decoder")(taps, train=train)
        head = FusionHead(config.outputs, config.side_features, name="head")
        return Output(*head(maps, train=train))

    def example_input(self) -> jax.Array:
        """The smallest input, for `init`."""
        return jnp.zeros((1, self.config.frames, self.config.stride, self.config.stride, 3))

    def variable_shapes(self) -> dict[str, Any]:
        return dict(jax.eval_shape(lambda: self.init(jax.random.key(0), self.example_input())))
