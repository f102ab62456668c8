"""Field counts and sieve results, from tables as people keep them."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ecpn_jax.comparing.entries import is_size
from ecpn_jax.comparing.headings import read_heading, unit_in_title
from ecpn_jax.comparing.references import Reference
from ecpn_jax.comparing.rows import find_series
from ecpn_jax.comparing.series import as_reference
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import Row, Sheet, read_sheets

_EXAMPLE = "b_axis_mm for single stones, or size_mm with count, mass_g or percent_finer"
_ONLY_A_UNIT = re.compile(r"[(\[]?(.?m|phi|φ|k?g|%|n|-)?[)\]]?")


def read_references(path: Path) -> list[Reference]:
    """One for each site in the file. Only a lone one may be without a name."""
    errors = []
    for fits in (_names_sizes, _has_sizes, _has_only_names):
        try:
            return _read(path, fits)
        except EcpnError as error:
            errors.append(error)
    raise next((error for error in errors[:2] if _EXAMPLE not in str(error)), errors[0])


def _read(path: Path, fits: Callable[[Sheet], bool]) -> list[Reference]:
    sheets = list(_with_numbers(read_sheets(path, fits, _EXAMPLE)))
    references: dict[str | None, Reference] = {}
    try:
        for sheet in sheets:
            for series in find_series(_as_sites(sheet) if fits is _has_only_names else _with_units(sheet)):
                reference = as_reference(series)
                name = reference.name or _name_among(sheets, sheet)
                if (key := name and comparable(name)) in references or (len(sheets) > 1 and not name):
                    raise EcpnError(
                        f"{sheet.rows[0].place}: this table and another are for the same site, or for none; "
                        "make them one table, with a column 'site'"
                    )
                references[key] = dataclasses.replace(reference, name=name)
    except EcpnError as error:
        raise EcpnError(f"{path}: {error}") from None
    if not references:
        raise EcpnError(f"{path}: has no sizes under its headings; write them as 45, 16-22.6 or <2")
    return list(references.values())


def _has_sizes(sheet: Sheet) -> bool:
    """Beside numbers, which may name sites, only a heading such as "size (mm)" is one."""
    cells = sheet.headings
    first_number = next((column for column, cell in enumerate(cells) if is_size(cell)), None)
    if first_number == 0 or not any(cells) or cells[0].startswith("# "):
        return False
    headings = [read_heading(cell) for cell in cells[:first_number]]
    sizes = [each for each in headings if each.role == "size" and not each.is_aside]
    if first_number is not None:
        return any(each.unit and each.names_a_size and not each.rest for each in sizes)
    has_unit_column = any(each.role == "unit" for each in headings)
    return any(each.unit or (not each.rest and (each.names_a_size or has_unit_column)) for each in sizes) or (
        {"a", "b"} <= {each.axis for each in sizes}
    )


def _names_sizes(sheet: Sheet) -> bool:
    """A row of units alone may stand under the headings."""
    return _has_sizes(sheet) and not _are_units(sheet.headings)


def _has_only_names(sheet: Sheet) -> bool:
    cells = [cell for cell in sheet.headings if cell]
    return len(cells) > 1 and not any(map(is_size, cells)) and not _has_sizes(sheet)


def _are_units(cells: list[str]) -> bool:
    return all(_ONLY_A_UNIT.fullmatch(comparable(cell)) for cell in cells)


def _with_numbers(sheets: list[Sheet]) -> Iterator[Sheet]:
    """What has none under it, such as "b-axis in mm", is the title of the next table."""
    title = ""
    for sheet in sheets:
        title = f"{title}\n{sheet.title}".strip()
        columns = [column for column, text in enumerate(sheet.headings) if text]
        if any(is_size(row.cells[column]) for row in sheet.rows for column in columns):
            yield sheet._replace(title=title)
            title = ""
        else:
            title += "\n" + " ".join(sheet.headings)


def _with_units(sheet: Sheet) -> Sheet:
    first: Row = sheet.rows[0]
    if not _are_units(first.cells):
        return sheet
    headings = [f"{text} {unit}".strip() for text, unit in zip(sheet.headings, first.cells, strict=True)]
    return sheet._replace(headings=headings, rows=sheet.rows[1:])


def _as_sites(sheet: Sheet) -> Sheet:
    """Columns of stones under bare names, and under a title such as "b-axis (mm)"."""
    unit = unit_in_title(sheet.title)
    if not unit or any(read_heading(text).role not in ("other", "size") for text in sheet.headings[1:]):
        raise EcpnError(f"needs a row of headings such as {_EXAMPLE}")
    is_site = [read_heading(text).role in ("other", "size") and bool(text) for text in sheet.headings]
    return sheet._replace(
        headings=[f"{text} ({unit})" * site for text, site in zip(sheet.headings, is_site, strict=True)]
    )


def _name_among(sheets: list[Sheet], sheet: Sheet) -> str | None:
    """Of several tables, each goes by its tab, or else by the last line of its title."""
    if len(sheets) == 1:
        return None
    has_own_tab = [each.tab for each in sheets].count(sheet.tab) == 1
    return sheet.tab if has_own_tab else sheet.title.rpartition("\n")[2].strip(" ,;") or None
