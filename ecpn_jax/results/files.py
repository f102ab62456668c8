"""Files that appear whole or not at all, and tables that spreadsheets open safely."""

import contextlib
import csv
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

PARTIAL_FILES = ".*.partial"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block ends well."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Numbers keep seven significant digits. None and NaN are empty cells."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}" if value == value else None
    if isinstance(value, str):  # a spreadsheet would run these as formulas
        return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return int(value) if isinstance(value, bool) else value
