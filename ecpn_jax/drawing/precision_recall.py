"""Precision-recall curves as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ecpn_jax.drawing.svg import COLOURS, GRID, INK, MUTED, document, element, key_entry, line_through, text

_DASHES = ("none", "6 3", "1.5 2.5")
_LEFT, _TOP, _SIDE, _PANEL_WIDTH = 52, 30, 280, 360
_KEY_TOP, _KEY_WIDTH, _KEY_COLUMNS = 368, 220, 3

PrecisionRecall = tuple[np.ndarray, np.ndarray]
"""Precision and recall at each threshold."""


def plot_curves(panels: Mapping[str, Sequence[PrecisionRecall]], names: Sequence[str]) -> str:
    """A panel for each title, with a curve for each name. The first is bold; a dot marks the best F."""
    height = _KEY_TOP + 17 * math.ceil(len(names) / _KEY_COLUMNS)
    parts = [element("rect", width="100%", height="100%", fill="white")]
    for column, (title, curves) in enumerate(panels.items()):
        drawn = [_curve(*curve, _style(index)) for index, curve in enumerate(curves)]
        content = "".join([*_frame(title), *reversed(drawn)])
        parts.append(element("g", content, transform=f"translate({column * _PANEL_WIDTH})"))
    for index, name in enumerate(names):
        x, y = _LEFT + _KEY_WIDTH * (index % _KEY_COLUMNS), _KEY_TOP + 17 * (index // _KEY_COLUMNS)
        parts += key_entry(name, x, y, _style(index))
    return document("Precision and recall of edges", _PANEL_WIDTH * len(panels), height, parts)


def _point(precision: float, recall: float) -> tuple[float, float]:
    return _LEFT + _SIDE * float(recall), _TOP + _SIDE * (1 - float(precision))


def _style(index: int) -> dict[str, object]:
    if index == 0:
        return {"stroke": INK, "stroke_width": 2.6}
    lap, colour = divmod(index - 1, len(COLOURS))
    return {"stroke": COLOURS[colour], "stroke_width": 1.3, "stroke_dasharray": _DASHES[lap % len(_DASHES)]}


def _curve(precision: np.ndarray, recall: np.ndarray, style: dict[str, object]) -> str:
    precision, recall = precision[recall > 0], recall[recall > 0]  # elsewhere precision means nothing
    if not len(recall):
        return ""
    points = list(map(_point, precision, recall))
    x, y = points[(precision * recall / (precision + recall)).argmax()]
    line = element("path", "", d=line_through(points), fill="none", **style)
    return line + element("circle", cx=x, cy=y, r=3.2, fill=style["stroke"])


def _frame(title: str) -> Iterator[str]:
    """The box, its ticks and titles, and lines of equal F."""
    for f in (0.2, 0.4, 0.6, 0.8, 0.9):
        recall = np.geomspace(f / (2 - f), 1, 40)
        points = list(map(_point, f * recall / (2 * recall - f), recall))
        yield element("path", d=line_through(points), stroke=GRID, fill="none")
        yield text(f"F {f}", points[-1][0] - 14, points[-1][1] + 11, font_size=9, fill=MUTED)
    yield element("rect", x=_LEFT, y=_TOP, width=_SIDE, height=_SIDE, stroke=MUTED, fill="none")
    for step in range(6):
        x, y = _point(step / 5, step / 5)
        yield text(f"{step / 5:g}", x, _TOP + _SIDE + 16)
        yield text(f"{step / 5:g}", _LEFT - 6, y + 4, text_anchor="end")
    yield text(title, _LEFT + _SIDE / 2, _TOP - 10, font_weight="bold")
    yield text("Recall", _LEFT + _SIDE / 2, _TOP + _SIDE + 34)
    yield text("Precision", -_TOP - _SIDE / 2, 16, transform="rotate(-90)")
