"""Small tables as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError


class Sheet(NamedTuple):
    """The headings that were found, and each row's cells by line number; both under the columns' keys."""

    headings: dict[str, str]
    rows: dict[int, dict[str, str]]


def comparable(name: str) -> str:
    """A name without the differences of case and accent encoding that people and file systems ignore."""
    return unicodedata.normalize("NFKC", name).casefold()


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
