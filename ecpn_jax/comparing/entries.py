"""The sizes and amounts in a table's cells."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ecpn_jax.comparing.headings import LOG_UNITS
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import ANY_UNIT, decimal_marks, parse_length_mm, unit_mm, without_thousands
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.workbooks import Date, Number

PAN = re.compile(r"(bottom |base )?pan|receiver|base|bottom", re.IGNORECASE)

_BLANK = re.compile(r"[-\u2013\u2014.]*|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_FINES_MM = {"sand": 2.0, "fines": 2.0, "silt": 0.0625, "silt/clay": 0.0625, "mud": 0.0625, "clay": 1 / 256}
_DIGITS = r"(?:\d+(?:[.,' ]\d{3})*[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_UNIT = "|".join([ANY_UNIT, *LOG_UNITS])
_SIZE = re.compile(
    rf"(?P<sign>[<>]=?|[≤≥])? ?(?P<first>[-+]?{_DIGITS}) ?(?P<first_unit>{_UNIT})?"
    rf"(?: ?(?:-|to) ?<? ?(?P<second>[-+]?{_DIGITS}) ?(?P<second_unit>{_UNIT})?|(?P<plus>\+))?"
)
_AMOUNT = re.compile(rf"\+?({_DIGITS}) ?%?")
_LEAST_MM, _MOST_MM = 1e-6, 20_000


class Size(NamedTuple):
    """A class in mm, which may be open at 0 or at infinity. One size has equal limits. A pan has 0 and 0."""

    low: float
    high: float

    @property
    def is_single(self) -> bool:
        return self.low == self.high > 0

    @property
    def is_range(self) -> bool:
        return 0 < self.low < self.high < math.inf


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def is_size(cell: str) -> bool:
    """Whether it looks like one, as any number does."""
    return bool(_SIZE.fullmatch(_plain(cell)) or _plain(cell) in _FINES_MM or PAN.fullmatch(cell))


def is_amount(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(_plain(cell)))


def marks_in(cells: Iterable[str], *, may_be_large: bool) -> set[str]:
    """The decimal marks of a column. Both, if 1.250 stands beside 830 and may have thousands."""
    numbers = [number for cell in cells for number in re.findall(_DIGITS, cell)]
    has_hundreds = may_be_large and any(re.fullmatch(r"\d{3}", number) for number in numbers)
    return decimal_marks(numbers) or ({".", ","} if has_hundreds else set())


def parse_amount(cell: str, marks: set[str]) -> float:
    if not (match := _AMOUNT.fullmatch(_plain(cell))):
        raise EcpnError(f"'{cell}' must be a number, and not below zero")
    return _as_float(_digits(match[1], cell, marks))


def parse_size(cell: str, unit: str, marks: set[str]) -> Size:
    """Of `45`, `4,5 cm`, `16-22.6`, `<2`, `256+`, `sand` or `pan`. A cell's own unit overrules `unit`."""
    if PAN.fullmatch(cell):
        return Size(0, 0)
    if (plain := _plain(cell)) in _FINES_MM:
        return Size(0, _FINES_MM[plain])
    if isinstance(cell, Date):
        raise EcpnError(f"'{cell}' is a date, as spreadsheets make of 2-4; type the class as 2 to 4")
    if not (match := _SIZE.fullmatch(plain)):
        raise EcpnError(f"'{cell}' is not a size such as 45, 16-22.6 or <2; correct it or take its row out")
    unit = match["second_unit"] or match["first_unit"] or unit
    if not unit:
        raise EcpnError(f"the size '{cell}' has no unit; put it in the heading, as in size_mm or size_phi")
    first = _in_mm(_digits(match["first"], cell, marks), match["first_unit"] or unit)
    if match["second"]:
        return Size(*sorted([first, _in_mm(_digits(match["second"], cell, marks), unit)]))
    if not (sign := match["sign"] or match["plus"]):
        return Size(first, first)
    is_finer = (sign[0] in "<≤") != (LOG_UNITS.get(unit) == -1)
    return Size(0, first) if is_finer else Size(first, math.inf)


def _plain(cell: str) -> str:
    return re.sub("[\u2010-\u2015\u2212]", "-", comparable(cell)).strip()


def _digits(number: str, cell: str, marks: set[str]) -> str:
    return number if isinstance(cell, Number) else without_thousands(number, marks)


def _as_float(number: str) -> float:
    try:
        if math.isfinite(value := float(number.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise EcpnError(f"'{number}' is not a number that can be read")


def _in_mm(number: str, unit: str) -> float:
    value = _as_float(number)
    if unit in LOG_UNITS:
        size_mm = 2 ** min(max(LOG_UNITS[unit] * value, -99), 99)
    elif value == 0:
        return 0
    elif value < 0 or not unit_mm(unit):
        raise EcpnError(f"'{number}' cannot be a size in {unit}; if it is in phi, say so in the heading")
    else:
        size_mm = parse_length_mm(number, what="the size", default_unit=unit)
    if not _LEAST_MM <= size_mm <= _MOST_MM:
        raise EcpnError(f"{number} {unit} is not the size of a grain; check the number and its unit")
    return size_mm
