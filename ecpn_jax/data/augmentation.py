"""Random changes of geometry, colour and the frames on offer, as pure functions that run on the device."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

from ecpn_jax.config import require
from ecpn_jax.data.canvas import Canvas
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.convolutions import windows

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
      optics: the strength of the changes in focus and of uneven light.
      drop_frames: show any mix of plane light and angles, as users' samples have.
    """

    warp_share: float = 0.6
    zoom: float = 1.25
    colour: float = 1.0
    optics: float = 0.0
    drop_frames: bool = True

    def __post_init__(self) -> None:
        require(0 <= self.warp_share <= 1, "augment.warp_share must be from 0 to 1")
        require(self.zoom >= 1, "augment.zoom must be 1 or more")
        require(0 <= self.colour <= 2, "augment.colour must be from 0 to 2")
        require(0 <= self.optics <= 1, "augment.optics must be from 0 to 1")


class _Dice(NamedTuple):
    """One patch's random numbers, uniform in [0, 1), by what they decide."""

    motion: jax.Array
    frames: jax.Array
    colour: jax.Array
    tone: jax.Array
    noise: jax.Array
    optics: jax.Array


def _rolled(key: jax.Array, patch_px: int) -> _Dice:
    """Each call of the generator is slow to compile, so one call draws everything."""
    counts = {"motion": 4, "frames": 3, "colour": 18, "tone": 3, "noise": patch_px**2, "optics": 6}
    ends = np.cumsum(list(counts.values()))
    return _Dice(
        **dict(zip(counts, jnp.split(random.uniform(key, (int(ends[-1]),)), ends[:-1]), strict=True))
    )


def augment(
    key: jax.Array, window: Canvas[jax.Array], patch_px: int, config: AugmentConfig, model: ModelConfig
) -> Canvas[jax.Array]:
    """A patch from the middle of one window, its frames as (F, H, W, 3) float32 in [0, 1]."""
    dice = _rolled(key, patch_px)
    patch = warp(window, _motion(dice.motion, config), patch_px)
    present = patch.frames.reshape(-1, model.frames * 3).max(axis=0).reshape(-1, 3).max(axis=1) > 0
    picks = _picks(dice.frames, present, model) if config.drop_frames else jnp.diag(present)
    frames = patch.frames @ _mixing(2 * dice.colour - 1, picks, config.colour, model) / 255
    if config.optics:
        frames = _through_a_lens(frames, 2 * dice.optics - 1, config.optics)
    frames = jnp.clip(frames, 0, 1)
    frames = _retouched(
        frames, 2 * dice.tone - 1, 2 * dice.noise.reshape(patch_px, patch_px, 1) - 1, config.colour
    )
    frames *= jnp.repeat(picks.any(axis=1), 3)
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
    diameters_px = window.diameters_px[nearest].astype(jnp.float32) * zoom
    return Canvas(frames, window.labels[nearest], diameters_px, window.corrected[nearest])


def _motion(dice: jax.Array, config: AugmentConfig) -> jax.Array:
    free, turn, flip, zoom = dice
    free = free < config.warp_share
    angle = jnp.pi / 2 * jnp.where(free, 4 * turn, jnp.floor(4 * turn))
    rotation = jnp.array([[jnp.cos(angle), -jnp.sin(angle)], [jnp.sin(angle), jnp.cos(angle)]])
    motion = jnp.where(free, rotation * config.zoom ** (2 * zoom - 1), jnp.round(rotation))
    return motion * jnp.array([1, jnp.where(flip < 0.5, -1, 1)])


def _choice(die: jax.Array, shares: tuple[float, ...]) -> jax.Array:
    return (die > np.cumsum(shares[:-1])).sum()


def _picks(dice: jax.Array, present: jax.Array, model: ModelConfig) -> jax.Array:
    """(F, F) bool: which frame of the window, if any, each frame of the patch shows."""
    angles = len(model.angles_deg)
    count = jnp.array([1, 2, angles])[_choice(dice[0], _ANGLE_SHARES)]
    crossed = ((dice[1] * angles).astype(int) + jnp.arange(angles) * count // angles) % angles
    if not model.plane_light:
        return crossed[:, None] == jnp.arange(angles)
    light = jnp.where(present[0] & present[1], _choice(dice[2], _LIGHT_SHARES), 0)
    plane = jnp.array([0, 0, -1, crossed[0] + 1])[light]
    shown = jnp.concatenate([plane[None], jnp.where(light % 2 == 0, crossed + 1, -1)])
    return (shown[:, None] == jnp.arange(model.frames)) & present


def _mixing(dice: jax.Array, picks: jax.Array, strength: float, model: ModelConfig) -> jax.Array:
    """The (F * 3, F * 3) matrix that picks frames and changes their colours. `dice` are in (-1, 1)."""
    hues, (saturation, grey), exposures = dice[:9].reshape(3, 3), dice[9:11], dice[11:13]
    saturation = jnp.where(jnp.abs(grey) < _GREY_SHARE * strength, 0, 1 + 0.5 * strength * saturation)
    colours = 1 / 3 + saturation * (jnp.eye(3) - 1 / 3 + 0.2 * strength * (hues - hues.mean(axis=0)))
    # Plane light and crossed polars each have an exposure and a white balance of their own.
    balances = jnp.array([[0.08, 0.08, 0.08], [0.2, 0.1, 0.2]]) * jnp.stack([dice[13:16], dice[15:18]])
    exposures = jnp.array([0.32, 0.55]) * exposures - jnp.array([0.12, 0])  # plane light is soon burnt out
    gains = jnp.exp(strength * (exposures[:, None] + (saturation > 0) * balances))
    kinds = (np.arange(model.frames) >= model.plane_light).astype(int)
    return jnp.kron(picks.T.astype(jnp.float32), colours) * gains[kinds].ravel()


def _through_a_lens(frames: jax.Array, dice: jax.Array, strength: float) -> jax.Array:
    """(H, W, C) frames, softer or sharper, and lit unevenly. `dice` are in (-1, 1)."""
    focus, unevenness, *phases = dice
    softness = strength * jnp.where(focus > 0, 1.6 * focus**2, -(focus**2)).clip(max=1)
    corners = tuple((row, column) for row in (0, 1, 2) for column in (0, 1, 2))
    around = windows(jnp.pad(frames[None], ((0, 0), (1, 1), (1, 1), (0, 0)), "edge"), corners, 2)
    frames += softness * (sum(around[1:], around[0])[0] / 9 - frames)
    steps = jnp.linspace(0, 5, len(frames))
    waves = jnp.sin(phases[0] * steps + 3 * phases[1])[:, None] + jnp.sin(phases[2] * steps + 3 * phases[3])
    return frames * jnp.exp(0.3 * strength * unevenness**2 * waves)[..., None]


def _retouched(frames: jax.Array, dice: jax.Array, noise: jax.Array, strength: float) -> jax.Array:
    bend, haze, graininess = dice
    frames += strength * (0.5 * bend * frames + 0.2 * jnp.maximum(haze, 0) ** 2) * (1 - frames)
    return jnp.clip(frames + strength * 0.04 * graininess**4 * noise, 0, 1)
