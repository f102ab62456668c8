"""A table's rows, sorted into a series for each site."""

import math
import re
from collections.abc import Iterator

from ecpn_jax.comparing.columns import Columns, find_columns
from ecpn_jax.comparing.curves import Tally
from ecpn_jax.comparing.entries import PAN, Size, is_blank, is_size, marks_in, parse_amount, parse_size
from ecpn_jax.comparing.headings import LOG_UNITS, Heading, read_heading, unit_in_title
from ecpn_jax.comparing.series import CUMULATIVE, Series
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import unit_mm
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import TOO_MANY_CELLS, Row, Sheet

_TOTAL = re.compile(r"(grand )?(totals?|sum|\u03c3)\b.*")
_STATISTIC = re.compile(
    r"(mean|average|median|min(imum)?|max(imum)?|st\.? ?dev|std|sd|sorting|count|loss|bedrock)"
    r"( ?[(:=].*)?|n ?[=:]"
)
_PERCENTILE = re.compile(r"d ?(5|10|16|25|35|50|65|75|84|90|95)( ?[(:=].*)?")
_SETS_APART = re.compile(r"station|transect|layer|horizon|date|year|survey|observer")
_IS_SITE = re.compile(r"(?i)(site|sample|group)[\W_]*\w")


def find_series(sheet: Sheet) -> Iterator[Series]:
    headings = [read_heading(text, column) for column, text in enumerate(sheet.headings)]
    if overflowing := [row for row in sheet.rows if row.overflows]:
        raise EcpnError(f"{overflowing[0].place}: {TOO_MANY_CELLS}")
    headings = [_as_station(each, sheet) for each in headings]
    first_size = next(each.column for each in headings if each.role == "size")
    columns = find_columns(_without_footers(sheet, first_size, totals=True), headings)
    table = _Table(_without_footers(sheet, columns.sizes[0].column, totals=False), columns)
    amounts: list[Heading | None] = [*columns.amounts] or [None]
    for name, rows in table.by_name():
        for size in columns.sizes:
            for amount in amounts:
                if (series := table.series(name, rows, size, amount)).tallies:
                    yield series._replace(joined=tuple(_joined(rows, headings)))


def _as_station(heading: Heading, sheet: Sheet) -> Heading:
    """A station may be a site, or a distance along a tape."""
    is_named = all(any(map(str.isalpha, cell)) for cell in sheet.filled(heading.column))
    has_other = any(read_heading(text).role == "name" for text in sheet.headings)
    is_site = heading.words == {"station"} and is_named and not has_other
    return read_heading("site", heading.column) if is_site else heading


def _joined(rows: list[Row], headings: list[Heading]) -> Iterator[str]:
    for heading in headings:
        values = {comparable(cell) for row in rows if (cell := row.cells[heading.column])}
        if _SETS_APART.search(comparable(heading.text)) and 1 < len(values) < len(rows):
            yield f"with all {len(values)} of '{heading.text}' taken together"


def _without_footers(sheet: Sheet, size_column: int, *, totals: bool) -> Sheet:
    """A label counts in or before the column of sizes. Where there is a D1, D16 is a stone or a site.

    What lies beyond an empty column is a box of its own.
    """
    first = max((at for at in range(size_column) if not (sheet.headings[at] or sheet.filled(at))), default=0)
    labels = [[comparable(cell) for cell in row.cells[first : size_column + 1]] for row in sheet.rows]
    percentiles = [cell for cells in labels for cell in cells if re.match(r"d ?\d", cell)]
    are_percentiles = all(map(_PERCENTILE.fullmatch, percentiles)) and len(set(percentiles)) == len(
        percentiles
    )
    patterns = [_STATISTIC, *[_PERCENTILE] * are_percentiles, *[_TOTAL] * totals]
    rows = [
        row
        for row, cells in zip(sheet.rows, labels, strict=True)
        if not any(pattern.fullmatch(cell) for pattern in patterns for cell in cells)
    ]
    while rows and _is_note(rows[-1]):
        rows.pop()
    return sheet._replace(rows=rows)


def _is_note(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell]
    return len(filled) == 1 and bool(re.match(r"[^\W\d]\S* \S+", filled[0])) and not is_size(filled[0])


