"""What lies on a gravel bed and is not stone: water, plants and rulers."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ecpn_jax.simulation.patterns import log_uniform, noise, ramp

_GREENS = ((70, 110, 40), (110, 140, 60), (45, 75, 35), (175, 160, 105), (95, 70, 45), (170, 110, 40))
_PAINTS = ((240, 240, 235), (240, 240, 235), (235, 200, 40), (205, 175, 125), (175, 180, 185), (200, 45, 35))


def flooded(rng: np.random.Generator, picture: np.ndarray, height_px: np.ndarray) -> np.ndarray:
    """The (H, W, 3) linear picture with shallow, rippled water over its low parts. Stones show through."""
    shape = height_px.shape
    level_px = np.quantile(height_px, rng.uniform(0.3, 1)) + height_px.std() * noise(rng, shape, 45)
    wet = ramp((level_px - height_px) / 2)[..., None]
    ripples = noise(rng, shape, log_uniform(rng, 4, 16))[..., None]
    murk = picture.mean() * np.array([0.7, 0.85, 0.7], np.float32) * rng.lognormal(0, 0.15, 3)
    water = picture * (0.6 + rng.uniform(0, 0.7) * ramp(1 - 5 * np.abs(ripples)))
    water += rng.uniform(0.1, 0.5) * (murk - water) + rng.uniform(0, 0.3) * ramp(3 * (ripples - 1.6))
    return picture + wet * (water - picture)


def stems(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """(H, W, 4) uint8 overlay of grass and twigs, so thin that a stone beneath is still one stone."""
    overlay = Image.new("RGBA", shape[::-1])
    for _ in range(rng.integers(1, 5)):
        root, colour = rng.uniform(0, shape[::-1]), np.array(_GREENS[rng.integers(len(_GREENS))])
        for _ in range(int(log_uniform(rng, 1, 16))):
            heading = rng.uniform(0, 7) + rng.normal(rng.normal(0, 0.08), 0.06, 12).cumsum()
            path = root + log_uniform(rng, 2, 12) * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
            ink = tuple((colour * rng.uniform(0.7, 1.3)).astype(int).tolist())
            ImageDraw.Draw(overlay).line(path.ravel().tolist(), ink, int(rng.integers(1, 4)))
    return np.asarray(overlay)


def leaves(rng: np.random.Generator, shape: tuple[int, int], size_px: float) -> np.ndarray:
    """(H, W, 4) uint8 overlay of leafy plants."""
    overlay = Image.new("RGBA", shape[::-1])
    draw, along = ImageDraw.Draw(overlay), np.linspace(0, 1, 10)
    for _ in range(rng.integers(1, 4)):
        root, colour = complex(*rng.uniform(0, shape[::-1])), np.array(_GREENS[rng.integers(3)])
        length_px = size_px * log_uniform(rng, 0.25, 1)
        for _ in range(int(log_uniform(rng, 2, 25))):
            half = along + 1j * rng.uniform(0.1, 0.3) * np.sin(np.pi * along**0.8)
            blade = np.append(half, half[::-1].conj()) + rng.uniform(0, 0.8)
            points = root + blade * length_px * rng.uniform(0.5, 1.2) * np.exp(1j * rng.uniform(0, 7))
            corners, ink = [(p.real, p.imag) for p in points], colour * rng.uniform(0.6, 1.4)
            draw.polygon(corners, tuple(ink.astype(int).tolist()))
            draw.line([corners[0], corners[len(along) - 1]], tuple((1.25 * ink).astype(int).tolist()))
    return np.asarray(overlay)


def ruler(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """(H, W, 4) uint8 overlay of a ruler or a chequered scale card, at any angle."""
    is_card, side_px = rng.random() < 0.4, max(shape)
    width = max(8, int(side_px * (log_uniform(rng, 0.08, 0.3) if is_card else log_uniform(rng, 0.025, 0.14))))
    length = int(width * rng.uniform(1.4, 3) if is_card else side_px * rng.uniform(0.5, 1.5))
    strip = Image.new("RGBA", (length, width), _PAINTS[rng.integers(2 if is_card else len(_PAINTS))])
    draw, step = ImageDraw.Draw(strip), max(4, int(width * rng.uniform(0.25, 0.8)))
    ink, font = (
        (20, 20, int(rng.choice([20, 130]))),
        ImageFont.load_default(max(5, 0.3 * min(width, 2 * step))),
    )
    for number, x in enumerate(range(step // 2, length - step, step)):
        draw.text((x, 0.75 * width), str(number), ink, font, anchor="mm")
        if is_card:
            draw.rectangle((x, 0.15 * width, x + step, 0.5 * width), ink if number % 2 else None, ink)
        for tick in range(0 if is_card else 5):
            draw.line((x + tick * step / 5, 0, x + tick * step / 5, width * (0.2 if tick else 0.45)), ink)
    strip = strip.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR, expand=True)
    overlay = Image.new("RGBA", shape[::-1])
    overlay.paste(strip, tuple((rng.uniform(0, shape[::-1]) - np.array(strip.size) / 2).astype(int).tolist()))
    return np.asarray(overlay)
