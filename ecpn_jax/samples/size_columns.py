"""The size of a pixel in each row of a table, from whichever columns give it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import (
    ANY_UNIT,
    PER_PIXEL,
    decimal_marks,
    parse_length_mm,
    parse_length_px,
    unit_mm,
    without_thousands,
)
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import Row, Sheet
from ecpn_jax.io.workbooks import Number
from ecpn_jax.samples.scale_text import is_in_words, parse_scale
from ecpn_jax.scale import Clue

_PIXELS = r"(?:px|pix|pixels?)"
IN_UNIT = rf"(?: (?:in )?(?:{ANY_UNIT}))?"
_OF_ONE_PIXEL = (
    rf"(?:pixel ?size|px size|resolution|gsd){IN_UNIT}{PER_PIXEL}"
    rf"|(?:scale (?:in )?)?(?:{ANY_UNIT}) (?:per )?{_PIXELS}"
)
_BAR = r"(?:scale ?bar|bar|ruler|reference|known)(?: (?:length|distance))?|scale length"
_SCALE = rf"scale{IN_UNIT}"  # of one pixel, or of a scale bar
_BAR_LENGTH = rf"(?:{_BAR}){IN_UNIT}"
_BAR_PIXELS = rf"(?:(?:{_BAR}|scale|length|distance|n|number of) (?:in )?)?{_PIXELS}(?: count)?"
_ANY_PIXELS = rf".*(?<![a-z]){_PIXELS}(?![a-z]).*"
_UNIT = r"(?:(?:pixel ?size|size|scale|length|resolution) )?units?(?: of \w+)?"
_ROCK_UNIT_CODE = re.compile(r"[A-Z]{1,2}")
_UNIT_CELL = re.compile(rf"[(\[]?(?P<unit>{ANY_UNIT}){PER_PIXEL}[)\]]?")
_SAYS_PER_PIXEL = re.compile(rf"{_PIXELS}[)\]]?$", re.IGNORECASE)


def has_sizes(sheet: Sheet) -> bool:
    has_bar = sheet.columns(_BAR_LENGTH) and sheet.columns(_BAR_PIXELS)
    return bool(has_bar or sheet.columns(f"{_OF_ONE_PIXEL}|{_SCALE}"))


class SizeColumns:
    """A column of pixel sizes; or one with the length of a scale bar, and one with its pixels."""

    def __init__(self, sheet: Sheet, name_columns: Sequence[int], path: Path) -> None:
        self._sheet, self._name_columns = sheet, name_columns
        of_one_pixel = sheet.columns(_OF_ONE_PIXEL)
        lengths = of_one_pixel or _scales_and_bars(sheet)
        sheet.only(lengths, "the pixel size", path)
        self._length = lengths[0]
        self._in_pixels = [] if of_one_pixel else self._possible_pixel_counts()
        self._bar = sheet.only(sheet.columns(_BAR_PIXELS), "the scale bar", path) if self._in_pixels else None
        self._unit = sheet.only(sheet.columns(_UNIT), "the unit", path)
        units = [] if self._unit is None else sheet.filled(self._unit)
        self._has_rock_units = any(unit == "M" or not _speaks_of_units(unit) for unit in units)
        numbers = sheet.filled(self._length) + ([] if self._bar is None else sheet.filled(self._bar))
        self._marks = decimal_marks(numbers)

    def rows(self) -> Iterator[tuple[Row, str]]:
        """Each row with its heading, for which a row of units stands in."""
        heading = self._sheet.headings[self._length]
        for row in self._sheet.rows:
            cell, is_named = row.cells[self._length], any(row.cells[n] for n in self._name_columns)
            if _as_unit(cell) or (_speaks_of_units(cell) and not (is_named and _is_remark(cell))):
                heading = cell
            else:
                yield row, heading

    def is_blank(self, row: Row) -> bool:
        return not (row.cells[self._length] or (self._bar is not None and row.cells[self._bar]))

    def size_mm(self, row: Row, heading: str) -> float | Clue:
        if not row.cells[self._length]:
            raise EcpnError(f"'{heading}' is empty")
        if is_in_words(row.cells[self._length]):
            without_thousands(re.sub(r"^\D*", "", row.cells[self._length]), self._marks)  # refuses 1.000um
            return parse_scale(row.cells[self._length])
        length, unit_cell = row.cells[self._length], self._unit_cell(row, heading)
        if heading != self._sheet.headings[self._length]:
            _require_a_length(heading)
        unit = unit_in(unit_cell or heading)
        if not self._in_pixels or any(map(_SAYS_PER_PIXEL.search, (length, unit_cell, heading))):
            return parse_length_mm(self._number(length), default_unit=unit)
        pixels = self._bar_px(row, heading)
        length_mm = parse_length_mm(self._number(length, large=True), what="scale bar", default_unit=unit)
        return float(f"{length_mm / pixels:.12g}")

    def _possible_pixel_counts(self) -> list[int]:
        """Columns headed as pixels, and then any that holds numbers above 1, whatever its heading."""
        others = sorted(set(range(len(self._sheet.headings))) - {self._length, *self._name_columns})
        return self._sheet.columns(_ANY_PIXELS) + [
            column for column in others if any(map(_could_count_pixels, self._sheet.filled(column)))
        ]

    def _number(self, cell: str, *, large: bool = False) -> str:
        """Where `large` numbers are usual, 2.500 is doubtful unless other rows show the decimal mark."""
        if isinstance(cell, Number):
            return cell
        may_be_thousands = large and not self._marks and re.match(r"\d\d?[.,]", cell)
        return without_thousands(cell, {".", ","} if may_be_thousands else self._marks)

    def _unit_cell(self, row: Row, heading: str) -> str:
        """A column headed `unit` may hold rock units. Only short codes, such as M or UM, are taken so."""
        cell = "" if self._unit is None else row.cells[self._unit]
        if not _speaks_of_units(cell):
            return ""
        _require_a_length(cell)
        is_code, heading_unit = _ROCK_UNIT_CODE.fullmatch(cell), unit_in(heading)
        if self._has_rock_units and (is_code or len(cell) == 1):
            return ""
        if heading_unit and unit_mm(_as_unit(cell)) != unit_mm(heading_unit):
            if is_code:
                return ""
            raise EcpnError(f"the unit is '{cell}', but the heading is '{heading}'; change one of them")
        return cell

    def _bar_px(self, row: Row, heading: str) -> float:
        other = self._sheet.headings[self._in_pixels[0] if self._bar is None else self._bar]
        if self._bar is None:
            raise EcpnError(
                f"'{heading}' could be the length of one pixel, or of those in '{other}'; "
                "for the first, head it pixel_size and its unit; for the second, head the other pixels"
            )
        count = row.cells[self._bar]
        if not (pixels := parse_length_px(self._number(count, large=True), bare=True)):
            raise EcpnError(f"'{count}' under '{other}' must be the number of pixels along '{heading}'")
        return pixels


def _scales_and_bars(sheet: Sheet) -> list[int]:
    """Beside a scale, a column such as `reference` is a bar only if it holds numbers."""
    scales, bars = sheet.columns(_SCALE), sheet.columns(_BAR_LENGTH)
    if not scales:
        return bars
    return scales + [bar for bar in bars if any(cell[0].isdigit() for cell in sheet.filled(bar))]


def _could_count_pixels(cell: str) -> bool:
    is_number = re.fullmatch(rf"\d[\d.,' ]*{_PIXELS}?", comparable(cell))
    return bool(is_number and not re.fullmatch(r"0([.,]\d+)?|1", cell))


def _speaks_of_units(cell: str) -> bool:
    """Whether it has no number, and is or holds a unit: also one that will not do, such as px/mm."""
    if _as_unit(cell):
        return True
    is_set_off = re.search(r"[_(\[]", cell)  # as in depth_m; elsewhere m and in may be anything
    words = [word for word in _words(cell) if is_set_off or word not in ("m", "in")]
    has_unit = any(unit_mm(word) or re.fullmatch(rf"{_PIXELS}|[dp]pi|pp[cmu]m", word) for word in words)
    return has_unit and not re.search(r"\d", cell)


def _is_remark(cell: str) -> bool:
    """Such as "no mm scale", and unlike "px per mm" or "depth (m)"."""
    return " " in cell and not re.search(r"[/(\[]|\bper\b", cell)


def _require_a_length(unit: str) -> None:
    if not _as_unit(unit):
        raise EcpnError(f"its size is in '{unit}'; give the length of one pixel, with a unit such as mm")


def _as_unit(cell: str) -> str:
    """The unit in a cell that holds nothing else, such as (µm/px)."""
    match = _UNIT_CELL.fullmatch(comparable(cell))
    return match["unit"] if match else ""


def unit_in(heading: str) -> str:
    return next((word for word in reversed(_words(heading)) if unit_mm(word)), "")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_()\[\]/.,:-]+", comparable(text))
