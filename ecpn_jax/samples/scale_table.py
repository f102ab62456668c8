"""The rows of a table of pixel sizes, and the names that each goes by."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.sheets import Row, Sheet, read_sheets
from ecpn_jax.samples.size_columns import SizeColumns, has_sizes

_TAIL = r"(?: ?(?:name|id|no|nr|number|#|file|path))?"
_FILE_HEADING = rf"(?:image|photo|picture|file){_TAIL}|path"
_NAME_HEADING = rf"{_FILE_HEADING}|(?:sample|specimen){_TAIL}|name|id"
_FILE_NAME = re.compile(r".+\.(?:jpe?g|png|bmp|tiff?|btf|npy)", re.IGNORECASE)


class Entry(NamedTuple):
    """One row.

    Attributes:
      place: such as "line 3".
      names: its cells under headings such as "sample" or "photo", by heading.
      files: likewise in other columns that list files, such as "Bild".
      counters: running numbers, which name nothing since the row names a file.
      size_mm: None if the row has a `problem`.
    """

    place: str
    names: dict[str, str]
    files: dict[str, str]
    counters: dict[str, str]
    size_mm: float | None = None
    problem: str = ""
    is_blank: bool = False

    @property
    def all_names(self) -> dict[str, str]:
        return self.files | self.names


def read_entries(path: Path) -> list[Entry]:
    sheets = read_sheets(
        path,
        lambda sheet: bool(sheet.columns(_NAME_HEADING)) and has_sizes(sheet),
        example="sample and pixel_size_mm, the length of one pixel",
    )
    return [entry for sheet in sheets for entry in _entries(_until_other_headings(sheet), path)]


def is_file_name(cell: str) -> bool:
    return bool(_FILE_NAME.fullmatch(cell))


def _until_other_headings(sheet: Sheet) -> Sheet:
    """A table of something else may follow, such as depths by sample."""
    headed = set(sheet.columns(_NAME_HEADING))

    def is_data(row: Row) -> bool:
        has_numbers = any(cell[:1].isdigit() for cell in row.cells)
        return has_numbers or headed.isdisjoint(Sheet(row.cells, []).columns(_NAME_HEADING))

    return sheet._replace(rows=list(itertools.takewhile(is_data, sheet.rows)))


def _entries(sheet: Sheet, path: Path) -> Iterator[Entry]:
    headed = sheet.columns(_NAME_HEADING)
    sizes = SizeColumns(sheet, headed, path)
    columns = _NameColumns(sheet, [row for row, _ in sizes.rows() if not sizes.is_blank(row)])
    for row, heading in sizes.rows():
        entry = columns.entry(row)
        try:
            yield entry._replace(size_mm=sizes.size_mm(row, heading))
        except EcpnError as error:
            yield entry._replace(problem=str(error), is_blank=sizes.is_blank(row))


class _NameColumns:
    """Those headed as names, and any other that has a file's name beside every size, as notes do not."""

    def __init__(self, sheet: Sheet, rows_with_sizes: list[Row]) -> None:
        self._sheet = sheet
        self._headed = sheet.columns(_NAME_HEADING)
        self._ids, self._headed_files = sheet.columns("id"), sheet.columns(_FILE_HEADING)
        self._other_files = [
            column
            for column in range(len(sheet.headings))
            if column not in self._headed and all(is_file_name(row.cells[column]) for row in rows_with_sizes)
        ]

    def entry(self, row: Row) -> Entry:
        """Without its size."""
        counters = [column for column in self._headed if self._is_running_number(row, column)]
        names = [column for column in self._headed if column not in counters]
        files = self._cells(row, self._other_files)
        return Entry(row.place, self._cells(row, names), files, self._cells(row, counters))

    def _is_running_number(self, row: Row, column: int) -> bool:
        """An id is one beside any file. Another number must be small, and beside a file's whole name."""
        if not re.fullmatch(r"\d{1,9}", row.cells[column]):
            return False
        files = [row.cells[other] for other in self._headed_files]
        if column not in self._ids:
            return int(row.cells[column]) <= len(self._sheet.rows) and any(map(is_file_name, files))
        files += filter(is_file_name, (row.cells[other] for other in self._headed + self._other_files))
        return any(files)

    def _cells(self, row: Row, columns: list[int]) -> dict[str, str]:
        cells: dict[str, str] = {}
        for column in columns:
            if row.cells[column]:
                cells.setdefault(self._sheet.headings[column], row.cells[column])
        return cells
