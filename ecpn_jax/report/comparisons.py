"""The field counts that an output folder is compared with, and the sample or group that each is for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax.comparing.comparison import Comparison, compare
from ecpn_jax.comparing.references import Reference
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.io.workbooks import as_spreadsheet_number
from ecpn_jax.layout import REFERENCES
from ecpn_jax.report.groups import Group
from ecpn_jax.results.records import Record

FORMAT_VERSION = 1


class Counts(NamedTuple):
    """All that one file holds."""

    file_name: str
    references: list[Reference]


class Compared(NamedTuple):
    """`name` is the sample's or the group's."""

    name: str
    is_group: bool
    axis: str
    comparison: Comparison

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Of comparison.csv."""
        whose = {"group": self.name * self.is_group, "sample": self.name * (not self.is_group)}
        return [whose | row for row in self.comparison.rows()]


class Comparisons(NamedTuple):
    """Those that were made, and why each other could not be."""

    file_name: str = ""
    made: Sequence[Compared] = ()
    problems: Sequence[str] = ()


class _Target(NamedTuple):
    name: str
    is_group: bool
    summary: Mapping[str, Any]
    curves: Mapping[str, Sequence[float]]


def read_counts(path: Path | None) -> Counts | None:
    if path is None:
        return None
    from ecpn_jax.comparing.reading import read_references

    return Counts(path.name, read_references(path))


def store_counts(out: Path, counts: Counts) -> None:
    """Every later report has them too."""
    entries = {"file": counts.file_name, "references": [each.as_json() for each in counts.references]}
    write_whole(out / REFERENCES, encode_versioned(FORMAT_VERSION, entries))


def compare_with_stored(out: Path, groups: Sequence[Group], records: Iterable[Record]) -> Comparisons:
    if not (out / REFERENCES).exists():
        return Comparisons()
    try:
        _, entries = read_versioned(out / REFERENCES, FORMAT_VERSION)
        counts = Counts(entries["file"], list(map(Reference.from_json, entries["references"])))
    except (EcpnError, LookupError, TypeError, AttributeError):
        return Comparisons(REFERENCES, problems=["it cannot be read; give --compare again"])
    return compare_with(counts, groups, records)


def compare_with(counts: Counts, groups: Sequence[Group], records: Iterable[Record]) -> Comparisons:
    file_name, references = counts
    of_groups = [_Target(each.name, True, each.summary, each.plots.get("curves", {})) for each in groups]
    targets, made, problems = _Targets(of_groups, records), [], []
    for reference in references:
        fitting = targets.called(reference.name)
        if problem := _problem(reference.name, fitting):
            problems.append(problem)
        else:
            name, is_group, summary, curves = fitting[0]
            comparison = compare(reference, curves, summary["cutoff_mm"])
            made.append(Compared(name, is_group, summary["axis"], comparison))
    return Comparisons(file_name, made, problems)


class _Targets:
    """A name is a group's first, then a sample's or its file's, and last a number that lost its zeros."""

    def __init__(self, groups: list[_Target], records: Iterable[Record]) -> None:
        by_sample, by_number = defaultdict[str, list[_Target]](list), defaultdict[str, list[_Target]](list)
        samples = []
        for record in records:
            samples.append(_Target(record.name, False, record.summary, record.plots.get("curves", {})))
            names = {record.name, record.own_name, *(path.name for path in record.sources)}
            for name in set(map(comparable, names)):
                by_sample[name].append(samples[-1])
        for target in (*groups, *samples):
            by_number[as_spreadsheet_number(target.name)].append(target)
        self._searches = ({comparable(group.name): [group] for group in groups}, by_sample, by_number)
        self._unnamed = groups if groups and samples[1:] else samples

    def called(self, name: str | None) -> list[_Target]:
        if name is None:
            return self._unnamed
        return next(filter(None, (search.get(comparable(name)) for search in self._searches)), [])


def _problem(name: str | None, fitting: Sequence[_Target]) -> str:
    if name is None and len(fitting) != 1:
        return "it does not say which sample or group it is for; add a column headed group or sample"
    if len(fitting) != 1:
        return (
            f"'{name}' fits {len(fitting)} samples" if fitting else f"no sample or group is called '{name}'"
        )
    return (
        "" if fitting[0].summary["unit"] == "mm" else f"'{fitting[0].name}' has no scale; give --pixel-size"
    )
