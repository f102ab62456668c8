"""A sample's scale and group: as typed, or from its row of a table."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import sheets
from ecpn_jax.io.paths import comparable
from ecpn_jax.samples.row_finding import Found, RowFinder, names_in
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.scale_table import Entry, read_entries
from ecpn_jax.samples.scale_text import parse_scale
from ecpn_jax.scale import TYPED, Clue, Scale

_MOST_ROWS_NAMED = 5


@dataclass(frozen=True)
class PixelSizes:
    """What `--pixel-size` says: nothing, one thing for all samples, or a table.

    Attributes:
      row_uses: how many of a batch's samples each row of scales names.
    """

    for_all: Scale | Clue | None = None
    table: Path | None = None
    entries: Sequence[Entry] = ()
    row_uses: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: str | Path | None) -> "PixelSizes":
        if given is None:
            return cls()
        path = Path(str(given))
        if path.suffix.lower() == ".numbers":
            raise EcpnError(f"{path}: cannot be read; export it from Numbers as Excel or CSV")
        if path.suffix.lower() in sheets.SUFFIXES | {".txt"} or path.is_file():
            return cls(table=path, entries=read_entries(path))
        typed = parse_scale(str(given))
        return cls(typed if isinstance(typed, Clue) else Scale(typed, TYPED))

    def among(self, samples: Iterable[Sample]) -> "PixelSizes":
        """For a batch, in which no row may name two samples, nor one sample and the folder of another."""
        rows = (self._scales.own_rows(sample.name, sample.files) for sample in samples if self.table)
        return replace(self, row_uses=Counter(names_in(found[0][1]) for found in rows if found))

    def scale_of(
        self, name: str, files: Sequence[Path] = (), also: Sequence[Path] = ()
    ) -> Scale | Clue | None:
        """What is given for a sample, found by its name, its files' or its folders'. None if nothing is."""
        if not self._scales.entries and (self.table is None or self.has_groups):
            return self.for_all
        own = self._scales.own_rows(name, files, also)
        if own and (uses := self.row_uses.get(row := names_in(own[0][1]), 0)) > 1:
            raise EcpnError(f"{self.table}: '{row}' fits {uses} samples; give '{name}' a row")
        found = own
        if all(entry.is_blank for _, entry in own):
            of_folder = self._scales.folder_rows(files)
            found = [each for each in of_folder if names_in(each[1]) not in self.row_uses] or own
        if not found:
            raise EcpnError(f"{self.table}: no pixel size for sample '{name}'{self._scales.why_absent(name)}")
        for _, entry in found:
            if entry.problem:
                raise EcpnError(f"{self.table}, {entry.place}: {entry.problem}")
        self._require_alike(found, [entry.scale for _, entry in found], "pixel size", name)
        return found[0][1].scale

    @functools.cached_property
    def has_groups(self) -> bool:
        return any(entry.group is not None for entry in self.entries)

    def group_of(self, name: str, files: Sequence[Path] = (), also: Sequence[Path] = ()) -> str | None:
        """None where the table names none."""
        if not self.has_groups:
            return None
        found = self._groups.own_rows(name, files, also) or self._groups.folder_rows(files)
        self._require_alike(found, [comparable(entry.group or "") for _, entry in found], "group", name)
        return str(found[0][1].group) if found else None

    def unused_rows(self, samples: Iterable[tuple[str, Sequence[Path], Sequence[Path]]]) -> str:
        """Words on the rows that are for none of the samples, where a mistyped name would fail nothing."""
        if self.table is None:
            return ""
        finder, used, has_fallback = RowFinder(self.entries), {""}, self.has_groups
        for name, files, also in samples:
            of_folders = [each for folder in finder.rows_of_each_folder(files) for each in folder]
            used |= {names_in(entry) for _, entry in finder.own_rows(name, files, also) + of_folders}
            has_fallback |= bool(of_folders)
        unused = [entry for entry in self.entries if has_fallback and names_in(entry) not in used]
        shown = ", ".join(f"'{names_in(entry)}' ({entry.place})" for entry in unused[:_MOST_ROWS_NAMED])
        more = f" and {len(unused) - _MOST_ROWS_NAMED} more" * (len(unused) > _MOST_ROWS_NAMED)
        return shown and f"no sample or folder of this run is called {shown}{more}"

    def _require_alike(self, found: Found, values: Sequence[object], what: str, name: str) -> None:
        for (heading, entry), value in zip(found, values, strict=True):
            if value != values[0]:
                first_heading, first = found[0]
                if heading == first_heading:
                    problem = f"a second, different {what} for '{name}', after {first.place}"
                else:
                    problem = f"'{heading}' names '{name}', but so does '{first_heading}' in {first.place}"
                    problem += "; rename the column that is not meant"
                raise EcpnError(f"{self.table}, {entry.place}: {problem}")

    @functools.cached_property
    def _scales(self) -> RowFinder:
        return RowFinder(entry for entry in self.entries if entry.scale or entry.problem)

    @functools.cached_property
    def _groups(self) -> RowFinder:
        return RowFinder(entry._replace(is_blank=False) for entry in self.entries if entry.group)
