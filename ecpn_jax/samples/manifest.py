"""`frames.csv`: a folder's own account of its files, for when their names do not tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import SUFFIXES, TOO_MANY_CELLS, Row, Sheet, read_sheets
from ecpn_jax.io.workbooks import Number, as_spreadsheet_number
from ecpn_jax.roles import Role, parse_role

MANIFEST_NAME = "frames.csv"

_FILE = r"(file|image|photo|frame)( ?name)?|(file ?)?path"
_SAMPLE, _LIGHT, _ANGLE = r"sample( ?(name|id))?", r"light|mode", r"angle( ?(in )?(deg\w*|°))?"
_NO_VALUE = re.compile(r"#?n/?a|nan|none|null|[-\u2013\u2014]*", re.IGNORECASE)


@dataclass
class Listing:
    """The roles in each file of a sample, a page at a time; and the first of its rows that is wrong."""

    roles: dict[Path, list[Role]] = field(default_factory=dict)
    problem: str | None = None


def find_manifest(folder: Path) -> Path | None:
    """`frames.csv`, `frames.xlsx` or the like, in any letter case."""
    names = {Path(MANIFEST_NAME).stem + suffix for suffix in SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise EcpnError(f"{folder}: both {found[0].name} and {found[1].name} describe its files; keep one")
    return found[0] if found else None


def read_manifest(path: Path, images: Sequence[Path]) -> dict[str, Listing]:
    """By each sample's name, which is empty if the table has none. A wrong row spoils only its sample."""
    sheets = read_sheets(path, _has_headings, example="file, light and angle")
    if len(sheets) > 1 and not all(sheet.columns(_SAMPLE) for sheet in sheets):
        raise EcpnError(f"{path}: holds several tables, so each needs a column headed sample")
    by_name = _Images(images)
    listings: dict[str, Listing] = defaultdict(Listing)
    for row, cells in (each for sheet in sheets for each in _rows(sheet, by_name, path)):
        listing = listings[cells["sample"]]
        try:
            roles = listing.roles.setdefault(by_name.only(cells["file"]), [])
            if row.overflows:
                raise EcpnError(TOO_MANY_CELLS)
            roles.append(_role(cells["light"], cells["angle"]))
        except EcpnError as error:
            listing.problem = listing.problem or f"{path}, {row.place}: {error}"
    if not listings:
        raise EcpnError(f"{path}: needs a row for each frame, under the headings file, light and angle")
    return dict(listings)


class _Images:
    """A folder's images, by what a cell may call them."""

    def __init__(self, images: Sequence[Path]) -> None:
        self._by_name, self._by_number = defaultdict(list), defaultdict(list)
        for image in images:
            self._by_name[comparable(image.name)].append(image)
            self._by_name[comparable(image.stem)].append(image)
            self._by_number[as_spreadsheet_number(image.stem)].append(image)

    def named(self, cell: str) -> list[Path]:
        return self._by_number[cell] if isinstance(cell, Number) else self._by_name[comparable(cell)]

    def only(self, cell: str) -> Path:
        found = self.named(cell)
        found = [image for image in found if image.name == cell] or found
        if not found:
            cause = "; its accents cannot be read, so save the table as CSV UTF-8" * ("\ufffd" in cell)
            raise EcpnError(f"there is no image '{cell}' in that folder{cause}")
        if len(found) > 1:
            raise EcpnError(f"'{cell}' fits both {found[0].name} and {found[1].name}; give the whole name")
        return found[0]


def _has_headings(sheet: Sheet) -> bool:
    return bool(sheet.columns(_FILE) and sheet.columns(f"{_LIGHT}|{_ANGLE}"))


def _rows(sheet: Sheet, images: _Images, path: Path) -> Iterator[tuple[Row, dict[str, str]]]:
    choices = {
        "file": _file_columns(sheet, images),
        "sample": _sample_columns(sheet),
        "light": sheet.columns(_LIGHT),
        "angle": sheet.columns(_ANGLE),
    }
    columns = {key: sheet.only(each, f"the {key}", path) for key, each in choices.items()}
    names_samples = any(map(sheet.filled, choices["sample"]))
    for row in sheet.rows:
        cells = {key: "" if column is None else row.cells[column] for key, column in columns.items()}
        if not (cells["file"] or cells["light"] or cells["angle"][:1].isdigit()):  # units or a footnote
            continue
        if names_samples and not cells["sample"]:
            raise EcpnError(f"{path}, {row.place}: names no sample, as other rows do; fill it in")
        yield row, cells


def _file_columns(sheet: Sheet, images: _Images) -> list[int]:
    """Those that name most images: by whole names first, since frame numbers may fit 1.jpg and 2.jpg too."""

    def fit(column: int) -> tuple[int, int]:
        named = [(cell, found[0]) for cell in sheet.filled(column) if (found := images.named(cell))]
        return sum(comparable(cell) == comparable(image.name) for cell, image in named), len(named)

    fits = {column: fit(column) for column in sheet.columns(_FILE)}
    best = [column for column in fits if fits[column] == max(fits.values())]
    by_files = {tuple(tuple(images.named(cell)) for cell in sheet.filled(column)): column for column in best}
    return list(by_files.values())


def _sample_columns(sheet: Sheet) -> list[int]:
    """The first, and any other that would group the rows differently."""
    by_groups: dict[tuple[int, ...], int] = {}
    for column in filter(sheet.filled, sheet.columns(_SAMPLE)):
        first_row: dict[str, int] = {}
        groups = tuple(first_row.setdefault(row.cells[column], n) for n, row in enumerate(sheet.rows))
        by_groups.setdefault(groups, column)
    return list(by_groups.values())


def _role(light: str, angle: str) -> Role:
    """Plane light needs no angle, so that may be marked as missing."""
    if light and angle and _NO_VALUE.fullmatch(angle):
        if (role := parse_role(light)).light == "plane":
            return role
        raise EcpnError(f"'{angle}' is not an angle in degrees; leave the cell empty if that is unknown")
    return parse_role(f"{angle} {light}".strip())
