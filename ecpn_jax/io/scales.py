"""The size of a pixel: as typed, or from a table."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.sheets import comparable, read_sheet

# A spreadsheet that does not save UTF-8 leaves U+FFFD for the micro sign.
_UNITS_MM = {
    r"nm|nanomet(er|re)s?": 1e-6,
    r"(u|μ|\\u00b5|\ufffd)m|microns?|micromet(er|re)s?": 1e-3,
    r"mm|millimet(er|re)s?": 1.0,
    r"cm|centimet(er|re)s?": 10.0,
    r"m|met(er|re)s?": 1000.0,
    r"in|inch(es)?": 25.4,
}
_ANY_UNIT = "|".join(_UNITS_MM)
_PER_PIXEL = r"(?:\s*(?:/|per)?\s*(?:px|pix|pixel))?"
_LENGTH = re.compile(rf"(?P<number>\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<unit>\S*?){_PER_PIXEL}")
_UNIT_CELL = re.compile(rf"[(\[]?(?:{_ANY_UNIT}){_PER_PIXEL}[)\]]?")  # in a row under the headings
_SIZE_HEADING = (
    rf"(?:pixel ?size|px size|scale|resolution|gsd)(?: (?:in )?(?:{_ANY_UNIT}){_PER_PIXEL})?"
    rf"|(?:{_ANY_UNIT}) (?:per )?(?:px|pixel)"
)


class Scale(NamedTuple):
    """A pixel's size, and where that came from."""

    pixel_size_mm: float | None = None
    source: str = "none"


def unit_mm(unit: str) -> float | None:
    """Millimetres in a unit of length; None for anything else."""
    return next((mm for pattern, mm in _UNITS_MM.items() if re.fullmatch(pattern, comparable(unit))), None)


def parse_length_mm(text: str, *, what: str = "pixel size", default_unit: str = "") -> float:
    """Millimetres in `0.39mm`, `2.5um` or `2,5 µm/px`. A bare number is refused."""
    match = _LENGTH.fullmatch(comparable(text).strip())
    unit = unit_mm(match["unit"] or default_unit) if match else None
    if not match or unit is None:
        raise EcpnError(f"{what} '{text}' must be a positive number with a unit, such as 0.39mm or 2.5um")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match["number"]) and unit < 1:
        raise EcpnError(f"the comma in {what} '{text}' could mark decimals or thousands; use a point or none")
    size_mm = float(match["number"].replace(",", ".")) * unit
    if not 0 < size_mm < math.inf:
        raise EcpnError(f"{what} '{text}' must be above zero and finite")
    return float(f"{size_mm:.12g}")


def parse_length_px(text: str, *, bare: bool) -> float | None:
    """Pixels in `20px`, and in `20` if a `bare` number will do; None for anything else."""
    number = re.fullmatch(r"(\d+[.,]?\d*)\s*(px|pixels?)?", text.strip().lower())
    return float(number[1].replace(",", ".")) if number and (bare or number[2]) else None


@dataclass(frozen=True)
class PixelSizes:
    """What `--pixel-size` says: nothing, one size for all, or a table of sizes by name."""

    for_all_mm: float | None = None
    table: Path | None = None
    by_name_mm: dict[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: str | Path | None) -> "PixelSizes":
        if given is None:
            return cls()
        path = Path(str(given))
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise EcpnError(f"{path}: is a workbook; save its sheet as CSV UTF-8, and give that")
        if path.suffix.lower() in (".csv", ".tsv", ".txt") or path.is_file():
            return cls(table=path, by_name_mm=_read_table(path))
        return cls(for_all_mm=parse_length_mm(str(given)))

    def scale_of(self, name: str, files: Sequence[Path] = ()) -> Scale | None:
        """The scale given for a sample, found by its name or its files'. None when nothing was given."""
        if self.table is None:
            return None if self.for_all_mm is None else Scale(self.for_all_mm, "--pixel-size")
        row = self.row_of(name, files)
        if row is None:
            garbled = any("\ufffd" in key for key in self.by_name_mm)
            cause = "; the table's accents cannot be read, so save it as CSV UTF-8" * garbled
            raise EcpnError(f"{self.table}: no pixel size for sample '{name}'{cause}")
        return Scale(self.by_name_mm[row], self.table.name)

    def row_of(self, name: str, files: Sequence[Path]) -> str | None:
        """The table's entry for a sample. One that spells out more of the path comes first."""
        paths = [path.absolute() for path in files]
        folder = [paths[0].parent] if len(paths) > 1 else []  # frames may be listed by their folder
        places = [*paths, *(path.with_suffix("") for path in paths), *folder]
        depth = max((len(place.parts) for place in places), default=0)
        endings = [Path(*place.parts[-count:]) for count in range(depth, 0, -1) for place in places]
        keys = (_row_key(str(alias)) for alias in (*endings[: -len(places)], name, *endings[-len(places) :]))
        return next((key for key in keys if key in self.by_name_mm), None)


def _row_key(name: str) -> str:
    return comparable(name).replace("\\", "/").removeprefix("./")


def _unit_in(heading: str) -> str:
    return next((word for word in reversed(re.findall(r"[^\s_()\[\]/.:-]+", heading)) if unit_mm(word)), "")


def _read_table(path: Path) -> dict[str, float]:
    if not path.is_file():
        raise EcpnError(f"{path}: no such file")
    sheet = read_sheet(
        path,
        required={"sample": r"(sample|image|photo|file)( ?(name|id))?|name|id", "pixel_size": _SIZE_HEADING},
        optional={"unit": r"units?"},
        example="sample and pixel_size_mm, the length of one pixel",
    )
    heading_unit = _unit_in(sheet.headings["pixel_size"])
    sizes_mm: dict[str, float] = {}
    for line, row in sheet.rows.items():
        if not row["sample"] and _UNIT_CELL.fullmatch(comparable(row["pixel_size"])):
            heading_unit = _unit_in(row["pixel_size"])
        if not (row["sample"] and row["pixel_size"]):
            continue
        try:
            size_mm = parse_length_mm(row["pixel_size"], default_unit=row.get("unit") or heading_unit)
        except EcpnError as error:
            raise EcpnError(f"{path}, line {line}: {error}") from None
        if sizes_mm.setdefault(_row_key(row["sample"]), size_mm) != size_mm:
            raise EcpnError(f"{path}, line {line}: a second, different pixel size for '{row['sample']}'")
    return sizes_mm
