"""Grains of one window laid over another: real textures, in new and exactly known contacts."""

import functools

import jax
import jax.numpy as jnp

from ecpn_jax.data.canvas import Canvas

Window = Canvas[jax.Array]

_FULL_COVER = 36


@functools.partial(jax.jit, static_argnames="most_grains", donate_argnums=0)
def paste_into_rows(
    windows: Window, rows: jax.Array, donors: Window, shares: jax.Array, seeds: jax.Array, *, most_grains: int
) -> Window:
    """Each of `rows` under its donor's grains. They must all differ, and those past the end are left out."""
    under = windows.map(lambda array: array.take(rows, axis=0, mode="clip"))
    over = jax.vmap(functools.partial(pasted, most_grains=most_grains))(under, donors, shares, seeds)
    return jax.tree.map(
        lambda old, new: old.at[rows].set(new, mode="drop", unique_indices=True), windows, over
    )


def pasted(window: Window, donor: Window, share: jax.Array, seed: jax.Array, *, most_grains: int) -> Window:
    """`window`, whose labels reach `most_grains` at most, under a random `share` of the donor's grains."""
    covered = (donor.labels > 0) & (_lots(donor.labels, seed) < share)
    cover = _blurred(covered.astype(jnp.uint16))[..., None]
    frames = (cover * donor.frames + (_FULL_COVER - cover) * window.frames + _FULL_COVER // 2) // _FULL_COVER

    grains = window.labels.clip(0)
    seen, hidden = jnp.zeros((2, most_grains + 1), jnp.int32).at[covered.astype(jnp.int32), grains].add(1)
    shrinking = jnp.sqrt(seen / jnp.maximum(seen + hidden, 1))
    return Canvas(
        frames.astype(jnp.uint8),
        jnp.where(covered, donor.labels + grains.max(), window.labels),
        jnp.where(covered, donor.diameters_px, (window.diameters_px * shrinking[grains]).astype(jnp.float16)),
        window.corrected & ~covered,
    )


def _lots(labels: jax.Array, seed: jax.Array) -> jax.Array:
    """A number in [0, 1) for each label, by MurmurHash3's mixer. JAX's generator is slow to compile."""
    bits = labels.astype(jnp.uint32) + seed.astype(jnp.uint32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ bits >> shift) * jnp.uint32(factor)
    return (bits >> 8).astype(jnp.float32) * 2.0**-24


def _blurred(image: jax.Array) -> jax.Array:
    """By a Gaussian of 0.6 px, times `_FULL_COVER`: in whole numbers, every device rounds alike."""
    padded = jnp.pad(image, 1, "edge")
    rows = padded[:-2] + 4 * padded[1:-1] + padded[2:]
    return rows[:, :-2] + 4 * rows[:, 1:-1] + rows[:, 2:]
