"""Outlines over the sample's picture: one overlay to look at, and previews in several sizes for the page."""

import base64
import hashlib
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from ecpn_jax.drawing import keys
from ecpn_jax.drawing.scale_bars import draw_gauge, draw_scale_bar
from ecpn_jax.extinction import max_image
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.resizing import resized_labels, zoomed_shape
from ecpn_jax.scale import Gauge
from ecpn_jax.strips import strips

PREVIEWS = "previews"
LONGEST_SIDES_PX = (6000, 2048, 1024, 512, 256, 160)

_PREVIEW_NAME = re.compile(r"(?P<side>\d+)(?P<run>-[0-9a-f]+)?\.jpg")
_QUALITY, _THUMBNAIL_QUALITY, _THUMBNAIL_PX = 78, 55, 256
_THIN_LINES_UP_TO_PX = 600
_SIDE_PER_LINE_PX, _WIDEST_LINE_PX, _MOST_LINE_SHARE = 400, 5, 0.13
_COLOURS = (
    *("#0000", keys.COUNTED, keys.LEFT_OUT, keys.QUADRAT, "#10141866", "#c8cdd2a0", keys.GAUGE, "#000"),
    f"{keys.PORE}{round(255 * keys.PORE_OPACITY):02x}",
)
_COUNTED, _LEFT_OUT, _QUADRAT, _DIMMED, _HATCHED, _GAUGE, _BLACK, _PORE = range(1, len(_COLOURS))
_PALETTE = np.array([ImageColor.getcolor(colour, "RGBA") for colour in _COLOURS], np.uint8)
_HATCH_PITCH = 10
_GROUND, _DARKEST_FILL, _FILL_SHADES = 40, 95, 67


class View(NamedTuple):
    """An RGB picture, and what is drawn on it: an image of the same size in `_PALETTE`."""

    picture: Image.Image
    outlines: Image.Image


class Preview(NamedTuple):
    """A view as a JPEG and a PNG."""

    side_px: int
    picture: bytes
    outlines: bytes


def draw_views(
    labels: np.ndarray,
    counted: np.ndarray,
    frames: Sequence[np.ndarray],
    sides_px: Sequence[int] = LONGEST_SIDES_PX,
    *,
    mask: np.ndarray | None = None,
    pores: np.ndarray | None = None,
    quadrat: Quadrat | None = None,
    gauge: Gauge | None = None,
) -> list[View]:
    """From the largest to the smallest. Without frames, the picture is of the labels in shades of grey.

    Args:
      counted: the labels of the grains that have a weight in the headline values.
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
        colours = _outlines(sampled, counted)
        if pores is not None:
            colours[resized_labels(pores, (height, width)) & (colours == 0)] = _PORE
        if mask is not None:
            _hatch(colours, ~resized_labels(mask, (height, width)))
        outlines = Image.fromarray(colours)
        outlines.putpalette(_PALETTE.tobytes(), "RGBA")
        if quadrat:
            _draw_quadrat(outlines, quadrat, scale)
        if gauge:
            draw_gauge(outlines, gauge, scale, _GAUGE, _BLACK)
        views.append(View(picture, outlines))
    return views


def flattened(view: View, width_mm: float | None) -> Image.Image:
    """The outlines on the picture, with a scale bar if its width is known. The bar keeps off the gauge."""
    overlay, drawn = view.picture.copy(), view.outlines.convert("RGBA")
    overlay.paste(drawn, mask=drawn)
    if width_mm:
        corner = view.outlines.crop((0, overlay.height * 3 // 4, overlay.width // 4 + 1, overlay.height))
        draw_scale_bar(overlay, width_mm, at_top=corner.histogram()[_GAUGE] > 0)
    return overlay


def encode_overlay(overlay: Image.Image) -> bytes:
    return _encoded(overlay, "JPEG", quality=88, subsampling=0)


def encode_previews(views: list[View]) -> list[Preview]:
    """The smallest go into a page of hundreds of samples, where every byte counts."""
    previews: list[Preview] = []
    for picture, outlines in views:
        is_thumbnail = previews != [] and max(picture.size) <= _THUMBNAIL_PX
        jpeg = _encoded(picture, "JPEG", quality=_THUMBNAIL_QUALITY if is_thumbnail else _QUALITY)
        png = _encoded(outlines, "PNG", bits=4, compress_level=6 if is_thumbnail else 2)
        previews.append(Preview(max(picture.size), jpeg, png))
    return previews


def name_previews(previews: Sequence[Preview], grain_list: bytes) -> Iterator[tuple[str, bytes]]:
    """Paths and contents. The names follow the content, so that a kept report finds its own or none."""
    run = hashlib.sha256(previews[0].picture + previews[0].outlines + grain_list).hexdigest()[:10]
    for side, picture, outlines in previews:
        yield f"{PREVIEWS}/{side}-{run}.jpg", picture
        yield f"{PREVIEWS}/{side}-{run}.png", outlines
    yield f"{PREVIEWS}/grains-{run}.js", grain_list


def find_previews(folder: Path) -> list[tuple[Path, Path]]:
    """A sample's pictures and outlines, from the largest to the smallest. A killed run may leave two sets."""
    named = ((path, _PREVIEW_NAME.fullmatch(path.name)) for path in (folder / PREVIEWS).glob("*.jpg"))
    found = {path: name for path, name in named if name and path.with_suffix(".png").exists()}
    if len({name["run"] for name in found.values()}) > 1:
        latest = found[max(found, key=lambda path: path.stat().st_mtime_ns)]["run"]
        found = {path: name for path, name in found.items() if name["run"] == latest}
    return [(path, path.with_suffix(".png")) for path in sorted(found, key=lambda p: -int(found[p]["side"]))]


