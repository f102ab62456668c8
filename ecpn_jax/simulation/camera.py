"""The microscope and its camera, with their usual faults."""

import functools
import io
import operator
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from ecpn_jax.extinction import linear_to_srgb
from ecpn_jax.simulation.painting import Light
from ecpn_jax.simulation.patterns import cut, log_uniform, noise_tile, ramp

_LEVELS = 1024
_TAPS = np.arange(-2, 3)


def photograph(
    rng: np.random.Generator, light: Light, angles_deg: Sequence[float], *, detail: float
) -> list[np.ndarray]:
    """(H, W, 3) uint8 frames: plane light, then crossed polars at each angle.

    `detail` scales the blur, which grows with magnification.
    """
    camera = _Camera(rng, light.extinction.shape, detail)
    warmth, tint = rng.normal(0.04, 0.11), rng.normal(0, 0.04)
    if rng.random() < 0.1:  # a halogen lamp, unfiltered
        warmth, tint = rng.uniform(0.2, 0.6), rng.uniform(0, 0.3)
    exposure = rng.uniform(0.65, 1.08) if rng.random() < 0.7 else log_uniform(rng, 0.4, 1.7)
    exposure *= max(float(np.quantile(light.plane[1, ::8, ::8], 0.97)), 0.2) ** -rng.uniform(0.3, 1)
    plane_gain = exposure * _white_balance(warmth, tint)
    frames = [camera.shoot(light.plane * plane_gain, np.zeros(2))]

    warmth = rng.normal(-0.04, 0.15) + 0.4 * warmth
    exposure = log_uniform(rng, 0.8, 2.2) if rng.random() < 0.55 else log_uniform(rng, 0.25, 7)
    gain = exposure * _white_balance(warmth, 0.5 * tint + rng.normal(0.01, 0.035))
    leak = log_uniform(rng, 0.002, 0.03) if rng.random() < 0.8 else log_uniform(rng, 0.03, 0.14)
    flare = log_uniform(rng, 0.0005, 0.012) * _white_balance(rng.normal(-0.1, 0.2), 0)
    half, background = light.crossed * (gain / 2), light.plane * (leak * gain / exposure**0.5) + flare
    offset_px, jitter_px = rng.normal(0, 0.4, 2), log_uniform(rng, 0.05, 0.5)
    for angle_deg in angles_deg:
        angle = float(np.deg2rad(angle_deg + rng.normal(0, 0.7)))
        passed = (1 - light.depth * np.cos(4 * (angle - light.extinction))) * rng.lognormal(0, 0.025)
        frames.append(camera.shoot(half * passed + background, offset_px + rng.normal(0, jitter_px, 2)))
    return frames


def snapshot(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """An (H, W, 3) picture in linear light, as a uint8 photo with automatic exposure."""
    exposure = log_uniform(rng, 0.65, 1.3) / max(float(np.quantile(picture[::4, ::4], 0.98)), 0.02)
    gain = exposure * _white_balance(rng.normal(0.02, 0.1), rng.normal(0, 0.03))
    camera = _Camera(rng, picture.shape[:2], detail=log_uniform(rng, 1.1, 2.2))
    return camera.shoot(np.float32(np.moveaxis(picture, -1, 0) * gain).clip(0), np.zeros(2))


def _white_balance(warmth: float, tint: float) -> np.ndarray:
    gain = np.exp([0.8 * warmth, tint, -1.2 * warmth])
    return (gain / gain.max() ** 0.5).astype(np.float32)[:, None, None]


class _Camera:
    """The faults that all frames of a section share."""

    def __init__(self, rng: np.random.Generator, shape: tuple[int, ...], detail: float):
        self.rng = rng
        self.blur_px = min(log_uniform(rng, 0.33, 0.7) * detail, 1.5)
        self.fringe_px = np.outer((-1, 0, 1), rng.normal(0, 0.2, 2))
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) + rng.normal(0, 0.4) for side in shape)
        self.vignette = np.exp(-0.2 * rng.random() ** 2 * (y[:, None] ** 2 + x**2))
        self.noise = log_uniform(rng, 0.002, 0.016)
        self.sharpening = rng.uniform(0.3, 1.3) * (rng.random() < 0.5)
        self.jpeg_quality = int(rng.integers(65, 96)) * (rng.random() < 0.5)
        black = rng.choice([0, 0, 0, 0.04, 0.08, 0.12])
        self.tone_curve = _tone_curve(round(0.9 + 0.9 * rng.random() ** 2, 1), float(black))

    def shoot(self, linear: np.ndarray, shift_px: np.ndarray) -> np.ndarray:
        """(3, H, W) linear light as an (H, W, 3) uint8 picture."""
        channels = []
        for channel, fringe_px in zip(linear, self.fringe_px, strict=True):
            # Shot noise is even in the square root of the light.
            root = np.sqrt(_blurred(channel, self.blur_px, shift_px + fringe_px) * self.vignette)
            root += self.noise * cut(self.rng, noise_tile(0), root.shape)
            if self.sharpening:
                root += self.sharpening * (root - _blurred(root, 1.1, np.zeros(2)))
            channels.append(self.tone_curve.take((root * _LEVELS).astype(np.intp), mode="clip"))
        frame = np.stack(channels, axis=-1)
        if not self.jpeg_quality:
            return frame
        packed = io.BytesIO()
        Image.fromarray(frame).save(packed, "JPEG", quality=self.jpeg_quality)
        return np.array(Image.open(packed))


@functools.cache
def _tone_curve(contrast: float, black: float) -> np.ndarray:
    """sRGB codes by the square root of the light, of which all below `black` is lost."""
    return linear_to_srgb(ramp((np.linspace(0, 1, _LEVELS + 1) - black) / (1 - black)) ** (2 * contrast))


def _blurred(image: np.ndarray, sigma_px: float, shift_px: np.ndarray) -> np.ndarray:
    """A Gaussian blur that also shifts. Five shifted sums take a third of the time of SciPy's filter."""
    height, width = image.shape
    weights = np.exp(-(((_TAPS - shift_px.clip(-1.5, 1.5)[:, None]) / sigma_px) ** 2) / 2)
    weights[weights < 0.01 * weights.max(axis=1, keepdims=True)] = 0
    down, across = (weights / weights.sum(axis=1, keepdims=True)).tolist()
    padded = np.pad(image, 2, mode="edge")
    rows = _added(weight * padded[tap : tap + height] for tap, weight in enumerate(down) if weight)
    return _added(weight * rows[:, tap : tap + width] for tap, weight in enumerate(across) if weight)


def _added(terms: Iterable[np.ndarray]) -> np.ndarray:
    """The sum, made in the first term's memory."""
    return functools.reduce(operator.iadd, terms)
