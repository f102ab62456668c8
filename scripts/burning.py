"""Burn scale bars and captions into photos, as microscope software and cameras do."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Limits = tuple[float, float, float, float]  # left, top, right, bottom

STYLES = ("solid", "line", "beam", "u", "hollow", "alternating", "chequered", "subticks", "ticks")
WHITE, BLACK, RED, YELLOW, ORANGE = (255, 255, 255), (0, 0, 0), (255, 0, 0), (255, 255, 0), (255, 140, 20)
LABELS = {
    **{f"{number} µm": number / 1000 for number in (10, 20, 25, 50, 100, 150, 200, 250, 300, 400, 500, 1000)},
    **{"0,2 mm": 0.2, "0.5 mm": 0.5, "1 mm": 1, "2 mm": 2, "1.00mm": 1, "2.5 mm": 2.5, "100µm": 0.1},
    **{"500 nm": 0.0005, "1 cm": 10, "200.00 µm": 0.2, "0.01 in": 0.254, "750 um": 0.75},
}
CAPTIONS = ("Sample 12-B", "2021/06/14 13:45", "XPL 10x", "'98 7 24", "KB-204", "14.03.2019", "Core 7, 35 m")


@dataclass(frozen=True)
class Design:
    """Attributes:
    side: the label's: above, below, beside, gap or none.
    backing: none, solid, translucent or edged.
    """

    style: str = "solid"
    length_px: int = 160
    pen_px: int = 2
    label: str = "200 µm"
    side: str = "above"
    font: Path | None = None
    font_px: int = 22
    ink: Colour = WHITE
    backing: str = "none"
    is_underlined: bool = False
    is_vertical: bool = False
    place: tuple[float, float] = (0.95, 0.95)
    zoom: float = 1
    quality: int | None = None


@dataclass(frozen=True)
class Burnt:
    """`drawn` is True on all that was drawn. Over its ticks, a bar is longer by `ticks_px`."""

    frame: np.ndarray
    drawn: np.ndarray
    length_px: float
    ticks_px: float = 0


def random_design(rng: np.random.Generator, shape: tuple[int, ...], fonts: list[Path | None]) -> Design:
    def one_of(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    is_vertical = rng.random() < 0.12
    room = shape[0 if is_vertical else 1]
    length = int(np.exp(rng.uniform(np.log(max(40, room / 16)), np.log(min(1500, max(41, room / 2.5))))))
    font_px = int(np.clip(max(shape) * rng.uniform(0.012, 0.035), 13, 110))
    design = Design(
        style=one_of(*STYLES, "solid", "solid", "beam"),
        length_px=length,
        pen_px=int(np.clip(font_px * rng.uniform(0.06, 0.18), 1, length / 30)),
        label=one_of(*LABELS),
        side=one_of("above", "above", "above", "below", "below", "beside", "gap", "none"),
        font=one_of(*fonts),
        font_px=font_px,
        ink=one_of(WHITE, WHITE, WHITE, BLACK, BLACK, RED, YELLOW),
        backing=one_of("none", "none", "solid", "solid", "translucent", "edged"),
        is_underlined=rng.random() < 0.05,
        is_vertical=is_vertical,
        place=tuple(one_of(rng.uniform(0, 0.06), rng.uniform(0.94, 1), 0.98, rng.random()) for _ in "xy"),
        zoom=one_of(1, 1, 1, rng.uniform(0.6, 1.4)),
        quality=one_of(None, 95, 85, 75, 60),
    )
    if design.side == "gap" and (design.style not in ("solid", "line", "beam") or length < 8 * font_px):
        design = replace(design, side="above")
    if design.style == "ticks":  # only microscopes that also draw a ground and a label draw these
        design = replace(design, backing="solid", side="below", length_px=max(length, 70))
    if design.style in ("alternating", "chequered"):
        design = replace(design, ink=one_of(WHITE, BLACK))
    if design.style == "alternating":  # on paper, every other part would not show
        design = replace(design, backing="none")
    return design


def burn_bar(photo: np.ndarray, design: Design) -> Burnt:
    length, size = design.length_px, design.font_px
    layer = Image.new("RGBA", (length + 14 * size, 8 * size), (*design.ink, 0))
    draw, left, middle = ImageDraw.Draw(layer), 5 * size, 4 * size
    parts = _parts(design)
    for (x0, y0, x1, y1), colour in parts:
        draw.rectangle((left + x0, middle + y0, left + x1 - 1, middle + y1 - 1), colour)
    top, bottom = middle + min(part[0][1] for part in parts), middle + max(part[0][3] for part in parts)
    centre = left + length / 2
    if design.side != "none":
        at, anchor = {
            "above": ((centre, top - 0.45 * size), "ms"),
            "below": ((centre, bottom + 0.15 * size), "ma"),
            "beside": ((left + length + 0.6 * size, (top + bottom) / 2), "lm"),
            "gap": ((centre, (top + bottom) / 2), "mm"),
        }[design.side]
        font, label = _font_and_text(design.font, size, design.label)
        x0, y0, x1, y1 = draw.textbbox(at, label, font, anchor)
        if design.side == "gap":
            draw.rectangle((x0 - 0.3 * size, top, x1 + 0.3 * size, bottom), (*design.ink, 0))
        draw.text(at, label, design.ink, font, anchor)
        if design.is_underlined and design.side == "above":
            draw.rectangle((x0, at[1] + 0.1 * size, x1, at[1] + 0.1 * size + size // 20), design.ink)
    return _burnt(photo, layer, design)


def burn_caption(photo: np.ndarray, design: Design) -> Burnt:
    """The label alone."""
    size = design.font_px
    layer = Image.new("RGBA", ((len(design.label) + 4) * size, 4 * size), (*design.ink, 0))
    font, label = _font_and_text(design.font, size, design.label)
    ImageDraw.Draw(layer).text((size, size), label, design.ink, font)
    return _burnt(photo, layer, design)


def with_data_strip(photo: np.ndarray, design: Design) -> Burnt:
    """As an electron microscope adds below its picture."""
    size = design.font_px
    strip = Image.new("RGB", (photo.shape[1], 4 * size), _paper(design.ink))
    font, facts = _font_and_text(design.font, size, "15.0kV  WD 9.8mm  x450  SE")
    ImageDraw.Draw(strip).text((size, 1.5 * size), facts, design.ink, font)
    bar = burn_bar(
        np.asarray(strip), replace(design, place=(0.95, 0.5), backing="none", zoom=1, quality=None)
    )
    drawn = np.vstack([np.zeros(photo.shape[:2], bool), np.ones(bar.drawn.shape, bool)])
    return _saved(Image.fromarray(np.vstack([photo, bar.frame])), Image.fromarray(drawn), design)


def resaved(photo: np.ndarray, design: Design) -> np.ndarray:
    """With nothing drawn."""
    return _saved(Image.fromarray(photo), Image.new("1", photo.shape[1::-1]), design).frame


def covered_by(outlines: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    picture = Image.new("1", (shape[1], shape[0]))
    for outline in outlines:
        ImageDraw.Draw(picture).polygon(outline.ravel().tolist(), 1)
    return np.asarray(picture)


def _font_and_text(path: Path | None, size: int, text: str) -> tuple[ImageFont.FreeTypeFont, str]:
    if path:
        return ImageFont.truetype(path, size), text
    font = ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font, text.replace("µ", "u")


def _paper(ink: Colour) -> Colour:
    return BLACK if sum(ink) > 400 else WHITE


def _parts(design: Design) -> list[tuple[Limits, Colour]]:
    """Rectangles. The length lies between a solid bar's ends, or else between its end ticks' centres."""
    length, pen, ink = design.length_px, design.pen_px, design.ink
    thick, tall = min(3 * pen + 1, length // 8), 3 * pen + 3

    def ticks(count: int, top: int, bottom: int) -> list[tuple[Limits, Colour]]:
        return [((x, top, x + pen, bottom), ink) for x in np.linspace(0, length, count).round()]

    def blocks(start: int, height: int) -> list[tuple[Limits, Colour]]:
        edges = np.linspace(start, length, 5 + length % 2).round()
        colours = (ink, _paper(ink))
        return [((edges[n], 0, edges[n + 1], height), colours[n % 2]) for n in range(len(edges) - 1)]

    line: tuple[Limits, Colour] = ((0, 0, length + pen, pen), ink)
    outline = [line, ((0, tall, length + pen, tall + pen), ink), *ticks(2, 0, tall)]
    styles: dict[str, list[tuple[Limits, Colour]]] = {
        "solid": [((0, 0, length, thick), ink)],
        "line": [((0, 0, length, pen), ink)],
        "beam": [line, *ticks(2, -tall, tall + pen)],
        "u": [line, *ticks(2, -tall, 0)],
        "hollow": outline,
        "alternating": blocks(0, thick),
        "chequered": blocks(0, tall) + outline,
        "subticks": [line, *ticks(2, -tall - pen, 0), *ticks(6, -tall + pen, 0)],
        "ticks": ticks(11, 0, tall + pen),
    }
    return styles[design.style]


def _burnt(photo: np.ndarray, layer: Image.Image, design: Design) -> Burnt:
    pad = design.font_px // 2
    layer = layer.crop(tuple(np.add(layer.getbbox() or 0, (-pad, -pad, pad, pad)).tolist()))
    if design.backing != "none":
        opacity = 140 if design.backing == "translucent" else 255
        box = Image.new("RGBA", layer.size, (*_paper(design.ink), opacity))
        if design.backing == "edged":
            ImageDraw.Draw(box).rectangle(
                (0, 0, box.width - 1, box.height - 1), None, design.ink, 1 + pad // 12
            )
        layer = Image.alpha_composite(box, layer)
    if design.is_vertical:
        layer = layer.rotate(90, expand=True)
    picture, drawn = Image.fromarray(photo), Image.new("1", photo.shape[1::-1])
    left, top = (np.subtract(picture.size, layer.size) * design.place).astype(int).tolist()
    picture.paste(layer, (left, top), layer)
    drawn.paste(Image.fromarray(np.asarray(layer)[..., 3] > 60), (left, top))
    return _saved(picture, drawn, design)


def _saved(picture: Image.Image, drawn: Image.Image, design: Design) -> Burnt:
    size = round(picture.width * design.zoom), round(picture.height * design.zoom)
    zoom = np.divide(size, picture.size)[int(design.is_vertical)]
    picture = picture.resize(size, Image.Resampling.BICUBIC)
    if design.quality:
        picture.save(file := io.BytesIO(), "JPEG", quality=design.quality)
        picture = Image.open(file)
    ticks_px = design.pen_px * (design.style in ("beam", "u", "hollow", "chequered", "subticks"))
    return Burnt(
        np.asarray(picture), np.asarray(drawn.resize(size)), design.length_px * zoom, ticks_px * zoom
    )
