"""Size distributions on a phi axis, and the orientation rose, as SVG."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ecpn_jax.drawing.size_axes import BOTTOM, LEFT, RIGHT, Axes, frame, upright, y_of
from ecpn_jax.drawing.svg import (
    COLOURS,
    GRID,
    INK,
    MUTED,
    Style,
    document,
    element,
    key_entry,
    line_through,
    text,
)
from ecpn_jax.grains.summary import BINS_PER_PHI, HEADLINE_PERCENTS

_BARS = "#dcb56f"
_WEIGHTINGS = {"area": ("#14537a", "none"), "number": ("#b3432b", "6 3"), "grid": ("#3d8259", "1.5 2.5")}
_DASHES = ("", "7 3", "1.5 2.5")
_KEY_TOP, _KEY_LINE, _NAMED_AT_EACH_END = 358, 17, 3


class Curve(NamedTuple):
    """A sample's sizes at evenly spaced percentiles from 0 to 100. The note follows its name in the key."""

    name: str
    sizes: Sequence[float]
    note: str = ""


def sample_figures(summary: Mapping[str, Any], plots: Mapping[str, Any]) -> dict[str, str]:
    """File names and contents."""
    blank = document("No grains", 260, 40, [text("No grain to show.", 130, 24)])
    return {
        "sizes.svg": _sizes(summary, plots) if plots else blank,
        "rose.svg": _rose(summary, plots["rose"]) if summary["grains_counted"] else blank,
    }


