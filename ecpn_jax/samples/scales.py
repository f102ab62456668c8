"""The size of a sample's pixels: as typed, or from its row of a table."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import sheets
from ecpn_jax.io.lengths import parse_length_mm
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.workbooks import Date, Number, as_spreadsheet_number
from ecpn_jax.samples.scale_table import Entry, is_file_name, read_entries
from ecpn_jax.scale import Scale


@dataclass(frozen=True)
class PixelSizes:
    """What `--pixel-size` says: nothing, one size for all, or a table of sizes by name."""

    for_all_mm: float | None = None
    table: Path | None = None
    entries: Sequence[Entry] = ()

    @classmethod
    def parse(cls, given: str | Path | None) -> "PixelSizes":
        if given is None:
            return cls()
        path = Path(str(given))
        if path.suffix.lower() == ".numbers":
            raise EcpnError(f"{path}: cannot be read; export it from Numbers as Excel or CSV")
        if path.suffix.lower() in sheets.SUFFIXES | {".txt"} or path.is_file():
            return cls(table=path, entries=read_entries(path))
        return cls(for_all_mm=parse_length_mm(str(given)))

    def scale_of(self, name: str, files: Sequence[Path] = ()) -> Scale | None:
        """The scale given for a sample, found by its name or its files'. None when nothing was given."""
        if self.table is None:
            return None if self.for_all_mm is None else Scale(self.for_all_mm, "--pixel-size")
        if not (found := self._find(name, files)):
            raise EcpnError(f"{self.table}: no pixel size for sample '{name}'{self._why_absent(name)}")
        first_heading, first = found[0]
        for heading, entry in found:
            if entry.problem:
                problem = entry.problem
            elif entry.size_mm == first.size_mm:
                continue
            elif heading == first_heading:
                problem = f"a second, different pixel size for '{name}', after {first.place}"
            else:
                problem = f"'{heading}' names '{name}', but so does '{first_heading}' in {first.place}"
                problem += "; rename the column that is not meant"
            raise EcpnError(f"{self.table}, {entry.place}: {problem}")
        return Scale(first.size_mm, self.table.name)

    def row_of(self, name: str, files: Sequence[Path]) -> str | None:
        """The names in a sample's row, which are the same for all samples that it fits."""
        found = self._find(name, files)
        return ", ".join(map(_key, found[0][1].all_names.values())) if found else None

    def _find(self, name: str, files: Sequence[Path]) -> list[tuple[str, Entry]]:
        """A sample's rows, each with the heading under which it is named there."""
        rows_under = self._rows_under(_aliases(name, files))
        found = [(heading, row) for heading, rows in rows_under.items() for row in sorted(rows)]
        preferences = (  # in order; each narrows the choice, unless no row meets it
            lambda _, row: all(row in rows for rows in rows_under.values()),  # all columns agree
            lambda heading, row: is_file_name(self.entries[row].all_names[heading]),
            lambda _, row: not self.entries[row].is_blank,
        )
        for is_preferred in preferences:
            if preferred := [each for each in found if is_preferred(*each)]:
                found = preferred
        return [(heading, self.entries[row]) for heading, row in found]

    def _rows_under(self, aliases: Sequence[str]) -> dict[str, set[int]]:
        """From the first of these searches that finds any."""
        searches = (
            (self._by_name, aliases),
            (self._by_name, [_number_key(alias) for alias in aliases]),
            (self._by_other_file, aliases),
        )
        return next(filter(None, (index.rows_under(keys) for index, keys in searches)), {})

    @functools.cached_property
    def _by_name(self) -> "_Index":
        return _Index(entry.names for entry in self.entries)

    @functools.cached_property
    def _by_other_file(self) -> "_Index":
        return _Index(entry.files for entry in self.entries)

    def _why_absent(self, name: str) -> str:
        return self._near_misses.get(as_spreadsheet_number(name)) or self._near_misses.get("", "")

    @functools.cached_property
    def _near_misses(self) -> dict[str, str]:
        """Why a name that is a number may seem to have a row; under "", why any name may."""
        causes = {}
        for entry in reversed(self.entries):
            for heading, cell in entry.counters.items():
                named = ", ".join(entry.all_names.values())
                causes[as_spreadsheet_number(cell)] = (
                    f"; {entry.place} has {cell} under '{heading}', but is for {named}"
                )
            for cell in entry.all_names.values():
                causes[as_spreadsheet_number(cell)] = (
                    f"; {entry.place} has '{cell}', so format the names as text"
                )
                if isinstance(cell, Date):
                    causes[""] = f"; {entry.place} has the date {cell}, so format the names as text"
                if "\ufffd" in cell:
                    causes[""] = "; the table's accents cannot be read, so save it as CSV UTF-8"
        return causes


class _Index:
    """The rows that have each name, under each heading."""

    def __init__(self, names_in_rows: Iterable[dict[str, str]]) -> None:
        self._rows: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for row, names in enumerate(names_in_rows):
            for heading, cell in names.items():
                self._rows[heading][_key(cell)].add(row)
                if isinstance(cell, Number):
                    self._rows[heading][_number_key(cell)].add(row)

    def rows_under(self, keys: Sequence[str]) -> dict[str, set[int]]:
        """Under each heading, the rows of the first key that it has."""
        return {
            heading: rows
            for heading, by_key in self._rows.items()
            if (rows := next((by_key[key] for key in keys if key in by_key), None))
        }


def _aliases(name: str, files: Sequence[Path]) -> list[str]:
    """What a table may call a sample. A name that spells out more of the path comes first."""
    paths = [path.absolute() for path in files]
    folder = [paths[0].parent] if len(paths) > 1 else []  # frames may be listed by their folder
    places = [*paths, *(path.with_suffix("") for path in paths), *folder]
    depth = max((len(place.parts) for place in places), default=0)
    endings = [Path(*place.parts[-count:]) for count in range(depth, 0, -1) for place in places]
    return [_key(str(alias)) for alias in (*endings[: -len(places)], name, *endings[-len(places) :])]


def _key(name: str) -> str:
    return comparable(name).replace("\\", "/").removeprefix("./")


def _number_key(name: str) -> str:
    """A workbook's number 1 fits the samples 1 and 001; its text "1" fits only the first."""
    return f"={as_spreadsheet_number(name)}"
