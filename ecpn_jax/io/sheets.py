"""Tables: read as spreadsheets save them, and written so that spreadsheets open them safely."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import workbooks
from ecpn_jax.io.paths import comparable

SUFFIXES = workbooks.SUFFIXES | {".csv", ".tsv"}
TOO_MANY_CELLS = "more cells than headings; put a number with a decimal comma in quotes"

_DELIMITERS = ",;\t|"
_LINES_TO_SNIFF, _LETTERS_TO_SNIFF, _MOST_TITLE_LINES = 30, 20_000, 200


class Row(NamedTuple):
    """Its `place`, such as "line 3"; a cell for each heading; and whether it `overflows` the headings."""

    place: str
    cells: list[str]
    overflows: bool


class Sheet(NamedTuple):
    """A table's headings and the rows under them."""

    headings: list[str]
    rows: list[Row]

    def columns(self, pattern: str) -> list[int]:
        """Those whose whole heading matches, in lower case and with spaces for punctuation."""
        return [column for column, text in enumerate(self.headings) if re.fullmatch(pattern, _plain(text))]

    def filled(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows if row.cells[column]]

    def only(self, columns: Sequence[int], what: str, path: Path) -> int | None:
        """The one column that gives `what`, if there is any."""
        if len(columns) > 1:
            first, second = (self.headings[column] for column in columns[:2])
            raise EcpnError(f"{path}: both '{first}' and '{second}' could be {what}; rename one of them")
        return columns[0] if columns else None


def read_rows(path: Path) -> list[list[str]]:
    """Every row of a text table, or of a workbook's first sheet, as it was saved."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        return next(iter(workbooks.read_workbook(path).values()), [])
    lines = _read_lines(path)
    return list(_split(lines, _delimiter(lines, _DELIMITERS), path).values())


def read_sheets(path: Path, fits: Callable[[Sheet], bool], example: str) -> list[Sheet]:
    """Each table in a file whose headings `fit`, without titles, comments and empty rows."""
    if not path.is_file():
        raise EcpnError(f"{path}: no such file")
    is_workbook = path.suffix.lower() in workbooks.SUFFIXES
    sheets = list((_in_workbook if is_workbook else _in_text)(path, fits))
    if not sheets:
        advice = "" if is_workbook else "; save it as CSV UTF-8"
        raise EcpnError(f"{path}: needs a row of headings such as {example}{advice}")
    return sheets


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Numbers keep seven significant digits. None and NaN are empty cells."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(_as_cell, row) for row in rows)


def _in_workbook(path: Path, fits: Callable[[Sheet], bool]) -> Iterator[Sheet]:
    for name, rows in workbooks.read_workbook(path).items():
        by_place = {f"sheet '{name}', row {number}": row for number, row in enumerate(rows, start=1)}
        for sheet in _tables(by_place, fits):
            yield sheet._replace(rows=[row._replace(overflows=False) for row in sheet.rows])  # side notes


def _in_text(path: Path, fits: Callable[[Sheet], bool]) -> Iterator[Sheet]:
    """The delimiter is found from the headings down, since a title has punctuation of its own."""
    lines = _read_lines(path)
    for top, line in enumerate(lines[:_MOST_TITLE_LINES]):
        choices = [mark for mark in _DELIMITERS if mark in line]
        sample = lines[top : top + _LINES_TO_SNIFF]
        if not choices:
            continue
        delimiter = _delimiter(sample, choices)
        if fits(Sheet(next(iter(_split(sample, delimiter, path).values())), [])):
            rows = _split(lines[top:], delimiter, path)
            yield from _tables({f"line {top + number}": row for number, row in rows.items()}, fits)
            return


def _tables(by_place: dict[str, list[str]], fits: Callable[[Sheet], bool]) -> Iterator[Sheet]:
    """Each row of headings starts a table of its own."""
    rows = [Row(place, [_stripped(cell) for cell in cells], False) for place, cells in by_place.items()]
    tops = [index for index, row in enumerate(rows) if fits(Sheet(row.cells, []))]
    for top, end in itertools.pairwise([*tops, len(rows)]):
        below = rows[top + 1 : end]
        yield _headed(rows[top].cells, below if end == len(rows) else _without_next_title(below))


def _without_next_title(rows: list[Row]) -> list[Row]:
    """A title is rows of one cell, set off from the table before by an empty row."""
    end = len(rows)
    for index in reversed(range(len(rows))):
        filled = sum(map(bool, rows[index].cells))
        if filled > 1:
            break
        if not filled:
            end = index
    return rows[:end]


def _headed(headings: list[str], below: list[Row]) -> Sheet:
    width = 1 + max(column for column, heading in enumerate(headings) if heading)
    rows = [
        Row(place, (cells + [""] * width)[:width], any(cells[width:]))
        for place, cells, _ in below
        if any(cells) and not cells[0].startswith("# ")
    ]
    return Sheet(headings[:width], rows)


def _stripped(cell: str) -> str:
    """On one line. A workbook's numbers and dates stay known as such."""
    return type(cell)(" ".join(cell.splitlines()).strip())


def _plain(heading: str) -> str:
    return re.sub(r"[\s_()\[\]/.,:-]+", " ", comparable(heading)).strip()


def _read_lines(path: Path) -> list[str]:
    return io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace")).readlines()


def _delimiter(lines: Sequence[str], choices: Sequence[str]) -> str:
    from clevercsv import Sniffer

    sample = "".join(lines[:_LINES_TO_SNIFF])[:_LETTERS_TO_SNIFF].replace("\0", "")
    dialect = Sniffer().sniff(sample, delimiters=list(choices))
    return (dialect and dialect.delimiter) or choices[0]


def _split(lines: Sequence[str], delimiter: str, path: Path) -> dict[int, list[str]]:
    """Each row by the number of its last line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return {reader.line_num: row for row in reader}  # noqa: B035
    except csv.Error as error:
        raise EcpnError(f"{path}: cannot be read as a table: {error}") from None


def _as_cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}" if value == value else None
    if isinstance(value, str):  # a spreadsheet would run these as formulas
        return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return int(value) if isinstance(value, bool) else value
