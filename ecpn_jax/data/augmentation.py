"""Random changes of geometry, colour and the frames on offer, as pure functions that run on the device."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import random

from ecpn_jax.config import require
from ecpn_jax.data.canvas import Canvas
from ecpn_jax.models import ModelConfig

# Both kinds of light; plane light alone; crossed polars alone; one crossed frame taken for a photo.
_LIGHT_SHARES = (0.56, 0.17, 0.18, 0.09)
# One crossed frame, two, or the whole curve.
_ANGLE_SHARES = (0.4, 0.12, 0.48)
_GREY_SHARE = 0.05


@dataclass(frozen=True)
class AugmentConfig:
    """Flips and quarter turns are always on.

    Attributes:
      warp_share: the share of patches that are also zoomed and turned by any angle.
      zoom: the greatest factor, either way.
      colour: the strength of the changes in exposure, tint and contrast, and of the noise.
      drop_frames: show any mix of plane light and angles, as users' samples have.
    """

    warp_share: float = 0.6
    zoom: float = 1.25
    colour: float = 1.0
    drop_frames: bool = True

    def __post_init__(self) -> None:
        require(0 <= self.warp_share <= 1, "augment.warp_share must be from 0 to 1")
        require(self.zoom >= 1, "augment.zoom must be 1 or more")
        require(0 <= self.colour <= 2, "augment.colour must be from 0 to 2")


def augment(
    key: jax.Array, window: Canvas[jax.Array], patch_px: int, config: AugmentConfig, model: ModelConfig
) -> Canvas[jax.Array]:
    """A patch from the middle of one window, its frames as (F, H, W, 3) float32 in [0, 1]."""
    warp_key, frames_key, colour_key = random.split(key, 3)
    patch = warp(window, _draw_motion(warp_key, config), patch_px)
    present = patch.frames.reshape(-1, model.frames * 3).max(axis=0).reshape(-1, 3).max(axis=1) > 0
    picks = _draw_picks(frames_key, present, model) if config.drop_frames else jnp.diag(present)
    frames = _recolour(colour_key, patch.frames / 255, picks.astype(jnp.float32), config.colour, model)
    return patch._replace(frames=jnp.moveaxis(frames.reshape(patch_px, patch_px, -1, 3), 2, 0))


def warp(window: Canvas[jax.Array], motion: jax.Array, side: int) -> Canvas[jax.Array]:
    """Resample about the centre. The (2, 2) `motion` takes a step in the patch to one in the window."""
    last = len(window.labels) - 1
    steps = jnp.indices((side, side), jnp.float32) - (side - 1) / 2
    places = motion[:, 0, None, None] * steps[0] + motion[:, 1, None, None] * steps[1] + last / 2
    rows, columns = last - jnp.abs(jnp.abs(places) % (2 * last) - last)  # mirrored at the borders
    nearest = jnp.round(rows).astype(int), jnp.round(columns).astype(int)
    top, left = (jnp.minimum(place.astype(int), last - 1) for place in (rows, columns))
    down, right = (rows - top)[..., None], (columns - left)[..., None]

    def along_row(row: jax.Array) -> jax.Array:
        return window.frames[row, left] * (1 - right) + window.frames[row, left + 1] * right

    zoom = jnp.abs(motion[0, 0] * motion[1, 1] - motion[0, 1] * motion[1, 0]) ** -0.5
    frames = along_row(top) * (1 - down) + along_row(top + 1) * down
    return Canvas(frames, window.labels[nearest], window.diameters_px[nearest].astype(jnp.float32) * zoom)


def _draw_motion(key: jax.Array, config: AugmentConfig) -> jax.Array:
    free, turn, flip, zoom = random.uniform(key, (4,))
    free = free < config.warp_share
    angle = jnp.pi / 2 * jnp.where(free, 4 * turn, jnp.floor(4 * turn))
    rotation = jnp.array([[jnp.cos(angle), -jnp.sin(angle)], [jnp.sin(angle), jnp.cos(angle)]])
    motion = jnp.where(free, rotation * config.zoom ** (2 * zoom - 1), jnp.round(rotation))
    return motion * jnp.array([1, jnp.where(flip < 0.5, -1, 1)])


def _draw_picks(key: jax.Array, present: jax.Array, model: ModelConfig) -> jax.Array:
    """(F, F) bool: which frame of the window, if any, each frame of the patch shows."""
    light_key, count_key, start_key = random.split(key, 3)
    angles = len(model.angles_deg)
    count = random.choice(count_key, jnp.array([1, 2, angles]), p=jnp.array(_ANGLE_SHARES))
    crossed = (random.randint(start_key, (), 0, angles) + jnp.arange(angles) * count // angles) % angles
    if not model.plane_light:
        return crossed[:, None] == jnp.arange(angles)
    light = random.choice(light_key, 4, p=jnp.array(_LIGHT_SHARES))
    light = jnp.where(present[0] & present[1], light, 0)
    plane = jnp.array([0, 0, -1, crossed[0] + 1])[light]
    shown = jnp.concatenate([plane[None], jnp.where(light % 2 == 0, crossed + 1, -1)])
    return (shown[:, None] == jnp.arange(model.frames)) & present


def _recolour(
    key: jax.Array, frames: jax.Array, picks: jax.Array, strength: float, model: ModelConfig
) -> jax.Array:
    """Pick and tint (H, W, F * 3) frames in one matrix product, then bend their tones."""
    tint_key, tone_key, noise_key = random.split(key, 3)
    tint = strength * random.normal(tint_key, (4, 3))
    saturation, plane_gain, crossed_gain, bend, haze, noise, grey = random.uniform(tone_key, (7,), minval=-1)
    saturation = jnp.where(jnp.abs(grey) < _GREY_SHARE * strength, 0, 1 + 0.5 * strength * saturation)
    colours = saturation * jnp.eye(3) + (1 - saturation) * (1 / 3 + 0.06 * (tint[:3] - tint[:3].mean(0)))
    colours = (colours + 0.12 * saturation * (tint[:3] - tint[:3].mean(0))) * jnp.exp(
        0.06 * saturation * tint[3]
    )
    is_plane = jnp.arange(model.frames) < model.plane_light
    gains = jnp.exp(strength * jnp.where(is_plane, 0.35 * plane_gain - 0.05, 0.55 * crossed_gain))
    frames = jnp.clip(frames @ jnp.kron(picks.T * gains, colours), 0, 1)
    frames += strength * (0.5 * bend * frames + 0.15 * jnp.maximum(haze, 0) ** 2) * (1 - frames)
    frames += strength * 0.04 * noise**4 * random.uniform(noise_key, (*frames.shape[:2], 1), minval=-1)
    return jnp.clip(frames, 0, 1) * jnp.repeat(picks.max(axis=1), 3)