def compare_curves(
    curves: Sequence[Curve],
    *,
    axis: str,
    unit: str,
    weighting: str,
    captions: Sequence[str] = (),
    keyed: bool = True,
) -> str:
    """Every sample's cumulative curve, each in a style of its own. Of a crowd, a few stand out in the key."""
    axes = Axes.around(min(curve.sizes[0] for curve in curves), max(curve.sizes[-1] for curve in curves))
    parts = list(frame(axes, axis, unit, f"Percent finer, by {weighting}"))
    is_crowd = not keyed or len(curves) > len(COLOURS) * len(_DASHES)
    if is_crowd:
        faint: Style = {"stroke": COLOURS[0], "stroke_width": 1, "fill": "none"}
        opacity = f"{max(3 / math.sqrt(len(curves) + 8), 0.12):.2f}"
        parts += (_curve(axes, curve, faint, opacity) for curve in curves)
    named = [] if not keyed else _standing_out(curves) if is_crowd else _each_styled(curves)
    columns = 1 if any(curve.note for curve, _ in named) else 2
    for index, (curve, style) in enumerate(named):
        x, y = LEFT + 260 * (index % columns), _KEY_TOP + _KEY_LINE * (index // columns)
        parts += [_curve(axes, curve, style, "1"), *key_entry(curve.name, x, y, style)]
        if curve.note:
            parts.append(text(curve.note, x + 240, y, text_anchor="start", fill=MUTED))
    if is_crowd and keyed:
        captions = [f"Thin lines: all {len(curves):,} samples, of which some are named by D50.", *captions]
    lines = math.ceil(len(named) / columns)
    for line, caption in enumerate(captions, start=lines):
        parts.append(text(caption, LEFT, _KEY_TOP + _KEY_LINE * line, text_anchor="start", fill=MUTED))
    lines += len(captions)
    return document("Cumulative curves", 570, 346 + (_KEY_LINE * lines + 6 if lines else 0), parts)


def _curve(axes: Axes, curve: Curve, style: Style, opacity: str) -> str:
    return element("path", d=axes.path(curve.sizes), opacity=opacity, data_sample=curve.name, **style)


def _each_styled(curves: Sequence[Curve]) -> list[tuple[Curve, Style]]:
    styled = []
    for curve, (dashes, colour) in zip(curves, product(_DASHES, COLOURS), strict=False):
        style: Style = {"stroke": colour, "stroke_width": 2, "fill": "none"}
        styled.append((curve, style | {"stroke_dasharray": dashes} if dashes else style))
    return styled


def _standing_out(curves: Sequence[Curve]) -> list[tuple[Curve, Style]]:
    """The finest, the middle one and the coarsest."""
    ranked, ends = sorted(curves, key=lambda curve: curve.sizes[len(curve.sizes) // 2]), _NAMED_AT_EACH_END
    chosen = [*ranked[:ends], ranked[len(ranked) // 2], *ranked[-ends:]]
    ranks = [*["among the finest"] * ends, "the median", *["among the coarsest"] * ends]
    colours = [*COLOURS[1 : 1 + ends], "black", *COLOURS[1 + ends : 1 + 2 * ends]]
    return [
        (
            curve._replace(note="; ".join(filter(None, (rank, curve.note)))),
            {"stroke": colour, "stroke_width": 2.6, "fill": "none"},
        )
        for curve, rank, colour in zip(chosen, ranks, colours, strict=True)
    ]


def _sizes(summary: Mapping[str, Any], plots: Mapping[str, Any]) -> str:
    curves, weighting, unit = plots["curves"], summary["weighting"], summary["unit"]
    axes = Axes.around(curves["area"][0], curves["area"][-1])
    parts = list(frame(axes, summary["axis"], unit, "Percent finer"))
    full = 5 * max(math.ceil(max(plots["histogram"]) / 4.5), 1)
    bars = ""
    for index, percent in enumerate(plots["histogram"], start=plots["first_bin"]):
        left, right = (axes.x(edge / BINS_PER_PHI) for edge in (index, index + 1))
        bars += f"M{left + 0.5:.1f},{BOTTOM}V{y_of(100 * percent / full):.1f}H{right - 0.5:.1f}V{BOTTOM}"
    parts.append(element("path", d=bars, fill=_BARS, opacity="0.8"))
    ticks = (text(f"{full * step / 5:g}", RIGHT + 7, y_of(20 * step) + 4) for step in range(6))
    parts.append(element("g", "".join(ticks), text_anchor="start", fill=MUTED))
    parts.append(upright(f"Percent in class, by {weighting}", RIGHT + 42, fill=MUTED))
    for index, (name, sizes) in enumerate(curves.items()):
        colour, dashes = _WEIGHTINGS[name]
        width = 2.4 if name == weighting else 1.4
        style = {"stroke": colour, "stroke_width": width, "stroke_dasharray": dashes, "fill": "none"}
        parts += [
            element("path", d=axes.path(sizes), **style),
            *key_entry(f"by {name}", 150 + 110 * index, 358, style),
        ]
    for percent in HEADLINE_PERCENTS if weighting in curves else ():
        x, y = axes.x(math.log2(curves[weighting][percent])), y_of(percent)
        parts.append(element("circle", cx=x, cy=y, r=3.5, fill="white", stroke=INK))
        parts.append(text(f"D{percent}", x - 17, y - 5, font_size=11, font_weight="bold"))
    return document("Grain size distribution", 600, 368, parts)


def _rose(summary: Mapping[str, Any], percents: Sequence[float]) -> str:
    """Equal-area: a petal's area, not its length, is the share of long axes in its sector."""
    centre, radius, full = 130, 96, 4 * math.ceil(max(percents) / 4)

    def point(angle_deg: float, length: float) -> tuple[float, float]:
        angle = math.radians(angle_deg)
        return centre + length * math.cos(angle), centre - length * math.sin(angle)

    sector, petals = 180 / len(percents), ""
    for index, percent in enumerate([*percents, *percents]):
        length = radius * math.sqrt(percent / full)
        petals += (
            line_through([point(0, 0), *(point(sector * (index + t), length) for t in (0, 0.5, 1))]) + "Z"
        )
    spokes = "".join(line_through([point(a, radius), point(a, -radius)]) for a in range(0, 180, 45))
    mean = [
        point(summary["mean_orientation_deg"], side * radius * summary["orientation_strength"])
        for side in (-1, 1)
    ]
    parts = [
        *(
            element("circle", cx=centre, cy=centre, r=r, fill="none", stroke=GRID)
            for r in (radius, radius / 2)
        ),
        element("path", d=spokes, stroke=GRID),
        element("path", d=petals, fill=_BARS, stroke="white", stroke_width=0.6),
        element("path", d=line_through(mean), stroke=_WEIGHTINGS["area"][0], stroke_width=2.4),
    ]
    for angle in range(0, 181, 45):
        x, y = point(angle, radius + 16)
        parts.append(text(f"{angle}°", x, y + 4))
    parts.append(text(f"Long axes. Outer ring: {full}% per {sector:g}°", centre, 248, fill=MUTED))
    return document("Orientation rose", 260, 256, parts)
