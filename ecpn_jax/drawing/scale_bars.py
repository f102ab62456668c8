"""Lengths on a picture: a scale bar, and the stretch of a bar or ruler that gave the scale."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ecpn_jax.scale import Gauge

Ink = int | str

_UNITS_MM = {"m": 1e3, "cm": 10.0, "mm": 1.0, "µm": 1e-3, "nm": 1e-6}


def bar_length(width: float) -> float:
    """The longest round length that is at most a fifth of the width."""
    decade = 10.0 ** math.floor(math.log10(width / 4.999))
    return max(step * decade for step in (1, 2, 5) if step * decade <= width / 4.998)


def length_in_words(length_mm: float) -> str:
    """In the largest unit of which it is at least one."""
    unit = next((unit for unit, mm in _UNITS_MM.items() if length_mm >= 0.99999 * mm), "nm")
    return f"{length_mm / _UNITS_MM[unit]:.4g} {unit}"


def draw_scale_bar(image: Image.Image, width_mm: float, *, at_top: bool) -> None:
    bar_mm, em = bar_length(width_mm), max(image.width // 60, 10)
    left, length = em, image.width * bar_mm / width_mm
    bottom = 2.4 * em if at_top else image.height - em
    draw = ImageDraw.Draw(image)
    draw.rectangle((left - em / 2, bottom - 1.9 * em, left + length + em / 2, bottom + em / 2), "white")
    draw.rectangle((left, bottom - em / 4, left + length, bottom), "black")
    _write(draw, length_in_words(bar_mm), (left + length / 2, bottom - 0.6 * em), em, "black")


def draw_gauge(image: Image.Image, gauge: Gauge, zoom: float, ink: Ink, ground: Ink) -> None:
    """As a dimension line beside the stretch, whose ticks reach its ends, so that its own marks show."""
    ends, size = zoom * np.array([gauge.start, gauge.end]), np.array(image.size)
    em = max(max(image.size) // 45, 9)
    along = ends[1] - ends[0]
    across = np.array([-along[1], along[0]]) / (np.hypot(*along) or 1)
    if across @ (size / 2 - ends.mean(axis=0)) < 0:
        across = -across
    beside, draw = ends + 1.5 * em * across, ImageDraw.Draw(image)
    strokes = [beside, *(np.array([end - 0.3 * em * across, end + 2 * em * across]) for end in ends)]
    width = max(em // 8, 1)
    for colour, stroke_width in ((ground, width + 2), (ink, width)):
        for stroke in strokes:
            draw.line(stroke.ravel().tolist(), colour, stroke_width)
    words = length_in_words(gauge.length_mm)
    half = np.array([0.31 * len(words) + 0.2, 0.65]) * em
    middle = beside.mean(axis=0) + across * (np.abs(across) @ half + 0.3 * em)
    x, y = np.clip(middle, half, size - half)
    draw.rectangle((x - half[0], y - half[1], x + half[0], y + half[1]), ground)
    _write(draw, words, (x, y + 0.35 * em), em, ink)


def _write(draw: ImageDraw.ImageDraw, words: str, at: tuple[float, float], em: int, ink: Ink) -> None:
    """Centred, on this baseline. Pillow's own font has no µ, so that is a u with a tail."""
    font, plain = ImageFont.load_default(em), words.replace("µ", "u")
    left, baseline = round(at[0] - font.getlength(plain) / 2), round(at[1])
    draw.text((left, baseline), plain, ink, font, anchor="ls")
    if "µ" in words:
        x = left + font.getlength(plain[: words.index("µ")]) + 0.11 * em
        draw.line((x, baseline - 0.3 * em, x, baseline + 0.22 * em), ink, max(round(em / 12), 1))
