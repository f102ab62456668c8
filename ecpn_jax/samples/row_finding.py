"""Which rows of a table are a sample's: those that name it, and those that name a folder that holds it."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ecpn_jax.io.paths import absolute_path, comparable
from ecpn_jax.io.workbooks import Date, Number, as_spreadsheet_number
from ecpn_jax.samples.scale_table import Entry, is_file_name

Found = list[tuple[str, Entry]]
"""Rows, each with the heading under which it names the sample or its folder."""

_FOLDER = "folder"
_MOST_KEPT = 1 << 14  # each sample is looked up several times in a batch


class RowFinder:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._listed_folders = {_key(entry.folder) for entry in self.entries}

    def own_rows(self, name: str, files: Sequence[Path], also: Sequence[Path] = ()) -> Found:
        """`also` are paths that it may be called by, but that do not say where it lies."""
        rows_under = self._rows_under(_aliases(name, tuple(path.absolute() for path in (*files, *also))))
        found = [(heading, row) for heading, rows in rows_under.items() for row in sorted(rows)]
        folders = {key for folder in _folders(files) for key in _folder_keys(folder)} - {""}
        if folders & self._listed_folders:  # so that column is about these very folders
            found = [each for each in found if _key(self.entries[each[1]].folder) in folders | {""}]
        preferences = (  # in order; each narrows the choice, unless no row meets it
            lambda _, row: all(row in rows for rows in rows_under.values()),  # all columns agree
            lambda heading, row: is_file_name(self.entries[row].all_names[heading]),
            lambda _, row: _key(self.entries[row].folder) in folders,
            lambda _, row: not self.entries[row].is_blank,
        )
        for is_preferred in preferences:
            if preferred := [each for each in found if is_preferred(*each)]:
                found = preferred
        return [(heading, self.entries[row]) for heading, row in found]

    def folder_rows(self, files: Sequence[Path]) -> Found:
        """Of the nearest folder that has any."""
        return next(filter(None, self.rows_of_each_folder(files)), [])

    def rows_of_each_folder(self, files: Sequence[Path]) -> Iterator[Found]:
        for folder in _folders(files):
            keys = [*_folder_keys(folder), _number_key(folder.name)]
            rows = self._by_folder.rows_under(keys).get(_FOLDER, ())
            yield [(_FOLDER, self.entries[row]) for row in sorted(rows)]

    def why_absent(self, name: str) -> str:
        return self._near_misses.get(as_spreadsheet_number(name)) or self._near_misses.get("", "")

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

    @functools.cached_property
    def _by_folder(self) -> "_Index":
        return _Index({_FOLDER: cell} if (cell := _folder_named_by(entry)) else {} for entry in self.entries)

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


def names_in(entry: Entry) -> str:
    """They are the same in all rows that fit the same samples."""
    return ", ".join(map(_key, filter(None, [entry.folder, *entry.all_names.values()])))


def _folder_named_by(entry: Entry) -> str:
    """A row that has a site's name beside a photo's is for that photo alone. A bare number is a sample's."""
    cells = list(filter(None, [entry.folder, *entry.all_names.values()]))
    is_one_name = len(set(map(_key, cells))) == 1 and (entry.folder or not cells[0].isdecimal())
    return cells[0] if is_one_name and not entry.is_blank else ""


def _folders(files: Sequence[Path]) -> list[Path]:
    """The nearest first."""
    levels = itertools.zip_longest(*(absolute_path(path).parents for path in files))
    return list(dict.fromkeys(folder for level in levels for folder in level if folder))


@functools.lru_cache(maxsize=_MOST_KEPT)
def _folder_keys(folder: Path) -> tuple[str, ...]:
    """Of each ending of its path, the longest first."""
    return tuple(_key(str(Path(*folder.parts[start:]))) for start in range(len(folder.parts)))


@functools.lru_cache(maxsize=_MOST_KEPT)
def _aliases(name: str, paths: tuple[Path, ...]) -> tuple[str, ...]:
    """What a table may call a sample, from absolute paths. One that spells out more of a path comes first."""
    has_own_folder = len(paths) > 1 and name.endswith(paths[0].parent.name)
    folder = [paths[0].parent] if has_own_folder else []
    places = [*paths, *(path.with_suffix("") for path in paths), *folder]
    depth = max((len(place.parts) for place in places), default=0)
    endings = [Path(*place.parts[-count:]) for count in range(depth, 0, -1) for place in places]
    return tuple(_key(str(alias)) for alias in (*endings[: -len(places)], name, *endings[-len(places) :]))


def _key(name: str) -> str:
    return comparable(name).replace("\\", "/").removeprefix("./").removesuffix("/")


def _number_key(name: str) -> str:
    """A workbook's number 1 fits the samples 1 and 001; its text "1" fits only the first."""
    return f"={as_spreadsheet_number(name)}"
