"""A scale as it is typed, on the command line or in a table's cell."""

import re
from typing import Any

from ecpn_jax.config import require
from ecpn_jax.io.lengths import parse_length_mm, parse_length_px
from ecpn_jax.io.paths import comparable
from ecpn_jax.scale import Clue

_CLUE = re.compile(r"(?:scale ?|camera ?)?(bar|ruler|height) *[:=] *(.*)")
_OVER_PIXELS = re.compile(r"([\d.,].*?) */ *(\d.*)")
_MAY_BE_THOUSANDS = r"[1-9]\d?{}\d{{3}}(?!\d)"


def is_in_words(text: str) -> bool:
    """Whether it says more than the length of one pixel."""
    return any(form.fullmatch(comparable(text).strip()) for form in (_CLUE, _OVER_PIXELS))


def parse_scale(text: str) -> float | Clue:
    """A pixel's millimetres from `0.39mm` or `0.2mm/266px`; or a clue, from `bar:200um` and the like."""
    plain = comparable(text).strip()
    if clue := _CLUE.fullmatch(plain):
        kind: Any = clue[1]
        return Clue(kind, long_length_mm(clue[2], f"the {kind}"))
    if ratio := _OVER_PIXELS.fullmatch(plain):
        _require_no_thousands(ratio[2], "[.,]")
        pixels = parse_length_px(ratio[2], bare=True) or 0
        require(pixels > 0, f"'{text}' must be a length over its pixels, such as 0.2mm/266px")
        return float(f"{long_length_mm(ratio[1], 'the length') / pixels:.12g}")
    require(
        not plain[:1].isalpha(),
        f"'{text}' is no file, and no scale such as 0.39mm, 0.2mm/266px, bar:200um, ruler:1cm or height:1.5m",
    )
    return parse_length_mm(text)


def long_length_mm(text: str, what: str, default_unit: str = "") -> float:
    """Of something that may well be a thousand units long."""
    _require_no_thousands(text, "[.,]" if re.search(r"\d *[uμn]m", text) else ",")
    return parse_length_mm(text, what=what, default_unit=default_unit)


def _require_no_thousands(number: str, marks: str) -> None:
    require(
        not re.match(_MAY_BE_THOUSANDS.format(marks), number),
        f"'{number}' could have decimals or thousands; leave out marks for thousands",
    )
