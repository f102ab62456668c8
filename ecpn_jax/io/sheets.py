"""Tables: read as spreadsheets save them, and written so that spreadsheets open them safely."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import workbooks
from ecpn_jax.io.paths import comparable

_DELIMITERS = ",;\t|"
_LINES_TO_SNIFF = 30


class Sheet(NamedTuple):
    """The headings that were found, and each row's cells by line number; both under the columns' keys."""

    headings: dict[str, str]
    rows: dict[int, dict[str, str]]


def read_rows(path: Path) -> list[list[str]]:
    """Every row of a text table, or of a workbook's first sheet, as it was saved."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        return next(iter(workbooks.read_workbook(path).values()), [])
    lines = _read_lines(path)
    return list(_split(lines, _delimiter(lines, _DELIMITERS), path).values())


def read_sheet(path: Path, required: Mapping[str, str], optional: Mapping[str, str], example: str) -> Sheet:
    """Read the columns whose headings match the given patterns, skipping titles, comments and empty rows.

    Headings are matched whole, in lower case, with spaces for punctuation.
    """
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t|":
            headings = _cells(line, delimiter)
            columns = _find_columns(headings, {**required, **optional}, path)
            if not required.keys() <= columns.keys():
                continue
            rows = {}
            reader = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
            for row in reader:
                cells = [cell.strip() for cell in row] + [""] * len(headings)
                if not any(cells) or cells[: len(headings)] == headings or cells[0].startswith("# "):
                    continue
                if any(cells[max(i for i, heading in enumerate(headings) if heading) + 1 :]):
                    raise EcpnError(
                        f"{path}, line {number + reader.line_num}: more cells than headings; "
                        "put a number with a decimal comma in quotes"
                    )
                rows[number + reader.line_num] = {key: cells[column] for key, column in columns.items()}
            return Sheet({key: headings[column] for key, column in columns.items()}, rows)
    raise EcpnError(f"{path}: needs a row of headings such as {example}; save it as CSV UTF-8")


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Numbers keep seven significant digits. None and NaN are empty cells."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(_as_cell, row) for row in rows)


def _read_lines(path: Path) -> list[str]:
    return io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace")).readlines()


def _delimiter(lines: Sequence[str], choices: Iterable[str]) -> str:
    from clevercsv import Sniffer

    dialect = Sniffer().sniff("".join(lines[:_LINES_TO_SNIFF]), delimiters=list(choices))
    return (dialect and dialect.delimiter) or ","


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


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _find_columns(headings: list[str], patterns: Mapping[str, str], path: Path) -> dict[str, int]:
    plain = [re.sub(r"[\s_()\[\]/.:-]+", " ", comparable(heading)).strip() for heading in headings]
    columns = {}
    for key, pattern in patterns.items():
        matches = [column for column, heading in enumerate(plain) if re.fullmatch(pattern, heading)]
        if len(matches) > 1 and key != "sample":
            raise EcpnError(
                f"{path}: both '{headings[matches[0]]}' and '{headings[matches[1]]}' could be {key}"
            )
        if matches:
            columns[key] = matches[0]
    return columns
