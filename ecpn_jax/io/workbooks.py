"""The cells of Excel and LibreOffice workbooks, as text."""

import datetime
import re
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError

SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})


class Number(str):
    """A cell that holds a number. It may have been typed with more zeros, as 001 or 1.10."""


class Date(str):
    """A cell that holds a date. It may have been typed as a name, such as 3-12."""


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, from row 1."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"  # which calamine cannot read there
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            return {
                name: _rows(book.get_sheet_by_name(name, load_merged_cells=merges), merges) for name in shown
            }
    except CalamineError as error:
        raise EcpnError(f"{path}: cannot be read as a workbook: {error}") from None


def as_spreadsheet_number(name: str) -> str:
    """What a spreadsheet makes of a name that looks like a number: 1 of 001. Other names stay as they are."""
    return _as_text(float(name)) if re.fullmatch(r"\d+(\.\d+)?", name) else name


def _rows(sheet: Any, merges: bool) -> list[list[str]]:
    """A cell that is merged down several rows counts for each of them."""
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _as_text(cell: Any) -> str:
    if isinstance(cell, datetime.date):
        return Date(cell)
    if isinstance(cell, int | float):
        return Number(f"{cell:.15g}")
    return str(getattr(cell, "value", cell))  # an error cell has a value, such as #DIV/0!
