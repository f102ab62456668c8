"""D50, D84 and the grain count in the cells of a map, as SVG."""

import io
import math
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageColor

from ecpn_jax.drawing.pictures import data_url
from ecpn_jax.drawing.scale_bars import bar_length, length_in_words
from ecpn_jax.drawing.size_axes import AXIS_NAMES
from ecpn_jax.drawing.svg import INK, MUTED, document, element, text
from ecpn_jax.grains.cells import LEAST_GRAINS, Cells

# Viridis and part of magma (CC0), whose lightness rises evenly and which hold no grey.
_SIZES = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
_COUNTS = ("#1d1147", "#51127c", "#832681", "#b73779", "#e75263", "#fc8961", "#fec488")
_TOO_FEW, _OFF_SAMPLE = "#c4c4c4", "#ffffff"
_SHADES, _MOST_CELLS, _MOST_ACROSS, _SHARP_PX = 32, 40_000, 1200, 300
_WIDTH, _MARGIN, _GAP, _MOST_HEIGHT, _STACKED_HEIGHT, _BAR_WIDTH = 600, 12, 18, 420, 200, 180
_WIDE = 2


def cells_figure(cells: Cells, north_deg: float | None = None) -> str:
    """The cells lie as the image does. `north_deg` is clockwise from the top."""
    rows, columns = cells.count.shape
    is_stacked, room = columns >= _WIDE * rows, _WIDTH - 2 * _MARGIN
    block = max(
        math.ceil(math.sqrt(rows * columns / _MOST_CELLS)), math.ceil(max(rows, columns) / _MOST_ACROSS)
    )
    side = (
        min(room / columns, _STACKED_HEIGHT / rows)
        if is_stacked
        else min(_BAR_WIDTH / columns, _MOST_HEIGHT / rows)
    )
    width, height = side * columns, side * rows
    on_sample = ~np.isnan(_in_blocks(cells.count, block))
    bands = [
        ("D50 (mm)", cells.d50_mm),
        ("D84 (mm)", cells.d84_mm),
        ("Grains counted in a cell", cells.count),
    ]
    parts: list[str] = []
    for index, (name, values) in enumerate(bands):
        colours, shown = _COUNTS if values is cells.count else _SIZES, _in_blocks(values, block)
        ticks = _ticks(shown, is_count=values is cells.count)
        if is_stacked:
            left, top = _MARGIN, 40 + index * (height + 50)
            title_y, bar = top - 9, (_MARGIN + max(width, 2 * _BAR_WIDTH) - _BAR_WIDTH, top - 32)
        else:
            left, top = _MARGIN + index * (_BAR_WIDTH + _GAP), 24
            title_y, bar = 16, (left, top + height + 8)
        parts.append(text(name, left, title_y, text_anchor="start", font_weight="bold"))
        parts += _picture(_shades(shown, on_sample, ticks), colours, left, top, width, height)
        parts += _colour_bar(shown, ticks, colours, *bar) if ticks else ()
    y = math.ceil(top + height) + (30 if is_stacked else 66)
    parts += _key(cells, block, y)
    parts += _scale_bar(side / cells.cell_mm, y)
    parts += () if north_deg is None else _north_arrow(north_deg, _WIDTH - 36, y + 4)
    return document("Map of D50, D84 and the grain count", _WIDTH, y + 52, parts)


