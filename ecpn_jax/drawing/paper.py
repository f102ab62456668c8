"""The overlay as a figure for a paper: an SVG of print size, in which all but the photo can be edited."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ecpn_jax.drawing import keys
from ecpn_jax.drawing.pictures import Preview, data_url, encode_pores
from ecpn_jax.drawing.polygons import Polygons
from ecpn_jax.drawing.scale_bars import bar_length, length_in_words
from ecpn_jax.drawing.svg import INK, MM_PER_UNIT, Style, document, element, line_through, text
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.resizing import resized_labels, zoomed_shape

PICTURE_PX = 2048
"""The longest side that gives 300 dpi across a page."""

_PAGE_MM, _COLUMN_MM, _LEAST_DPI = 170, 85, 150
_MOST_RINGS, _MOST_POINTS, _MASK_PX = 10_000, 300_000, 1024
_STEPS_PER_UNIT = 20
_FONT, _LINE, _LETTER_WIDTH, _SWATCH = 10, 14, 5.0, 18  # the type is of 8 pt
_MASK_STYLE: Style = {"fill": "#101418", "fill_opacity": "0.5", "stroke": "#c8cdd2", "stroke_width": 0.4}
_LEFT_OUT_STYLE: Style = {"fill": keys.LEFT_OUT, "fill_opacity": "0.18", "stroke": keys.LEFT_OUT}


class Scene(NamedTuple):
    """What lies on the picture. `shape` is that of the labels."""

    shape: tuple[int, ...]
    polygons: Polygons
    mask: np.ndarray | None
    quadrat: Quadrat | None
    width_mm: float | None
    pores: np.ndarray | None = None


def draw_figure(preview: Preview, scene: Scene, analysis: Analysis) -> str:
    """The bar and the key lie below the picture, and hide none of it."""
    is_sharp = preview.side_px >= _LEAST_DPI * _PAGE_MM / 25.4
    zoom = (_PAGE_MM if is_sharp else _COLUMN_MM) / MM_PER_UNIT / max(scene.shape)
    height, width = (zoom * side for side in scene.shape)
    whole_width = max(round(width), round(_COLUMN_MM / MM_PER_UNIT))
    layers = [_image("picture", preview.picture, width, height)]
    if lines := _lines(scene, analysis.counted, zoom):
        if scene.pores is not None:
            layers.append(_image("pores", encode_pores(scene.pores, preview.side_px), width, height))
        layers += lines
    else:  # so dense that they would hide the picture
        layers.append(_image("outlines", preview.outlines, width, height, opacity="0.5"))
    if scene.quadrat:
        layers.append(_quadrat(scene.quadrat, zoom, width, height))
    bar, bar_width = ("", 0.0) if scene.quadrat else _scale_bar(scene, width, whole_width, height + 6)
    key, bottom = _key(list(_key_entries(scene, analysis)), whole_width - bar_width, height + _LINE)
    parts = [*layers, bar, key]
    return document("Grain outlines", whole_width, round(max(bottom, height + 24)), parts)


def _image(name: str, content: bytes, width: float, height: float, **style: object) -> str:
    """Illustrator and older Inkscapes know only xlink's href."""
    link = {"xmlns:xlink": "http://www.w3.org/1999/xlink", "xlink:href": data_url(content)}
    box = {"width": width, "height": height, "preserveAspectRatio": "none"}
    return element("image", id=name, **box, **style, **link)


def _lines(scene: Scene, counted: np.ndarray, zoom: float) -> list[str]:
    """Nothing if they are too many for an editor, or to be told apart in print."""
    grains, hidden = scene.polygons, _outside(scene.mask)
    if len(grains.label) + len(hidden.label) > _MOST_RINGS or len(grains.ring) > _MOST_POINTS:
        return []
    paths, has_weight = _paths(grains, zoom), set(counted.tolist())
    grain_width = zoom * np.sqrt(np.prod(scene.shape) / max(len(paths), 1))
    width = round(_STEPS_PER_UNIT * np.clip(grain_width / 30, 0.32, 0.9))  # 0.25 to 0.7 pt
    styles: dict[str, Style] = {
        "mask": _MASK_STYLE | {"stroke_width": 8},
        "no-weight": _LEFT_OUT_STYLE,
        "counted": {"fill": "none", "stroke": keys.COUNTED},
    }
    members = {name: list[str]() for name in styles}
    members["mask"] += (element("path", d=path) for path in _paths(hidden, zoom).values())
    for label, path in paths.items():
        members["counted" if label in has_weight else "no-weight"].append(
            f'<path id="grain-{label}" d="{path}"/>'
        )
    shared = {"transform": f"scale({1 / _STEPS_PER_UNIT})", "stroke_width": width}
    shared |= {"fill_rule": "evenodd", "stroke_linejoin": "round"}
    return [element("g", "".join(members[name]), id=name, **shared | styles[name]) for name in styles]


