"""A user's table of `sample,label,class`, or a grains.csv with classes typed into it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.classes import class_key, class_name
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import Row, Sheet, as_typed, read_sheets

# Headings, the surest first. The last ones count only where no other column has claimed them.
_TAIL = r"(?: ?(?:name|id|no|nr|number|#|file|path))?"
_SAMPLE = (
    rf"samples?{_TAIL}",
    rf"(?:image|photo|picture|file){_TAIL}|path",
    rf"(?:specimen|slide|(?:thin ?)?section|field|folder){_TAIL}",
    "name",
)
_LABEL = (rf"(?:grain ?)?labels?{_TAIL}", rf"(?:grain|object|particle|clast){_TAIL}", "id", "no|nr|number|#")
_CLASS = (
    r"(?:grain ?|mineral ?)?class(?:es|ification| ?name| ?label)?",
    r"mineral(?:s|ogy| ?name| ?type)?",
    r"category|phase|lithology|(?:grain ?|rock ?)?type",
    "name",
)
_PROBABILITY = "class probability"
_EXAMPLE = "sample, label and class"

_WHOLE_NUMBER = re.compile(r"[#']?(\d{1,10})(?:[.,](?!000$)0*)?")  # 1.000 may be a thousand
_NO_VALUE = re.compile(r"#?N/?A|n/a|NaN|nan|NULL|[-?\u2013\u2014]*")
_FAILED_FORMULA = re.compile(r"#(?:NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0|SPILL)!)")


class Example(NamedTuple):
    """A grain that a table names.

    Attributes:
      sample: as it was typed, or None if the table does not say. It may be a `workbooks.Number` or `Date`.
      row: as a spreadsheet numbers it.
      probability: its `class_probability`. With one, the class is ours unless the user has changed it.
    """

    sample: str | None
    label: int
    name: str
    row: int
    probability: float | None = None


class _Columns(NamedTuple):
    sample: int | None
    label: int
    name: int
    probability: int | None


def read_examples(path: Path) -> list[Example]:
    """Each grain once, in the table's order. A workbook may have a sheet for each sample, named after it."""
    tables = [(sheet, rows) for sheet in _sheets(path) if (rows := list(_examples(sheet, path)))]
    tabs = [sheet.tab for sheet, _ in tables]
    first: dict[tuple[str | None, int], tuple[Example, str]] = {}
    for sheet, examples in tables:
        for example in examples:
            place = _place(sheet, example.row)
            if example.sample is None and len(tables) > 1:
                if not sheet.tab or tabs.count(sheet.tab) > 1:
                    raise EcpnError(
                        f"{path}, {place}: is in one of several tables; add a column headed sample"
                    )
                example = example._replace(sample=sheet.tab)
            grain = example.sample and comparable(example.sample), example.label
            earlier, earlier_place = first.setdefault(grain, (example, place))
            if class_key(earlier.name) != class_key(example.name):
                raise EcpnError(
                    f"{path}, {place}: grain {example.label} is '{example.name}' here, "
                    f"but '{earlier.name}' in {earlier_place}; keep one"
                )
            if earlier.probability is not None and example.probability is None:
                first[grain] = example, place
    return [example for example, _ in first.values()]


def _sheets(path: Path) -> list[Sheet]:
    """Failing whole tables, those with some of the headings, so that the missing one can be named."""
    try:
        return read_sheets(path, lambda sheet: _is_headed(sheet, _LABEL, _CLASS + _LABEL[:1]), _EXAMPLE)
    except EcpnError:
        return read_sheets(path, lambda sheet: _is_headed(sheet, *[_SAMPLE + _LABEL + _CLASS] * 2), _EXAMPLE)


def _is_headed(sheet: Sheet, one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two different columns have these headings."""
    ones, others = (sheet.columns("|".join(headings)) for headings in (one, other))
    return bool(ones and others) and len({*ones, *others}) > 1


def _columns(sheet: Sheet, path: Path) -> _Columns:
    place, taken = f"{path}, {_place(sheet, sheet.number)}", set[int | None]()

    def claim(headings: tuple[str, ...], what: str) -> int | None:
        ranks = [[column for column in sheet.columns(each) if column not in taken] for each in headings]
        filled = [list(filter(sheet.filled, columns)) for columns in ranks]
        column = sheet.only(next(filter(None, filled + ranks), []), what, place)
        taken.add(column)
        return column

    probability = claim((_PROBABILITY,), "the probability")
    # A column that was added beside our predictions must not be passed over.
    name = claim(_CLASS if probability is None else ("|".join(_CLASS[:2]),), "the class")
    if name is None and any(not cell[:1].isdigit() for cell in _first_cells(sheet, _LABEL[0])):
        name = claim(_LABEL[:1], "the class")  # as in machine learning
    label = claim(_LABEL, "the grain's label")
    if label is None or name is None:
        missing = "label" if label is None else "class"
        raise EcpnError(f"{place}: has no column headed {missing}; the headings should be {_EXAMPLE}")
    sample = claim(_SAMPLE, "the sample")
    return _Columns(sample if sample is not None and sheet.filled(sample) else None, label, name, probability)


def _first_cells(sheet: Sheet, heading: str) -> list[str]:
    return [cell for column in sheet.columns(heading) for cell in sheet.filled(column)[:1]]


def _examples(sheet: Sheet, path: Path) -> Iterator[Example]:
    columns, sample = _columns(sheet, path), None
    for row in sheet.rows:
        if columns.sample is not None:
            sample = as_typed(row.cells[columns.sample]) or sample
        try:
            if not _NO_VALUE.fullmatch(row.cells[columns.name]):
                yield _example(row, columns, sample)
        except EcpnError as error:
            raise EcpnError(f"{path}, {_place(sheet, row.number)}: {error}") from None


def _example(row: Row, columns: _Columns, sample: str | None) -> Example:
    name = as_typed(row.cells[columns.name])
    require(not row.overflows, "more cells than headings; head every column, and quote a class with a comma")
    require(columns.sample is None or bool(sample), "names no sample, as other rows do; fill it in")
    require(not _FAILED_FORMULA.fullmatch(name), f"'{name}' is a formula that failed; type the class as text")
    for text in (name, sample or ""):
        require("\ufffd" not in text, f"the accents of '{text}' cannot be read; save the table as CSV UTF-8")
    probability = None if columns.probability is None else _probability(row.cells[columns.probability])
    return Example(sample, _label(row.cells[columns.label]), class_name(name), row.number, probability)


def _probability(cell: str) -> float | None:
    if _NO_VALUE.fullmatch(cell):
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise EcpnError(
            f"the class_probability '{cell}' is no number; empty it where the class is yours"
        ) from None


def _label(cell: str) -> int:
    number = _WHOLE_NUMBER.fullmatch(cell)
    if not (number and int(number[1])):
        fault = f"the label '{cell}' is no whole number from 1 up" if cell else "has a class but no label"
        raise EcpnError(f"{fault}; give the grain's label in grains.csv, in digits alone")
    return int(number[1])


def _place(sheet: Sheet, row: int) -> str:
    return f"sheet '{sheet.tab}', row {row}" if sheet.tab else f"row {row}"
