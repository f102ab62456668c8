"""What the model should predict, drawn on the device from labels after their augmentation."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from ecpn_jax.data.canvas import DRAWN_EDGE, OUTSIDE
from ecpn_jax.models.ecpn import REFERENCE_DIAMETER_PX
from ecpn_jax.truth import UNLABELLED

# DEPTH reaches 1 at this share of a grain's diameter from its outline, or at this distance if that is less.
_FULL_DEPTH_SHARE, _FULL_DEPTH_PX = 0.3, 12.0


class Targets(NamedTuple):
    """Each is (..., H, W)."""

    edge: jax.Array  # bool
    labelled: jax.Array  # bool: where `edge` is known
    distance_px: jax.Array  # to the nearest edge pixel; infinite if there is none
    inside: jax.Array  # bool
    depth: jax.Array  # 0 on and outside outlines, 1 well inside grains
    size: jax.Array  # log2(diameter / REFERENCE_DIAMETER_PX)
    sized: jax.Array  # bool: where `size` is known
    corrected: jax.Array  # bool


def edge_mask(labels: jax.Array) -> jax.Array:
    """(H, W) labelled pixels with another label among their eight neighbours, and drawn edges."""
    height, width = labels.shape
    padded = jnp.pad(labels, 1, constant_values=OUTSIDE)
    around = jnp.stack([padded[i : i + height, j : j + width] for i in range(3) for j in range(3)])
    differs = (around != labels) & (around >= UNLABELLED) & (jnp.maximum(around, labels) > 0)
    return differs.any(axis=0) & (labels >= 0) | (labels == DRAWN_EDGE)


def distance_to(mask: jax.Array) -> jax.Array:
    """The exact Euclidean distance of each (H, W) pixel to the nearest True one."""
    height, width = mask.shape
    rows, columns = jnp.arange(height, dtype=jnp.float32)[:, None], jnp.arange(width, dtype=jnp.float32)
    above = rows - lax.associative_scan(jnp.maximum, jnp.where(mask, rows, -jnp.inf))
    below = lax.associative_scan(jnp.minimum, jnp.where(mask, rows, jnp.inf), reverse=True) - rows
    upright = jnp.minimum(above, below) ** 2

    def by_way_of(best: jax.Array, column: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, None]:
        return jnp.minimum(best, column[0][:, None] + (columns - column[1]) ** 2), None

    return jnp.sqrt(lax.scan(by_way_of, upright, (upright.T, columns), unroll=8)[0])


def draw_targets(labels: jax.Array, diameters_px: jax.Array, corrected: jax.Array | None = None) -> Targets:
    """The targets of one (H, W) patch."""
    edge = edge_mask(labels)
    distance_px, inside = distance_to(edge), labels > 0
    diameters_px = jnp.maximum(diameters_px, 1)
    depth = inside * jnp.minimum(
        distance_px / jnp.minimum(_FULL_DEPTH_SHARE * diameters_px, _FULL_DEPTH_PX), 1
    )
    size = jnp.log2(diameters_px / REFERENCE_DIAMETER_PX)
    corrected = jnp.zeros_like(edge) if corrected is None else corrected
    labelled, inside = edge | (labels >= 0), inside | (labels == DRAWN_EDGE)
    return Targets(edge, labelled, distance_px, inside, depth, size, labels > 0, corrected)
