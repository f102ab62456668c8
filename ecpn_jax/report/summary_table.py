"""summary.csv, with the columns that a person has added to it. Their cells follow the samples."""

import hashlib
import re
from collections import Counter, UserString, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.packing import PACKING_COLUMNS
from ecpn_jax.grains.porosity import POROSITY_COLUMNS
from ecpn_jax.io.sheets import read_rows
from ecpn_jax.results.claims import pieces_of
from ecpn_jax.results.notes import note
from ecpn_jax.results.records import Record

PASSING_FLAGS = ("last run failed", "edits not measured")
NEW_COLUMNS = ("checked", "group", *POROSITY_COLUMNS, *PACKING_COLUMNS)
"""Those that earlier versions lack, where a person may have added one of the same name."""

_NUMBER = re.compile(r"[+-][\d.,]*([eE][+-]?\d+)?")
_NUMERIC_NAME = re.compile(r"\d+([.,]\d+)?([eE][+-]?\d{1,3})?")
_UNREADABLE = "\N{REPLACEMENT CHARACTER}"


class Listing(NamedTuple):
    """One version of the table, as we wrote it.

    Attributes:
      columns, added: our headings, and a person's.
      cells: a digest of our columns' cells, whatever the order of the rows.
      marks: by each row's name, what its sample is known by.
    """

    checksum: str
    columns: list[str]
    added: list[str]
    cells: str
    marks: dict[str, list[str]]


class Additions(NamedTuple):
    """A person's headings and cells, by the samples' present names; and whether that is all they did."""

    headings: list[str]
    cells: dict[str, list[UserString | str]]
    is_all: bool


def marks_of(record: Record) -> list[str]:
    """Its picture's, its other frames', and those of the labels that it came from."""
    marks = [*sorted(record.picture_marks), *map(record.mark_of, record.frames[1:])]
    files = [digest for piece, digest in pieces_of(record).items() if piece.is_labels]
    # One file may hold the labels of many samples. Formats 1 and 2 have no checksum of a sample's own.
    marks += [f"{digest}{record.own_name}" for digest in files]
    marks += [record.labels_checksum] if record.labels_checksum else files
    return list(map(_digest, marks))


def cells_digest(rows: Iterable[Mapping[str, str]], columns: Collection[str]) -> str:
    passing = re.compile(f"(; )?({'|'.join(PASSING_FLAGS)})")
    lines = ([passing.sub("", row.get(column, "")).strip() for column in sorted(columns)] for row in rows)
    return _digest("".join(sorted(_digest(repr(line)) for line in lines)))


def read_headings(path: Path) -> list[str]:
    try:
        return next(iter(read_rows(path)), [])
    except EcpnError:
        return []


def read_additions(
    path: Path, listing: Listing, marks: Mapping[str, list[str]], columns: Collection[str]
) -> Additions:
    """`marks` and `columns` are those of the table that is to take its place."""
    try:
        headings, *lines = [line for line in read_rows(path) if any(line)] or [[]]
    except EcpnError:
        return Additions([], {}, is_all=False)
    if "sample" not in headings:
        return Additions([], {}, is_all=False)
    width = max(map(len, [headings, *lines]))
    headings, *lines = [line + [""] * (width - len(line)) for line in (headings, *lines)]
    ours = {heading: headings.index(heading) for heading in headings if heading in listing.columns}
    filled = [index for index in range(width) if any(line[index] for line in (headings, *lines))]
    theirs = [index for index in filled if index not in ours.values()]
    for new in NEW_COLUMNS:
        if new in headings and new in columns and new not in listing.columns:
            headings = [f"{heading} (yours)" if heading == new else heading for heading in headings]
            note(path, f"your column '{new}' is now '{new} (yours)', as ecpn has one of that name")
    carried = [index for index in theirs if headings[index] not in columns]
    rows = [{heading: line[index] for heading, index in ours.items()} for line in lines]
    heirs = _heirs(listing.marks, marks)
    cells: dict[str, list[UserString | str]] = {}
    is_all = carried == theirs and cells_digest(rows, listing.columns) == listing.cells
    names, strays = _names_as_written([row["sample"] for row in rows], listing.marks), []
    for row, line in zip(rows, lines, strict=True):
        added = [line[index] for index in carried]
        if heir := heirs.get(names.get(row["sample"], "")):
            cells.setdefault(heir, list(map(_verbatim, added)))
        elif any(added):
            strays.append(row["sample"])
        is_all &= _UNREADABLE not in "".join(added)
    if strays:
        note(path, f"no row is surely the same sample's any more, for your cells of: {', '.join(strays)}")
    is_all &= not strays
    added_headings = [headings[index] for index in carried]
    return Additions(added_headings, cells, is_all and _UNREADABLE not in "".join(added_headings))


def _names_as_written(cells: Sequence[str], written: Collection[str]) -> dict[str, str]:
    """The name that each cell surely stands for. A spreadsheet makes 1 of 001, and 1.1 of 1.10."""
    counts, alike = Counter(cells), defaultdict[Decimal | str, list[str]](list)
    for name in written:
        alike[_value(name)].append(name)
    names = {}
    for cell in counts:
        fitting = alike[_value(cell if cell in written else cell.removeprefix("'"))]
        if len(fitting) == 1:
            names[cell] = fitting[0]
        elif cell in fitting and all(counts[name] == 1 for name in fitting):
            names[cell] = cell
    return names


def _value(name: str) -> Decimal | str:
    return Decimal(name.replace(",", ".")) if _NUMERIC_NAME.fullmatch(name) else name


def _heirs(before: Mapping[str, Sequence[str]], now: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The present name of each earlier row: by name and content, and then by content alone."""
    heirs = {name: name for name, marks in before.items() if set(marks) & set(now.get(name, ()))}
    free, holders = now.keys() - heirs.keys(), defaultdict[str, list[str]](list)
    for name in sorted(free):
        for mark in now[name]:
            holders[mark].append(name)
    for name, marks in before.items():
        alike = (holder for mark in marks for holder in holders[mark] if holder in free)
        if name not in heirs and (heir := next(alike, None)):
            heirs[name] = heir
            free.remove(heir)
    return heirs


def _verbatim(cell: str) -> UserString | str:
    """A signed number is no formula, so it must not be written as text is."""
    return UserString(cell) if _NUMBER.fullmatch(cell) else cell


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
