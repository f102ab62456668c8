"""The distance-map penalised compound loss (ECPN eq. 10-13), and the losses of the grain outputs."""

import math
from dataclasses import dataclass

import chex
import jax
import jax.numpy as jnp
from optax import sigmoid_binary_cross_entropy as cross_entropy

from ecpn_jax.config import require
from ecpn_jax.data.targets import Targets
from ecpn_jax.models.ecpn import DEPTH, EDGE, INSIDE, REFERENCE_DIAMETER_PX, SIZE, Output

_WEIGHT_BY_TERM = {"inside": 0.5, "depth": 1.0, "size": 0.15}
_TYPICAL_DIAMETER_PX, _SIZE_WEIGHT_LIMITS = 48, (0.7, 2.5)


@dataclass(frozen=True)
class LossConfig:
    """Which terms the loss has.

    Attributes:
      distance: whether the edge loss has its distance term.
      deep_supervision: the weight of the side outputs' mean edge loss.
      small_grains: a grain's pixels weigh (48 px / its diameter) to this power, within 0.7 to 2.5.
      corrections: the weight of pixels where the labels overrule the weights that are being fine-tuned.
    """

    distance: bool = True
    deep_supervision: float = 0.0
    small_grains: float = 0.0
    corrections: float = 1.0

    def __post_init__(self) -> None:
        require(self.deep_supervision >= 0, "loss.deep_supervision must not be negative")
        require(self.small_grains >= 0, "loss.small_grains must not be negative")
        require(self.corrections >= 1, "loss.corrections must be 1 or more")


def compound_loss(
    logits: jax.Array,
    edge: jax.Array,
    distance_px: jax.Array | None = None,
    *,
    labelled: jax.Array | None = None,
) -> jax.Array:
    """Class-balanced cross-entropy (eq. 10), plus one weighted by 1 / max(distance, 1) (eq. 11-13).

    Args:
      logits: of the edge probability, of any shape.
      edge: the true edges, bool.
      distance_px: to the nearest true edge pixel. None leaves the second term out.
      labelled: the pixels to average over, or their weight; by default all.
    """
    chex.assert_equal_shape([array for array in (logits, edge, distance_px, labelled) if array is not None])
    labelled = jnp.ones(edge.shape, bool) if labelled is None else labelled
    edge_share = jnp.clip(_mean(edge, labelled), 0.01, 0.5)
    weight = jnp.where(edge, 1 - edge_share, edge_share)
    if distance_px is not None:
        weight += 1 / jnp.maximum(distance_px, 1)
    return _mean(weight * cross_entropy(logits.astype(jnp.float32), edge.astype(jnp.float32)), labelled)


def pixel_weight(targets: Targets, config: LossConfig) -> jax.Array:
    """Each pixel's weight in every term; 0 where it is unlabelled."""
    octaves_smaller = math.log2(_TYPICAL_DIAMETER_PX / REFERENCE_DIAMETER_PX) - targets.size
    by_size = jnp.exp2(config.small_grains * octaves_smaller).clip(*_SIZE_WEIGHT_LIMITS)
    by_size = jnp.where(targets.sized, by_size, 1)
    return targets.labelled * by_size * jnp.where(targets.corrected, config.corrections, 1)


def loss_terms(output: Output, targets: Targets, config: LossConfig) -> dict[str, jax.Array]:
    """The weighted terms, whose sum is the loss."""

    weight = pixel_weight(targets, config)

    def edge_loss(logits: jax.Array) -> jax.Array:
        distance_px = targets.distance_px if config.distance else None
        return compound_loss(logits[..., EDGE], targets.edge, distance_px, labelled=weight)

    terms = {"edge": edge_loss(output.logits)}
    if config.deep_supervision:
        terms["sides"] = (
            config.deep_supervision * jnp.stack([edge_loss(side) for side in output.sides]).mean()
        )
    if output.logits.shape[-1] > 1:
        logits, inside = output.logits, targets.inside.astype(jnp.float32)
        errors = {
            "inside": cross_entropy(logits[..., INSIDE], inside),
            "depth": cross_entropy(logits[..., DEPTH], targets.depth),
            "size": jnp.abs(logits[..., SIZE] - targets.size) * targets.sized,
        }
        terms |= {name: _WEIGHT_BY_TERM[name] * _mean(error, weight) for name, error in errors.items()}
    return terms


def _mean(values: jax.Array, weight: jax.Array) -> jax.Array:
    total = jnp.where(weight > 0, weight * values, 0).sum(dtype=jnp.float32)
    return total / jnp.maximum(weight.sum(dtype=jnp.float32), 1)
