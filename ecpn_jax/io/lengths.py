"""Lengths as people and files write them."""

import math
import re
from collections.abc import Iterable

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable

# A spreadsheet that does not save UTF-8 leaves U+FFFD for the micro sign.
_UNITS_MM = {
    r"nm|nanomet(er|re)s?": 1e-6,
    r"(u|μ|\\u00b5|\ufffd)m|microns?|micromet(er|re)s?": 1e-3,
    r"mm|millimet(er|re)s?": 1.0,
    r"cm|centimet(er|re)s?": 10.0,
    r"m|met(er|re)s?": 1000.0,
    r"in|inch(es)?": 25.4,
}
ANY_UNIT = "|".join(_UNITS_MM)
PER_PIXEL = r"(?:\s*(?:/|per)?\s*(?:px|pix|pixel))?"
_LENGTH = re.compile(rf"(?P<number>\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<unit>\S*?){PER_PIXEL}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,\s'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?(?![\d.,e])")
_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?![\d.,e])")


def unit_mm(unit: str) -> float | None:
    """Millimetres in a unit of length; None for anything else."""
    return next((mm for pattern, mm in _UNITS_MM.items() if re.fullmatch(pattern, comparable(unit))), None)


def parse_length_mm(text: str, *, what: str = "pixel size", default_unit: str = "") -> float:
    """Millimetres in `0.39mm`, `2.5um` or `2,5 µm/px`. A bare number is refused."""
    match = _LENGTH.fullmatch(comparable(text).strip())
    unit = unit_mm(match["unit"] or default_unit) if match else None
    if not match or unit is None:
        raise EcpnError(f"{what} '{text}' must be a positive number with a unit, such as 0.39mm or 2.5um")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match["number"]) and unit < 1:
        raise EcpnError(f"the comma in {what} '{text}' could mark decimals or thousands; use a point or none")
    size_mm = float(match["number"].replace(",", ".")) * unit
    if not 0 < size_mm < math.inf:
        raise EcpnError(f"{what} '{text}' must be above zero and finite")
    return float(f"{size_mm:.12g}")


def parse_length_px(text: str, *, bare: bool) -> float | None:
    """Pixels in `20px`, and in `20` if a `bare` number will do; None for anything else."""
    number = re.fullmatch(r"(\d+[.,]?\d*)\s*(px|pixels?)?", text.strip().lower())
    return float(number[1].replace(",", ".")) if number and (bare or number[2]) else None


def decimal_marks(numbers: Iterable[str]) -> set[str]:
    """The marks that surely set off decimals in some of the numbers: that of 0,390, but not of 1,390."""
    sure = (number for number in numbers if not _DECIMALS_OR_THOUSANDS.match(number))
    return {found[1] for number in sure if (found := re.match(r"[\d.,]*([.,])\d", number))}


def without_thousands(number: str, marks: set[str]) -> str:
    """1250,5 for 1.250,5. In 1.250 the point may be either, so it must be the column's only decimal mark."""
    if doubtful := _DECIMALS_OR_THOUSANDS.match(number):
        if marks - {doubtful[1]}:
            raise EcpnError(f"'{number}' could have decimals or thousands; leave out marks for thousands")
        return number.replace(",", ".") if marks else number
    grouped = _GROUPED.match(number)
    return grouped[0].replace(grouped[1], "") + number[grouped.end() :] if grouped else number
