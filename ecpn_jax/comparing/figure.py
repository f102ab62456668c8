"""A comparison as SVG."""

import math

from ecpn_jax.comparing.comparison import WEIGHTING, Comparison
from ecpn_jax.comparing.references import Reference
from ecpn_jax.drawing.size_axes import LEFT, Axes, frame, y_of
from ecpn_jax.drawing.svg import COLOURS, MUTED, document, element, key_entry, line_through, text
from ecpn_jax.grains.summary import HEADLINE_PERCENTS

_KINDS = {"count": "Field count", "sieve": "Sieve"}
_MOST_POINTS, _MOST_PHI_UNDER_CUTOFF = 400, 6


def comparison_figure(comparison: Comparison, *, axis: str) -> str:
    """Both curves from the cut-off up, and the whole reference dashed if some of it is finer."""
    reference, cutoff_mm = comparison.reference, comparison.cutoff_mm
    kind, is_cut = _KINDS[reference.kind], comparison.theirs_under_cutoff_percent != 0
    lines = [(f"Image, by {WEIGHTING}", comparison.ours, COLOURS[0], False)]
    lines += [(f"{kind}, from the cut-off" if is_cut else kind, comparison.theirs, COLOURS[1], False)]
    lines += [(f"{kind}, as given", reference if is_cut else None, COLOURS[1], True)]
    drawn = [(name, curve, colour, dashed) for name, curve, colour, dashed in lines if curve]
    sizes = [size for _, curve, _, _ in drawn for size in (curve.sizes_mm[0], curve.sizes_mm[-1])]
    axes = Axes.around(max(min(sizes), cutoff_mm / 2**_MOST_PHI_UNDER_CUTOFF), max(*sizes, cutoff_mm))
    parts = list(frame(axes, axis, "mm", "Percent finer"))
    if cutoff_mm >= 2**axes.low:
        parts += _cutoff_line(axes, cutoff_mm)
    for index, (name, curve, colour, dashed) in enumerate(drawn):
        style = {"stroke": colour, "stroke_width": 1.4 if dashed else 2.4, "fill": "none"}
        style["stroke_dasharray"] = "6 3" if dashed else "none"
        parts.append(element("path", d=_path(axes, curve), **style))
        parts += key_entry(name, LEFT, 358 + 17 * index, style)
        for percent in () if dashed else HEADLINE_PERCENTS:
            if size := curve.size_at(percent):
                fill = colour if curve is comparison.ours else "white"
                x = axes.x(math.log2(size))
                parts.append(element("circle", cx=x, cy=y_of(percent), r=3.5, fill=fill, stroke=colour))
    return document(f"{kind} and image: cumulative curves", 570, 351 + 17 * len(drawn), parts)


def _path(axes: Axes, curve: Reference) -> str:
    points = list(zip(map(math.log2, curve.sizes_mm), curve.percents_finer, strict=True))
    points = [*points[: -1 : math.ceil(len(points) / _MOST_POINTS)], points[-1]]
    if points[0][0] < axes.low:
        points = [(axes.low, curve.percent_under(2**axes.low) or 0), *(p for p in points if p[0] > axes.low)]
    return line_through((axes.x(size), y_of(percent)) for size, percent in points)


def _cutoff_line(axes: Axes, cutoff_mm: float) -> list[str]:
    x, is_left = axes.x(math.log2(cutoff_mm)), math.log2(cutoff_mm) < (axes.low + axes.high) / 2
    label = {"fill": MUTED, "font_size": 11, "text_anchor": "start" if is_left else "end"}
    return [
        element("path", d=line_through([(x, y_of(0)), (x, y_of(100))]), stroke=MUTED, stroke_dasharray="2 3"),
        text(f"cut-off {float(f'{cutoff_mm:.3g}'):g} mm", x + (5 if is_left else -5), y_of(94), **label),
    ]
