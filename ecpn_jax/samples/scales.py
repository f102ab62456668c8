"""The size of a pixel: as typed, or from a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import ANY_UNIT, PER_PIXEL, Scale, parse_length_mm, unit_mm
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import read_sheet

_UNIT_CELL = re.compile(rf"[(\[]?(?:{ANY_UNIT}){PER_PIXEL}[)\]]?")  # in a row under the headings
_SIZE_HEADING = (
    rf"(?:pixel ?size|px size|scale|resolution|gsd)(?: (?:in )?(?:{ANY_UNIT}){PER_PIXEL})?"
    rf"|(?:{ANY_UNIT}) (?:per )?(?:px|pixel)"
)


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
