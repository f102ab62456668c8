"""Things on the picture that are not rock: air bubbles and burnt-in scale bars."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ecpn_jax.simulation.packing import Packing
from ecpn_jax.simulation.painting import Epoxy, Light
from ecpn_jax.simulation.patterns import log_uniform, noise, ramp

_BAR_TEXTS = ("50 um", "100 um", "200 um", "250 um", "500 um", "0.5 mm", "1 mm", "2 mm")
_INKS = ((0, 0, 0), (0, 0, 0), (255, 255, 255), (255, 255, 255), (230, 20, 20), (250, 230, 30))


def add_bubbles(
    rng: np.random.Generator, light: Light, epoxy: Epoxy, packing: Packing, *, gritty: bool
) -> None:
    """Put bubbles in the wider gaps between grains: clear discs with a dark rim.

    Gritty ones were cut open in grinding, and hold specks of abrasive.
    """
    room_px = -packing.depth_px
    roomy = np.flatnonzero((room_px > max(2.5, 0.06 * packing.size_px)) & (room_px < packing.size_px))
    count = rng.poisson(len(roomy) / packing.size_px**2 * log_uniform(rng, 0.2, 3))
    for place in rng.choice(roomy, count):
        y, x = divmod(place, room_px.shape[1])
        radius_px = max(2.0, min(room_px[y, x], 0.3 * packing.size_px) * rng.uniform(0.6, 1.1))
        half = int(radius_px) + 2
        window = np.s_[max(y - half, 0) : y + half + 1, max(x - half, 0) : x + half + 1]
        rows, columns = (np.arange(side)[span] for side, span in zip(room_px.shape, window, strict=True))
        inset_px = radius_px - np.hypot(rows[:, None] - y, columns - x)
        cover = ramp(inset_px + 0.5) * (room_px[window] > 0)
        clear = 0.03 + rng.uniform(0.7, 1) * ramp(inset_px - radius_px * log_uniform(rng, 0.03, 0.6) + 0.5)
        if gritty:
            grit = noise(rng, inset_px.shape, max(0.5, radius_px / 8)) + rng.uniform(-1.5, 0.5)
            clear = clear * (1 - rng.uniform(0.5, 0.95) * ramp(2 * grit))
        light.plane[:, *window] += cover * (clear - light.plane[:, *window])
        light.crossed[:, *window] *= 1 - cover
        epoxy.share[window] += cover * (1 - epoxy.share[window])


def scale_bar(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """(H, W, 4) uint8 overlay with a labelled bar in a corner, on a box or bare."""
    height, width = shape
    overlay = Image.new("RGBA", (width, height))
    draw = ImageDraw.Draw(overlay)
    length = width * rng.uniform(0.1, 0.3)
    font_px = max(6, length * rng.uniform(0.12, 0.24))
    inset = rng.uniform(0.2, 1.5) * font_px
    left = inset if rng.random() < 0.35 else width - inset - length
    bottom = inset + 2 * font_px if rng.random() < 0.15 else height - inset
    ink = _INKS[rng.integers(len(_INKS))]
    if rng.random() < 0.6:
        paper = "black" if sum(ink) > 400 else "white"
        pad = 0.4 * font_px
        draw.rectangle((left - pad, bottom - 1.6 * font_px - pad, left + length + pad, bottom + pad), paper)
    draw.rectangle((left, bottom - font_px * rng.uniform(0.05, 0.4), left + length, bottom), ink)
    text, font = str(rng.choice(_BAR_TEXTS)), ImageFont.load_default(font_px)
    draw.text((left + length / 2, bottom - 0.6 * font_px), text, ink, font, anchor="ms")
    return np.asarray(overlay)
