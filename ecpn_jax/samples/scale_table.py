"""The rows of a table of pixel sizes, and the names that each goes by."""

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
      names: the cells that could name its sample, by their headings.
      counters: running numbers, which name nothing since the row names a file.
      size_mm: None if the row has a `problem`.
    """

    place: str
    names: dict[str, str]
    counters: dict[str, str]
    size_mm: float | None
    problem: str = ""
    is_blank: bool = False


def read_entries(path: Path) -> list[Entry]:
    sheets = read_sheets(
        path,
        lambda sheet: bool(sheet.columns(_NAME_HEADING)) and has_sizes(sheet),
        example="sample and pixel_size_mm, the length of one pixel",
    )
    return [entry for sheet in sheets for entry in _entries(sheet, SizeColumns(sheet, path))]


def is_file_name(cell: str) -> bool:
    return bool(_FILE_NAME.fullmatch(cell))


def _entries(sheet: Sheet, sizes: SizeColumns) -> Iterator[Entry]:
    headed, ids, files = (sheet.columns(pattern) for pattern in (_NAME_HEADING, "id", _FILE_HEADING))

    def counts_rows(row: Row, column: int) -> bool:
        cell, file_cells = row.cells[column], [row.cells[other] for other in files]
        if not re.fullmatch(r"\d{1,9}", cell):
            return False
        if column in ids:
            return any(file_cells) or any(map(is_file_name, row.cells))
        return int(cell) <= len(sheet.rows) and any(map(is_file_name, file_cells))

    for row, heading in sizes.rows():
        names: dict[str, str] = {}
        counters: dict[str, str] = {}
        for column, cell in enumerate(row.cells):
            if cell and (column in headed or is_file_name(cell)):
                (counters if counts_rows(row, column) else names).setdefault(sheet.headings[column], cell)
        try:
            yield Entry(row.place, names, counters, sizes.size_mm(row, heading))
        except EcpnError as error:
            yield Entry(row.place, names, counters, None, str(error), sizes.is_blank(row))