class _Table:
    def __init__(self, sheet: Sheet, columns: Columns) -> None:
        self._sheet, self._columns = sheet, columns
        self._title = read_heading(re.sub(r"(?i)\b(mm|cm|m|phi|size|sizes|no|n|g)\b", "", sheet.title))
        self._title_unit = unit_in_title(sheet.title)
        self._marks = {
            each.column: marks_in(sheet.filled(each.column), may_be_large=(unit_mm(each.unit) or 0) < 1)
            for each in (*columns.sizes, *columns.amounts, columns.other_limit, columns.counts)
            if each
        }

    def by_name(self) -> list[tuple[str | None, list[Row]]]:
        """A name holds for the rows under it that have none."""
        heading = self._columns.name
        if heading is None:
            return [(None, self._sheet.rows)]
        groups: dict[str, tuple[str | None, list[Row]]] = {}
        name = ""
        for row in self._sheet.rows:
            cell = row.cells[heading.column]
            name = cell if cell and not _TOTAL.fullmatch(comparable(cell)) else name
            if not name:
                raise EcpnError(f"{row.place}: '{heading.text}' is empty")
            groups.setdefault(comparable(name), (str(name), []))[1].append(row)
        return list(groups.values())

    def series(self, name: str | None, rows: list[Row], size: Heading, amount: Heading | None) -> Series:
        tallies, total, stones = list[Tally](), None, 0.0
        is_cumulative = amount is not None and amount.role in CUMULATIVE
        for row in rows:
            try:
                value = 1 if amount is None else self._amount(row, amount)
                if any(_TOTAL.fullmatch(comparable(cell)) for cell in row.cells[: size.column + 1]):
                    total = Tally(Size(0, 0), value, row.place) if amount and value else total
                elif (found := self._size(row, size)) is None:
                    if amount and value and not is_cumulative:
                        total = self._unnamed_total(Tally(Size(0, 0), value, row.place), tallies, size)
                else:
                    stones += (self._columns.counts and self._amount(row, self._columns.counts)) or 0
                    if value is not None or not is_cumulative:
                        tallies.append(Tally(found, value or 0, row.place))
            except EcpnError as error:
                raise EcpnError(f"{row.place}: {error}") from None
        name = self._name(name, amount or size)
        return Series(name, size, amount, self._title, tallies, total, round(stones) or None)

    def _name(self, of_rows: str | None, heading: Heading) -> str | None:
        columns = self._columns
        is_one_of_many = len(columns.sizes) > 1 or len(columns.amounts) > 1
        if is_one_of_many and of_rows:
            raise EcpnError(f"both '{heading.text}' and '{of_rows}' could be a site; name sites in one way")
        return of_rows or (heading.rest if is_one_of_many or _IS_SITE.match(heading.rest) else None)

    def _amount(self, row: Row, heading: Heading) -> float | None:
        cell = row.cells[heading.column]
        is_unknown = any(map(str.isalpha, cell)) and heading.role not in CUMULATIVE  # NA is not zero
        return None if is_blank(cell) and not is_unknown else parse_amount(cell, self._marks[heading.column])

    def _size(self, row: Row, heading: Heading) -> Size | None:
        size, other = self._cell_size(row, heading), self._columns.other_limit
        if other is not None:
            upper = self._cell_size(row, other)
            if size and upper and size.low == size.high and upper.is_single:
                return Size(*sorted([size.low, upper.high]))
            size, is_lower = (size, True) if size and (size.high or not upper) else (upper, False)
            if size and size.is_single:
                is_lower ^= LOG_UNITS.get(heading.unit) == -1 and self._rises_in_phi(heading, other)
                return Size(size.low, math.inf) if is_lower else Size(0, size.high)
        return size or (Size(0, 0) if any(map(PAN.fullmatch, row.cells)) else None)

    def _rises_in_phi(self, lower: Heading, upper: Heading) -> bool:
        """Whether the lower limit is the lower number, and so the larger size."""
        pairs = ((self._cell_size(row, lower), self._cell_size(row, upper)) for row in self._sheet.rows)
        return next((first > second for first, second in pairs if first and second), False)

    def _cell_size(self, row: Row, heading: Heading) -> Size | None:
        cell, unit = row.cells[heading.column], heading.unit
        if is_blank(cell) or (self._columns.other_limit and comparable(cell) in ("inf", "∞", "<", ">")):
            return None
        stated = comparable(row.cells[self._columns.unit.column]) if self._columns.unit else ""
        if unit_mm(stated) or stated in LOG_UNITS:
            if unit and unit_mm(unit) != unit_mm(stated):
                raise EcpnError(f"the unit is '{stated}', but the heading is '{heading.text}'")
            unit = stated
        return parse_size(cell, unit or self._title_unit, self._marks[heading.column])

    @staticmethod
    def _unnamed_total(row: Tally, above: list[Tally], size: Heading) -> Tally:
        if not math.isclose(row.amount, sum(each.amount for each in above), rel_tol=0.005):
            raise EcpnError(f"'{size.text}' is empty; give the size, or write pan or total")
        return row