def _in_blocks(values: np.ndarray, block: int) -> np.ndarray:
    """The mean of those that have a value."""
    starts = [np.arange(0, side, block) for side in values.shape]
    total, count = (
        np.add.reduceat(np.add.reduceat(each, starts[0], axis=0, dtype=float), starts[1], axis=1)
        for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    return total / np.where(count, count, np.nan)


def _ticks(values: np.ndarray, *, is_count: bool) -> list[float]:
    """Round numbers for all but the rarest values. A narrow range is widened, so as not to mislead."""
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    low, high = np.percentile(known, [1, 99], method="nearest").tolist()
    low, high = (0, max(high, 4)) if is_count else (min(low, 0.9 * high), max(high, 1.1 * low))
    decade = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(each * decade for each in (1, 2, 5, 10, 20) if each * decade >= (high - low) / 4)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _shades(values: np.ndarray, on_sample: np.ndarray, ticks: Sequence[float]) -> np.ndarray:
    """After the shades come the colours for too few grains and for what is off the sample."""
    share = (np.nan_to_num(values) - ticks[0]) / (ticks[-1] - ticks[0]) if ticks else np.zeros(values.shape)
    shades = np.clip(share * _SHADES, 0, _SHADES - 1)
    return np.where(np.isnan(values), _SHADES + ~on_sample, shades).astype(np.uint8)


def _picture(
    shades: np.ndarray, colours: Sequence[str], x: float, y: float, width: float, height: float
) -> list[str]:
    """Few cells are enlarged, so that they stay sharp in programs that smooth pictures."""
    anchors, places = np.array([ImageColor.getrgb(each) for each in colours]), np.linspace(0, 1, len(colours))
    ramp = np.column_stack([np.interp(np.linspace(0, 1, _SHADES), places, each) for each in anchors.T])
    zoom = max(_SHARP_PX // max(shades.shape), 1) if shades.size < _MOST_CELLS / 4 else 1
    image, buffer = Image.fromarray(shades.repeat(zoom, axis=0).repeat(zoom, axis=1)), io.BytesIO()
    palette = np.vstack([ramp.round(), *map(ImageColor.getrgb, (_TOO_FEW, _OFF_SAMPLE))])
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(buffer, "PNG", optimize=True)
    box = {"x": x, "y": y, "width": max(width, 1.0), "height": max(height, 1.0)}
    source = data_url(buffer.getvalue())
    return [
        element("image", href=source, preserveAspectRatio="none", image_rendering="pixelated", **box),
        element("rect", fill="none", stroke=MUTED, stroke_width=0.6, **box),
    ]


def _colour_bar(
    values: np.ndarray, ticks: Sequence[float], colours: Sequence[str], x: float, y: float
) -> Iterator[str]:
    left, width = x + 8, _BAR_WIDTH - 16
    yield from _picture(np.arange(_SHADES, dtype=np.uint8)[None], colours, left, y, width, 9)
    labels = [f"{tick:g}" for tick in ticks]
    labels[0] = "≤" * bool((values < ticks[0]).any()) + labels[0]
    labels[-1] = "≥" * bool((values > ticks[-1]).any()) + labels[-1]
    for label, at in zip(labels, np.linspace(left, left + width, len(ticks)).tolist(), strict=True):
        yield element("path", d=f"M{at:.1f},{y + 9:.1f}v3", stroke=MUTED)
        yield text(label, at, y + 23, font_size=11)


def _key(cells: Cells, block: int, y: int) -> Iterator[str]:
    for x, colour, words in (
        (_MARGIN, _TOO_FEW, f"fewer than {LEAST_GRAINS} grains"),
        (_MARGIN + 150, _OFF_SAMPLE, "outside the sample"),
    ):
        yield element("rect", x=x, y=y - 10, width=12, height=12, fill=colour, stroke=MUTED)
        yield text(words, x + 18, y, text_anchor="start")
    shown = f", shown as means of {block} \N{MULTIPLICATION SIGN} {block}" if block > 1 else ""
    axis = AXIS_NAMES[cells.conventions.axis]
    lines = [
        f"Cells of {length_in_words(cells.cell_mm)}{shown}.",
        f"Size: {axis}, by {cells.weighting}; cut-off {cells.cutoff_mm:.3g} mm.",
    ]
    for index, line in enumerate(lines):
        yield text(line, _MARGIN, y + 24 + 17 * index, text_anchor="start", fill=MUTED)


def _scale_bar(units_per_mm: float, y: int) -> list[str]:
    length_mm = bar_length(_WIDTH / units_per_mm)
    length, middle = length_mm * units_per_mm, 440
    bar = element("rect", x=middle - length / 2, y=y + 4, width=length, height=4, fill=INK)
    return [bar, text(length_in_words(length_mm), middle, y - 1)]


def _north_arrow(north_deg: float, x: int, y: int) -> list[str]:
    turned = f"translate({x} {y}) rotate({north_deg:.1f})"
    angle = math.radians(north_deg)
    return [
        element("path", d="M0,-11L6,11L0,6L-6,11Z", fill=INK, transform=turned),
        text("N", x + 20 * math.sin(angle), y + 4 - 20 * math.cos(angle), font_weight="bold"),
    ]
