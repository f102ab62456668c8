"""The colours of a gravel bed, and the daylight on it. Pictures are (H, W, 3) in linear light."""

import numpy as np
from scipy import ndimage

from ecpn_jax.simulation.beds import Bed
from ecpn_jax.simulation.patterns import TILE_PX, cloud_tile, cut, log_uniform, noise, noise_tile, ramp
from ecpn_jax.simulation.piling import GROUND, Pile
from ecpn_jax.simulation.swatches import SWATCH_PX, sampled, swatches

_SHADOW_STEPS = 12


def albedo(rng: np.random.Generator, bed: Bed, pile: Pile, size_px: float) -> np.ndarray:
    stones = _stones(rng, pile, rng.uniform(*bed.variety))
    ground = _sheet(rng, pile.stone.shape) if bed.heaped else _sand(rng, pile.stone.shape)
    if not bed.heaped and rng.random() < 0.6:  # sand of the same rock, and dust on the stones
        ground *= (stones.mean(axis=(0, 1)) / ground.mean(axis=(0, 1))) ** rng.uniform(0.5, 1)
        dust = ramp(0.3 + 0.5 * noise(rng, pile.stone.shape, size_px / 5))[..., None] * rng.uniform(0, 0.6)
        stones += dust * (ground - stones)
    return np.where((pile.stone == GROUND)[..., None], ground, stones)