def grain_list_beside(picture: Path) -> Path | None:
    """None for a preview of release 0.1.0, whose colours follow the weights by number, and show no mask."""
    _, _, run = picture.stem.partition("-")
    return picture.with_name(f"grains-{run}.js") if run else None


def encode_pores(pores: np.ndarray, longest_side_px: int) -> bytes:
    """A PNG that is clear but for their tint."""
    shape = zoomed_shape(pores.shape, min(longest_side_px / max(pores.shape), 1))
    tint = Image.fromarray(resized_labels(pores, shape).view(np.uint8))
    tint.putpalette(_PALETTE[[0, _PORE]].tobytes(), "RGBA")
    return _encoded(tint, "PNG", bits=1, compress_level=2)


def data_url(image: bytes) -> str:
    kind = {b"\x89PNG": "png", b"<svg": "svg+xml"}.get(image[:4], "jpeg")
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def _brightest(frames: Sequence[np.ndarray], least_width: int) -> Image.Image:
    """Shrunk by a whole factor, a strip at a time, so that a whole slide is never copied."""
    height, width, _ = frames[0].shape
    factor = max(width // least_width, 1)
    picture = Image.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    for rows in strips((picture.height, width * factor)):
        strip = max_image([frame[rows.start * factor : rows.stop * factor] for frame in frames])
        picture.paste(Image.fromarray(strip).reduce(factor), (0, rows.start))
    return picture


def _outlines(labels: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Lines inside each grain's border: wide enough to see in the whole picture, but not to hide it."""
    border = border_pixels(labels, 1, shared=max(labels.shape) <= _THIN_LINES_UP_TO_PX)
    room = _MOST_LINE_SHARE * border.size / max(int(np.count_nonzero(border)), 1)
    for depth in range(2, int(min(max(labels.shape) / _SIDE_PER_LINE_PX, room, _WIDEST_LINE_PX)) + 1):
        border |= border_pixels(labels, depth, shared=False)
    colours = border.view(np.uint8).copy()
    colours[border] = np.where(np.isin(labels[border], counted), _COUNTED, _LEFT_OUT)
    return colours


def _hatch(colours: np.ndarray, hidden: np.ndarray) -> None:
    """Lightly, so that a ruler can still be read."""
    height, width = colours.shape
    line_px = max(max(height, width) // (2 * _SIDE_PER_LINE_PX), 1)
    is_line = np.arange(height + width - 1) // line_px % _HATCH_PITCH == 0
    stripes = np.where(is_line, _HATCHED, _DIMMED).astype(np.uint8)
    np.copyto(colours, np.lib.stride_tricks.sliding_window_view(stripes, width), where=hidden)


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
    ImageDraw.Draw(outlines).line([*corners, *corners[:2]], _QUADRAT, width, joint="curve")


def _encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