def _outside(mask: np.ndarray | None) -> Polygons:
    if mask is None:
        return Polygons.smoothed([])
    shape = zoomed_shape(mask.shape, min(_MASK_PX / max(mask.shape), 1))
    outside = trace_outlines((~resized_labels(mask, shape)).view(np.uint8))
    polygons = Polygons.smoothed(outside).simplified(within_px=0.5)
    return polygons._replace(points=polygons.points * np.divide(mask.shape, shape)[::-1])


def _paths(polygons: Polygons, zoom: float) -> dict[int, str]:
    """Path data by label, in whole steps."""
    points = np.rint(polygons.points * zoom * _STEPS_PER_UNIT).astype(int)
    moves = list(map(str, np.diff(points, axis=0).ravel().tolist()))
    paths: dict[int, str] = {}
    for label, (start, stop) in zip(polygons.label.tolist(), polygons.spans(), strict=True):
        ring = f"M{points[start, 0]} {points[start, 1]}l{' '.join(moves[2 * start : 2 * stop])}z"
        paths[label] = paths.get(label, "") + ring
    return paths


def _quadrat(quadrat: Quadrat, zoom: float, width: float, height: float) -> str:
    """No bar holds all over a tilted photo, so each side bears its length."""
    corners = zoom * np.array(quadrat.corners)
    parts = [element("path", d=line_through(corners) + "Z", fill="none", stroke=keys.QUADRAT, stroke_width=2)]
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    for middle, side_mm in zip(middles, 2 * (quadrat.width_mm, quadrat.height_mm), strict=True):
        words = length_in_words(side_mm)
        half = np.array([0.32 * _FONT * len(words) + 2, _LINE / 2])
        x, y = np.clip(middle, half, (width, height) - half)
        box = {"x": x - half[0], "y": y - half[1], "width": 2 * half[0], "height": _LINE}
        parts += [element("rect", fill="white", **box), text(words, x, y + 3.5, font_size=_FONT)]
    picture_only = {"width": width, "height": height, "overflow": "hidden"}
    return element("svg", "".join(parts), id="quadrat", **picture_only)


def _scale_bar(scene: Scene, width: float, right: float, top: float) -> tuple[str, float]:
    """With the room that it takes."""
    length = bar_length(whole := scene.width_mm or scene.shape[1])
    words, drawn = length_in_words(length) if scene.width_mm else f"{length:g} px", width * length / whole
    room = max(drawn, _FONT * 0.6 * len(words))
    middle = right - room / 2
    bar = element("rect", x=f"{middle - drawn / 2:.2f}", y=top, width=f"{drawn:.2f}", height=3)
    return element("g", bar + text(words, middle, top + 14, font_size=_FONT), id="scale-bar"), room + 10


def _key_entries(scene: Scene, analysis: Analysis) -> Iterator[tuple[str, Style]]:
    counted, left_out = keys.describe_colours(
        analysis.summary,
        has_quadrat=scene.quadrat is not None,
        has_non_grains=bool(analysis.plots.get("non_grains")),
    )
    yield counted, {"fill": "none", "stroke": keys.COUNTED}
    if not np.isin(scene.polygons.label, analysis.counted).all():
        yield left_out, _LEFT_OUT_STYLE
    if scene.pores is not None:
        yield "pore", {"fill": keys.PORE, "fill_opacity": str(keys.PORE_OPACITY), "stroke": "none"}
    if scene.mask is not None and not scene.mask.all():
        yield "masked out", _MASK_STYLE
    if scene.quadrat:
        yield "quadrat, in perspective", {"fill": "none", "stroke": keys.QUADRAT}


def _key(entries: Sequence[tuple[str, Style]], width: float, y: float) -> tuple[str, float]:
    """Side by side where they fit. Returns the bottom too."""
    parts, x = [], 0.0
    for words, style in entries:
        if x and x + _SWATCH + _LETTER_WIDTH * len(words) > width:
            x, y = 0.0, y + _LINE
        parts.append(element("rect", x=x + 1, y=y - 7.5, width=12, height=8, **{"stroke_width": 1.5} | style))
        for number, line in enumerate(textwrap.wrap(words, int((width - _SWATCH) / _LETTER_WIDTH))):
            y += _LINE * (number > 0)
            parts.append(text(line, x + _SWATCH, y))
        x += _SWATCH + _LETTER_WIDTH * len(words) + 6
    return element("g", "".join(parts), id="key", font_size=_FONT, text_anchor="start", fill=INK), y + 5
