"""Outlines over the sample's picture: one overlay to look at, and previews in several sizes for the page."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ecpn_jax.extinction import max_image
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.resizing import resized_labels, zoomed_shape
from ecpn_jax.strips import strips

PREVIEWS = "previews"

_LONGEST_SIDES_PX = (6000, 2048, 1024, 512, 256)
_THIN_LINES_UP_TO_PX = 600
_SIDE_PER_LINE_PX, _WIDEST_LINE_PX, _MOST_LINE_SHARE = 400, 5, 0.13
_PALETTE = (0, 0, 0, 255, 214, 10, 255, 70, 200, 0, 220, 255)  # clear, counted, left out, quadrat
_QUADRAT_COLOUR = 3
_GROUND, _DARKEST_FILL, _FILL_SHADES = 40, 95, 67


class View(NamedTuple):
    """An RGB picture, and outlines of the same size in `_PALETTE`."""

    picture: Image.Image
    outlines: Image.Image


def draw_views(
    labels: np.ndarray,
    counted: np.ndarray,
    frames: Sequence[np.ndarray],
    sides_px: Sequence[int] = _LONGEST_SIDES_PX,
    *,
    quadrat: Quadrat | None = None,
) -> list[View]:
    """From the largest to the smallest. Without frames, the picture is of the labels in shades of grey.

    Args:
      counted: the labels of the grains that the statistics count.
      frames: (h, w, 3) uint8 of the same field as the labels; the picture is the brightest of them.
      sides_px: the longest side of each view, where the labels are that large.
    """
    scales = sorted({min(side / max(labels.shape), 1) for side in sides_px}, reverse=True)
    views: list[View] = []
    for scale in scales:
        height, width = zoomed_shape(labels.shape, scale)
        sampled = labels if scale == 1 else resized_labels(labels, (height, width))
        if views or frames:
            larger = views[-1].picture if views else _brightest(frames, width)
            picture = larger.resize((width, height), Image.Resampling.HAMMING)
        else:
            shades = np.where(
                sampled > 0, _DARKEST_FILL + sampled % _FILL_SHADES * 29 % _FILL_SHADES, _GROUND
            )
            picture = Image.fromarray(shades.astype(np.uint8)).convert("RGB")
        views.append(View(picture, _outlines(sampled, counted)))
        if quadrat:
            _draw_quadrat(views[-1].outlines, quadrat, scale)
    return views


def flattened(view: View, width_mm: float | None) -> Image.Image:
    """The outlines on the picture, with a scale bar if its width is known."""
    overlay = view.picture.copy()
    overlay.paste(view.outlines.convert("RGB"), mask=Image.fromarray(np.asarray(view.outlines) > 0))
    if width_mm:
        _draw_scale_bar(overlay, width_mm)
    return overlay


def encode_overlay(overlay: Image.Image) -> bytes:
    return _encoded(overlay, "JPEG", quality=88, subsampling=0)


def encode_previews(views: list[View]) -> Iterator[tuple[str, bytes]]:
    """File names and contents: each view's picture as JPEG and its outlines as PNG."""
    for picture, outlines in views:
        side = max(picture.size)
        yield f"{side}.jpg", _encoded(picture, "JPEG", quality=78)
        yield f"{side}.png", _encoded(outlines, "PNG", bits=2, transparency=0, compress_level=3)


def find_previews(folder: Path) -> list[tuple[Path, Path]]:
    """A sample's pictures and outlines, from the largest to the smallest."""
    found = [path for path in (folder / PREVIEWS).glob("*.jpg") if path.stem.isdecimal()]
    pairs = [(path, path.with_suffix(".png")) for path in sorted(found, key=lambda path: -int(path.stem))]
    return [pair for pair in pairs if pair[1].exists()]


def _brightest(frames: Sequence[np.ndarray], least_width: int) -> Image.Image:
    """Shrunk by a whole factor, a strip at a time, so that a whole slide is never copied."""
    height, width, _ = frames[0].shape
    factor = max(width // least_width, 1)
    picture = Image.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    for rows in strips((picture.height, width * factor)):
        strip = max_image([frame[rows.start * factor : rows.stop * factor] for frame in frames])
        picture.paste(Image.fromarray(strip).reduce(factor), (0, rows.start))
    return picture


def _outlines(labels: np.ndarray, counted: np.ndarray) -> Image.Image:
    """Lines inside each grain's border: wide enough to see in the whole picture, but not to hide it."""
    border = border_pixels(labels, 1, shared=max(labels.shape) <= _THIN_LINES_UP_TO_PX)
    room = _MOST_LINE_SHARE * border.size / max(int(np.count_nonzero(border)), 1)
    for depth in range(2, int(min(max(labels.shape) / _SIDE_PER_LINE_PX, room, _WIDEST_LINE_PX)) + 1):
        border |= border_pixels(labels, depth, shared=False)
    colours = border.view(np.uint8).copy()
    colours[border] = np.where(np.isin(labels[border], counted), 1, 2)
    image = Image.fromarray(colours)
    image.putpalette(_PALETTE)
    return image


def border_pixels(labels: np.ndarray, depth: int, *, shared: bool) -> np.ndarray:
    """Pixels of a grain that are `depth` from another label. If `shared`, touching grains get one line."""
    border = np.zeros(labels.shape, bool)
    for marks, values in ((border, labels), (border.T, labels.T)):
        differs = values[depth:] != values[:-depth]
        marks[:-depth] |= differs
        marks[depth:] |= differs & (values[:-depth] == 0) if shared else differs
    return border & (labels > 0)


def _draw_quadrat(outlines: Image.Image, quadrat: Quadrat, scale: float) -> None:
    corners = [(x * scale, y * scale) for x, y in quadrat.corners]
    width = max(max(outlines.size) // _SIDE_PER_LINE_PX, 2)
    ImageDraw.Draw(outlines).line([*corners, *corners[:2]], _QUADRAT_COLOUR, width, joint="curve")


def _draw_scale_bar(image: Image.Image, width_mm: float) -> None:
    decade = 10 ** math.floor(math.log10(width_mm / 5))
    bar_mm = max(step * decade for step in (1, 2, 5) if step * decade <= width_mm / 4.999)
    em = max(image.width // 60, 10)
    left, bottom, length = em, image.height - em, image.width * bar_mm / width_mm
    draw = ImageDraw.Draw(image)
    draw.rectangle((left - em / 2, bottom - 1.9 * em, left + length + em / 2, bottom + em / 2), "white")
    draw.rectangle((left, bottom - em / 4, left + length, bottom), "black")
    font = ImageFont.load_default(em)
    draw.text((left + length / 2, bottom - 0.6 * em), f"{bar_mm:g} mm", "black", font, anchor="ms")


def _encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
