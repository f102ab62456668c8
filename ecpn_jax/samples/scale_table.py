"""The rows of a table of scales and groups, and the names that each goes by."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.sheets import TOO_MANY_CELLS, Row, Sheet, read_sheets
from ecpn_jax.samples.quadrat_columns import QuadratColumns, has_quadrats
from ecpn_jax.samples.size_columns import SizeColumns, has_sizes
from ecpn_jax.scale import Clue, Scale

_TAIL = r"(?: ?(?:name|id|no|nr|number|#|file|path))?"
_FILE_HEADING = rf"(?:image|photo|picture|file){_TAIL}|path"
_NAME_HEADING = rf"{_FILE_HEADING}|(?:sample|specimen){_TAIL}|name|id"
_FOLDER_HEADING = rf"(?:(?:sub ?)?folder|directory){_TAIL}"
_GROUP_HEADING = rf"group{_TAIL}"
_MAY_BE_A_SCALE = r".*(?:px|pix|scale|resol|gsd).*"
_FILE_NAME = re.compile(r".+\.(?:jpe?g|png|bmp|tiff?|btf|npy)", re.IGNORECASE)


class Entry(NamedTuple):
    """One row.

    Attributes:
      place: such as "line 3".
      names: its cells under headings such as "sample" or "photo", by heading.
      files: likewise in other columns that list files, such as "Bild".
      counters: running numbers, which name nothing since the row names a file.
      folder, group: its cells under those headings. The group is None in a table without that column.
      scale: None if the row has a `problem`, or its table has groups alone.
    """

    place: str
    names: dict[str, str]
    files: dict[str, str]
    counters: dict[str, str]
    folder: str
    group: str | None
    scale: Scale | Clue | None = None
    problem: str = ""
    is_blank: bool = False

    @property
    def all_names(self) -> dict[str, str]:
        return self.files | self.names


def read_entries(path: Path) -> list[Entry]:
    sheets = read_sheets(
        path,
        _is_of_samples,
        example="sample and pixel_size_mm, the length of one pixel",
    )
    return [entry for sheet in sheets for entry in _entries(_until_other_headings(sheet), path)]


def is_file_name(cell: str) -> bool:
    return bool(_FILE_NAME.fullmatch(cell))


def _is_of_samples(sheet: Sheet) -> bool:
    has_names = sheet.columns(f"{_NAME_HEADING}|{_FOLDER_HEADING}")
    has_groups_alone = sheet.columns(_GROUP_HEADING) and not sheet.columns(_MAY_BE_A_SCALE)
    return bool(has_names and (has_sizes(sheet) or has_quadrats(sheet) or has_groups_alone))


def _until_other_headings(sheet: Sheet) -> Sheet:
    """A table of something else may follow, such as depths by sample."""
    headed = set(sheet.columns(_NAME_HEADING))

    def is_data(row: Row) -> bool:
        has_numbers = any(cell[:1].isdigit() for cell in row.cells)
        return has_numbers or headed.isdisjoint(Sheet(row.cells, []).columns(_NAME_HEADING))

    return sheet._replace(rows=list(itertools.takewhile(is_data, sheet.rows)))


def _entries(sheet: Sheet, path: Path) -> Iterator[Entry]:
    not_sizes = sheet.columns(f"{_NAME_HEADING}|{_FOLDER_HEADING}|{_GROUP_HEADING}")
    sizes = SizeColumns(sheet, not_sizes, path) if has_sizes(sheet) else None
    quadrats = QuadratColumns(sheet, path) if has_quadrats(sheet) else None
    rows = list(sizes.rows()) if sizes else [(row, "") for row in sheet.rows]

    def is_blank(row: Row) -> bool:
        return all(columns.is_blank(row) for columns in (sizes, quadrats) if columns)

    def scale_in(row: Row, heading: str) -> Scale | Clue | None:
        if row.overflows:
            raise EcpnError(TOO_MANY_CELLS)
        if quadrats and not (sizes and quadrats.lacks_corners(row)):
            quadrat = quadrats.quadrat(row)
            return Scale(quadrat.pixel_size_mm, f"quadrat in {path.name}", quadrat)
        size = sizes.size_mm(row, heading) if sizes else None
        return Scale(size, path.name) if isinstance(size, float) else size

    names = _NameColumns(sheet, [row for row, _ in rows if not (is_blank(row) and (sizes or quadrats))], path)
    for row, heading in rows:
        entry = names.entry(row)
        try:
            yield entry._replace(scale=scale_in(row, heading))
        except EcpnError as error:
            yield entry._replace(problem=str(error), is_blank=is_blank(row))


class _NameColumns:
    """Those headed as names, and any other that has a file's name beside every size, as notes do not."""

    def __init__(self, sheet: Sheet, rows_with_sizes: list[Row], path: Path) -> None:
        self._sheet = sheet
        self._folder = next(iter(sheet.columns(_FOLDER_HEADING)), None)
        self._group = sheet.only(sheet.columns("group") or sheet.columns(_GROUP_HEADING), "the group", path)
        self._headed = sheet.columns(_NAME_HEADING)
        self._ids, self._headed_files = sheet.columns("id"), sheet.columns(_FILE_HEADING)
        self._other_files = [
            column
            for column in range(len(sheet.headings))
            if column not in self._headed and all(is_file_name(row.cells[column]) for row in rows_with_sizes)
        ]

    def entry(self, row: Row) -> Entry:
        """Without its scale."""
        counters = [column for column in self._headed if self._is_running_number(row, column)]
        names = [column for column in self._headed if column not in counters]
        files = self._cells(row, self._other_files)
        folder = "" if self._folder is None else row.cells[self._folder]
        group = None if self._group is None else row.cells[self._group]
        return Entry(row.place, self._cells(row, names), files, self._cells(row, counters), folder, group)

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
