"""The axes of a size distribution: percent against size, in phi."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ecpn_jax.drawing.svg import (
    GRID,
    MUTED,
    element,
    line_through,
    text,
)
from ecpn_jax.grains.sedimentology import WENTWORTH_LOWER_LIMITS_MM

AXIS_NAMES = {
    "b_axis": "b-axis",
    "a_axis": "a-axis",
    "equivalent_diameter": "equivalent diameter",
    "feret_min": "least Feret diameter",
    "feret_max": "greatest Feret diameter",
}

LEFT, RIGHT, _TOP, BOTTOM = 52, 548, 58, 298
_LETTER_WIDTH = 5.6
_BAND = "#f5f2ec"


class Axes(NamedTuple):
    """Size runs from 2^low to 2^high, left to right."""

    low: int
    high: int

    @classmethod
    def around(cls, smallest: float, largest: float) -> "Axes":
        low, high = math.floor(math.log2(smallest)), math.floor(math.log2(largest)) + 1
        return cls(low - (high - low < 3), high + (high - low < 2))

    def x(self, log2_size: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log2_size - self.low) / (self.high - self.low)

    def path(self, sizes: Sequence[float]) -> str:
        step = 100 / (len(sizes) - 1)
        return line_through((self.x(math.log2(size)), y_of(index * step)) for index, size in enumerate(sizes))


def y_of(percent: float) -> float:
    return BOTTOM - (BOTTOM - _TOP) * percent / 100


def frame(axes: Axes, axis: str, unit: str, y_title: str) -> Iterator[str]:
    """Grid, ticks and titles. With a scale, also phi and the Wentworth classes along the top."""
    steps = range(axes.low, axes.high + 1, math.ceil((axes.high - axes.low) / 10))
    if unit == "mm":
        yield from _size_classes(axes)
        yield from (
            text(str(-step).replace("-", "\N{MINUS SIGN}"), axes.x(step), _TOP - 29) for step in steps
        )
        yield text("Size (φ)", (LEFT + RIGHT) / 2, 12, fill=MUTED)
    grid = [f"M{axes.x(step):.1f},{_TOP}V{BOTTOM + 4}" for step in steps]
    grid += [f"M{LEFT - 4},{y_of(percent):.1f}H{RIGHT}" for percent in range(0, 101, 20)]
    yield element("path", d="".join(grid), stroke=GRID, fill="none")
    yield element("path", d=f"M{LEFT},{_TOP}V{BOTTOM}H{RIGHT}V{_TOP}Z", stroke=MUTED, fill="none")
    yield from (text(f"{2.0**step:.{3 if step < 0 else 6}g}", axes.x(step), BOTTOM + 17) for step in steps)
    ticks = (text(str(percent), LEFT - 7, y_of(percent) + 4) for percent in range(0, 101, 20))
    yield element("g", "".join(ticks), text_anchor="end")
    yield text(f"Size: {AXIS_NAMES[axis]} ({unit})", (LEFT + RIGHT) / 2, BOTTOM + 36)
    yield upright(y_title, 14)


def _size_classes(axes: Axes) -> Iterator[str]:
    limits = [math.log2(limit) if limit else -math.inf for limit in WENTWORTH_LOWER_LIMITS_MM.values()]
    spans = zip(WENTWORTH_LOWER_LIMITS_MM, pairwise([*limits, math.inf]), strict=True)
    for index, (name, (low, high)) in enumerate(spans):
        left, right = axes.x(max(low, axes.low)), axes.x(min(high, axes.high))
        if right <= left:
            continue
        box = {"x": left, "y": _TOP - 22, "width": right - left}
        if index % 2 == 0:
            yield element("rect", **box, height=BOTTOM - _TOP + 22, fill=_BAND)
        yield element("rect", **box, height=22, fill="none", stroke=GRID)
        initials = "".join(word[0] for word in name.split()).replace("s", "S") if "sand" in name else name[:3]
        fitting = (words for words in (name, name.replace("very", "v."), initials))
        if words := next((w for w in fitting if len(w) * _LETTER_WIDTH < right - left), None):
            yield text(words, (left + right) / 2, _TOP - 7, font_size=11, fill=MUTED)


def upright(words: str, x: float, **attributes: object) -> str:
    return text(words, -(_TOP + BOTTOM) / 2, x, transform="rotate(-90)", **attributes)
