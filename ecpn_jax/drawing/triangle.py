"""The QFL triangle with Folk's fields, as SVG."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import product
from typing import NamedTuple

from ecpn_jax.drawing.svg import COLOURS, GRID, INK, MUTED, document, element, line_through, text
from ecpn_jax.grains.sandstones import (
    LEAST_QUARTZ_OF_ARENITE,
    LEAST_QUARTZ_OF_SUB,
    LITHIC_SHARES,
    QUARTZ_POOR,
    SCHEME,
)

_WIDTH, _LEFT, _SIDE, _TOP = 480, 30, 420, 30
_BOTTOM = _TOP + _SIDE * math.sqrt(3) / 2
_KEY_TOP, _KEY_LINE, _LONGEST_NAME = round(_BOTTOM) + 44, 17, 27
# Of about one area, round the origin.
_SHAPES = (
    "M-4.5,0a4.5,4.5 0 1 0 9,0a4.5,4.5 0 1 0 -9,0z",
    "M-4,-4h8v8h-8z",
    "M0,-5.5l5.5,5.5l-5.5,5.5l-5.5,-5.5z",
)
_STYLES = list(product(_SHAPES, COLOURS))


class Mark(NamedTuple):
    """A sample or a group.

    Attributes:
      percents: Q, F and L.
      series: what the key calls it. A group and its samples have one.
      is_named: otherwise it is drawn hollow.
    """

    name: str
    percents: Sequence[float]
    series: str
    is_group: bool
    is_named: bool


def draw_triangle(marks: Sequence[Mark]) -> str:
    """Too many series for a key are drawn alike."""
    series = list(dict.fromkeys(mark.series for mark in marks))
    styles = dict(zip(series, _STYLES, strict=False)) if len(series) <= len(_STYLES) else {}
    parts = [*_fields(), *_names()]
    for mark in sorted(marks, key=lambda mark: mark.is_group):
        title = element("title", _escaped(f"{mark.name}: {_in_words(mark.percents)}"))
        parts.append(_symbol(_place(*mark.percents), styles.get(mark.series, _STYLES[0]), title, mark))
    for index, (name, style) in enumerate(styles.items()):
        x, y = _LEFT + 6 + 215 * (index % 2), _KEY_TOP + _KEY_LINE * (index // 2)
        parts += [_symbol((x, y - 4), style), text(_shortened(name), x + 12, y, text_anchor="start")]
    captions = [
        f"Percent by area, with the fields of {SCHEME}.",
        "Large marks are groups, and small ones samples." * any(mark.is_group for mark in marks),
        "Hollow marks rest on too little to name the rock." * any(not mark.is_named for mark in marks),
    ]
    y = _KEY_TOP + _KEY_LINE * math.ceil(len(styles) / 2)
    for caption in filter(None, captions):
        parts.append(text(caption, _LEFT, y, text_anchor="start", fill=MUTED))
        y += _KEY_LINE
    return document("QFL triangle", _WIDTH, y - 8, parts)


def _place(quartz: float, feldspar: float, lithic: float) -> tuple[float, float]:
    total = quartz + feldspar + lithic
    return _LEFT + _SIDE * (lithic + quartz / 2) / total, _BOTTOM - (_BOTTOM - _TOP) * quartz / total


def _at(quartz: float, lithic_share: float) -> tuple[float, float]:
    return _place(quartz, (100 - quartz) * (1 - lithic_share), (100 - quartz) * lithic_share)


def _fields() -> Iterator[str]:
    limits = [[_at(quartz, 0), _at(quartz, 1)] for quartz in (LEAST_QUARTZ_OF_SUB, LEAST_QUARTZ_OF_ARENITE)]
    tops = (LEAST_QUARTZ_OF_SUB, LEAST_QUARTZ_OF_ARENITE, LEAST_QUARTZ_OF_SUB)
    limits += [[_at(0, share), _at(top, share)] for share, top in zip(LITHIC_SHARES, tops, strict=True)]
    yield from (element("path", d=line_through([_at(q, 0), _at(q, 1)]), stroke=GRID) for q in (25, 50))
    yield element("path", d="".join(map(line_through, limits)), stroke=MUTED, fill="none")
    yield element("path", d=line_through([_at(100, 0), _at(0, 0), _at(0, 1)]) + "z", stroke=INK, fill="none")


def _names() -> Iterator[str]:
    for pole, (x, y), (across, down) in zip(
        "QFL", (_at(100, 0), _at(0, 0), _at(0, 1)), ((0, -9), (-12, 10), (12, 10)), strict=True
    ):
        yield text(pole, x + across, y + down, font_size=17, font_weight="bold")
    for quartz in (25, 50, LEAST_QUARTZ_OF_SUB, LEAST_QUARTZ_OF_ARENITE):
        x, y = _at(quartz, 0)
        yield text(f"{quartz}%", x - 6, y + 3, text_anchor="end", fill=MUTED)
    for share, ratio in zip(LITHIC_SHARES, ("3:1", "F:L = 1:1", "1:3"), strict=True):
        yield text(ratio, _at(0, share)[0], _BOTTOM + 16, fill=MUTED)
    for index, name in enumerate(QUARTZ_POOR):
        for line, word in enumerate(reversed(name.split())):
            yield text(word, _at(5, (index + 0.5) / 4)[0], _BOTTOM - 10 - 14 * line, fill=MUTED)
    for name, quartz, side in (("quartzarenite", 97, 1), ("subarkose", 85, 0), ("sublitharenite", 85, 1)):
        x, y = _at(quartz, side)
        yield text(name, x + (8 if side else -8), y + 3, text_anchor="start" if side else "end", fill=MUTED)


def _symbol(
    place: tuple[float, float], style: tuple[str, str], title: str = "", mark: Mark | None = None
) -> str:
    (shape, colour), is_group, is_hollow = style, mark and mark.is_group, mark and not mark.is_named
    return element(
        "path",
        title,
        d=shape,
        transform=f"translate({place[0]:.1f} {place[1]:.1f}){' scale(1.7)' if is_group else ''}",
        fill="white" if is_hollow else colour,
        fill_opacity="0.8",
        stroke=INK if is_group and not is_hollow else colour,
    )


def _in_words(percents: Sequence[float]) -> str:
    return " ".join(f"{pole}{percent:.0f}" for pole, percent in zip("QFL", percents, strict=True))


def _escaped(words: str) -> str:
    return escape("".join(letter if letter.isprintable() else "\ufffd" for letter in words))


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