def _stones(rng: np.random.Generator, pile: Pile, variety: float) -> np.ndarray:
    """Each stone has a real swatch, and perhaps speckles, bands, blotches or a vein. None is an outline."""
    bank, count = swatches()[1], len(pile.radius_px)

    def each(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[pile.stone]

    def some(share: float, low: float, high: float) -> np.ndarray:
        return each(rng.uniform(low, high, count) * (rng.random(count) < share * rng.lognormal(0, 0.6)))

    def pattern(tile: np.ndarray, zoom: np.ndarray, stretch: float = 1.0) -> np.ndarray:
        rows, columns = ((place / each(zoom) + offset).astype(np.intp) for place in (across, along / stretch))
        return tile[rows % TILE_PX, columns % TILE_PX]

    down, right = np.indices(pile.stone.shape, np.float32) - np.moveaxis(each(pile.centre_yx), -1, 0)
    turn, offset = each(rng.uniform(0, 7, count)), each(rng.uniform(TILE_PX, 2 * TILE_PX, count))
    along, across = right * np.cos(turn) + down * np.sin(turn), down * np.cos(turn) - right * np.sin(turn)
    swatch = rng.choice(rng.integers(len(bank), size=1 + int(24 * variety**2)), count)[pile.stone]
    zoom = each((pile.radius_px / SWATCH_PX * rng.uniform(1, 2.2, count)).clip(0.4, 1.3))
    colour = sampled(bank, swatch, across / zoom + offset, along / zoom + offset)

    speck_zoom = (pile.radius_px * rng.uniform(0.008, 0.04, count)).clip(0.35)
    shade = some(0.25, 0.25, 0.9) * (2 * pattern(noise_tile(3), speck_zoom)).clip(-1.6, 0.8)
    shade += some(0.15, 0.1, 0.4) * pattern(noise_tile(4), 1.5 * speck_zoom, stretch=12)
    clouds = pattern(cloud_tile(), (pile.radius_px / 40).clip(0.3, 1.5))
    shade += some(0.5, 0.05, 0.3) * clouds + some(0.12, -0.8, 0.8) * ramp(4 * (clouds - 0.7))
    vein_px = np.abs(across + each(pile.radius_px * rng.normal(0, 0.4, count)) + 0.8 * clouds)
    shade += some(0.1, -0.9, 1.3) * ramp(each(1 + pile.radius_px * rng.uniform(0, 0.06, count)) - vein_px)
    tints = variety * (rng.normal(0, 0.35, (count, 1)) + rng.normal(0, 0.14, (count, 1)) * (1, 0, -1.3))
    return colour * np.exp(shade[..., None] + each(tints))


def _sand(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    bank = swatches()[0]
    places = np.indices(shape, np.float32) * log_uniform(rng, 0.7, 1.8)
    places += 9 * np.stack([noise(rng, shape, 22) for _ in shape])  # or the mirroring would show
    sand = sampled(bank, int(rng.integers(len(bank))), *places)
    damp = rng.uniform(0, 0.3) * noise(rng, shape, 30) + rng.uniform(0, 0.3) * noise(rng, shape, 0.7)
    return sand * np.exp(damp)[..., None]


def _sheet(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    colour = rng.choice([0.005, 0.03, 0.2, 0.6, 0.85]) * rng.lognormal(0, rng.choice([0.03, 0.03, 0.7]), 3)
    weave = log_uniform(rng, 0.005, 0.15) * noise(rng, shape, log_uniform(rng, 0.5, 8))
    return np.float32(colour) * np.exp(weave)[..., None]


def lit(rng: np.random.Generator, colour: np.ndarray, pile: Pile, size_px: float) -> np.ndarray:
    """Under the sky, which little reaches in hollows, and a sun that casts shadows."""
    shape = pile.stone.shape
    roughness = log_uniform(rng, 0.05, 0.9) * (pile.stone != GROUND)
    height_px = ndimage.gaussian_filter(pile.height_px + roughness * cut(rng, cloud_tile(), shape), 0.6)
    sky = np.ones(shape, np.float32)
    for reach_px in (size_px / 14 + 1, size_px / 4 + 1, size_px):
        around_px = ndimage.uniform_filter(
            ndimage.uniform_filter(height_px, int(reach_px) | 1), int(reach_px) | 1
        )
        sky *= np.exp(-rng.uniform(0.8, 3.5) * (around_px - height_px).clip(0) / reach_px)

    bearing, rise = rng.uniform(0, 2 * np.pi), np.tan(rng.uniform(0.5, 1.35))
    toward = np.array([np.sin(bearing), np.cos(bearing)])
    slope_y, slope_x = np.gradient(height_px)
    upright = (1 + slope_y**2 + slope_x**2) ** -0.5
    facing = ramp((rise - toward[0] * slope_y - toward[1] * slope_x) * upright / np.hypot(1, rise))
    sun = facing * _unshadowed(height_px, toward, rise, size_px, softness=log_uniform(rng, 0.05, 0.8))
    if rng.random() < 0.2:  # the shadow of a tree or a person
        sun *= ramp(0.5 + log_uniform(rng, 1, 8) * (noise(rng, shape, log_uniform(rng, 15, 45)) + 0.4))
    sunny = rng.uniform(0.55, 0.9) if rng.random() < 0.45 else rng.uniform(0.05, 0.4)
    sky_colour = np.exp(np.array([-1, 0, 1], np.float32) * sunny * rng.uniform(0, 0.3))
    light = ((1 - sunny) * sky * (0.45 + 0.55 * upright))[..., None] * sky_colour + (sunny * sun)[..., None]
    gloss = log_uniform(rng, 0.03, 0.8) * (rng.random() < 0.3) * facing ** log_uniform(rng, 20, 200)
    return colour * light + (gloss * sun * (pile.stone != GROUND))[..., None]


def _unshadowed(
    height_px: np.ndarray, toward: np.ndarray, rise: float, size_px: float, *, softness: float
) -> np.ndarray:
    """(H, W) share of the sun that clears the horizon."""
    horizon = np.zeros_like(height_px)
    reach_px = int(0.8 * size_px) + 2
    padded = np.pad(height_px, reach_px, "edge")
    for distance_px in np.geomspace(1.5, reach_px, _SHADOW_STEPS).tolist():
        top, left = reach_px + np.rint(distance_px * toward).astype(int)
        beyond_px = padded[top : top + len(horizon), left : left + horizon.shape[1]]
        np.maximum(horizon, (beyond_px - height_px) / distance_px, out=horizon)
    return ramp(0.5 + (1 - horizon / rise) / (2 * softness))
