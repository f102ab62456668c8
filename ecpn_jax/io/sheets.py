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
_FORMULA_SIGNS = ("=", "+", "-", "@")
_LINES_TO_SNIFF, _LETTERS_TO_SNIFF, _MOST_TITLE_LINES = 30, 20_000, 200
_LONE_NUMBER = re.compile(r"[<>≤≥-]? ?[\d.,]+ ?(?:.?m)?")


class Row(NamedTuple):
    """Its `place`, such as "line 3"; a cell for each heading; and whether it `overflows` the headings.

    Its `number` is a spreadsheet's, which differs from the line's below a cell of several lines.
    """

    place: str
    cells: list[str]
    overflows: bool
    number: int = 0


class Sheet(NamedTuple):
    """A table's headings, its rows, the lines above it, its workbook's `tab`, and the headings' `number`."""

    headings: list[str]
    rows: list[Row]
    title: str = ""
    tab: str = ""
    number: int = 0

    def columns(self, pattern: str) -> list[int]:
        """Those whose whole heading matches, in lower case and with spaces for punctuation."""
        return [column for column, text in enumerate(self.headings) if re.fullmatch(pattern, _plain(text))]

    def filled(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows if row.cells[column]]

    def only(self, columns: Sequence[int], what: str, path: Path | str) -> int | None:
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


def as_typed(cell: str) -> str:
    """Without the apostrophe that `write_csv` puts before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_SIGNS) else cell


def _in_workbook(path: Path, fits: Callable[[Sheet], bool]) -> Iterator[Sheet]:
    for name, rows in workbooks.read_workbook(path).items():
        by_place = {f"sheet '{name}', row {number}": row for number, row in enumerate(rows, start=1)}
        for sheet in _tables(by_place, fits):
            without_side_notes = [row._replace(overflows=False) for row in sheet.rows]
            yield sheet._replace(rows=without_side_notes, tab=name)


def _in_text(path: Path, fits: Callable[[Sheet], bool]) -> Iterator[Sheet]:
    """The delimiter is found from the headings down, since a title has punctuation of its own."""
    lines = _read_lines(path)
    for top, choices in _possible_headings(lines):
        sample = lines[top : top + _LINES_TO_SNIFF]
        delimiter = _delimiter(sample, choices) if choices else ";"  # one column may have decimal commas
        if fits(Sheet(next(iter(_split(sample, delimiter, path).values())), [])):
            rows = {f"line {number}": [line] for number, line in enumerate(lines[:top], start=1)}
            rows |= {f"line {top + n}": row for n, row in _split(lines[top:], delimiter, path).items()}
            yield from _tables(rows, fits, first=top)
            return


def _possible_headings(lines: Sequence[str]) -> list[tuple[int, list[str]]]:
    """Lines by their index, with the delimiters in them. Those that share one with the next come first."""
    filled = [(top, line) for top, line in enumerate(lines[:_MOST_TITLE_LINES]) if line.strip()]
    ranked = []
    for (top, line), (_, below) in itertools.pairwise([*filled, (0, _DELIMITERS)]):
        choices = [mark for mark in _DELIMITERS if mark in line]
        ranked.append((not any(mark in below for mark in choices), bool(choices), top, choices))
    return [(top, choices) for *_, top, choices in sorted(ranked)]


def _tables(by_place: dict[str, list[str]], fits: Callable[[Sheet], bool], first: int = 0) -> Iterator[Sheet]:
    """Each row of headings, from the `first` row on, starts a table of its own."""
    rows = [
        Row(place, [_stripped(cell) for cell in cells], False, number)
        for number, (place, cells) in enumerate(by_place.items(), start=1)
    ]
    tops = [index for index in range(first, len(rows)) if fits(Sheet(rows[index].cells, []))]
    title_top = 0
    for top, end in itertools.pairwise([*tops, len(rows)]):
        below = rows[top + 1 : end]
        below = below if end == len(rows) else _without_next_title(below)
        title = "\n".join(" ".join(row.cells).strip() for row in rows[title_top:top] if any(row.cells))
        yield _headed(rows[top].cells, below)._replace(title=title, number=rows[top].number)
        title_top = top + 1 + len(below)


def _without_next_title(rows: list[Row]) -> list[Row]:
    """A title is rows of one cell that is no number, set off from the table before by an empty row."""
    end = len(rows)
    for index in reversed(range(len(rows))):
        filled = [cell for cell in rows[index].cells if cell]
        if len(filled) > 1 or any(map(_LONE_NUMBER.fullmatch, filled)):
            break
        if not filled:
            end = index
    return rows[:end]


def _headed(headings: list[str], below: list[Row]) -> Sheet:
    width = 1 + max(column for column, heading in enumerate(headings) if heading)
    rows = [
        Row(place, (cells + [""] * width)[:width], any(cells[width:]), number)
        for place, cells, _, number in below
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
    if len(choices) == 1:
        return choices[0]
    from clevercsv import Sniffer  # which takes a sixth of a second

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
        return "'" + value if value.lstrip().startswith(_FORMULA_SIGNS) else value
    return int(value) if isinstance(value, bool) else value
