"""Which samples are a group, and each group's statistics. A cache spares reading their grains again."""

import contextlib
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax import __version__
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.flags import EXPLANATIONS, OF_SAMPLING, summary_flags
from ecpn_jax.grains.porosity import POROSITY_COLUMNS, pool_porosity, with_porosity
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.paths import comparable, natural_order
from ecpn_jax.layout import POOLED
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.samples.sites import site_names, site_of

_Cache = dict[str, list[dict[str, Any]]]
"""A summary and its plots, by a digest of what was pooled."""


class Member(NamedTuple):
    """What is held of each sample. `group` is a name that was given, or its folder; an array has neither."""

    folder: Path
    group: str | Path | None
    flags: list[str]
    has_scale: bool
    conventions: Conventions
    digest: str
    porosity: dict[str, Any]


class Group(NamedTuple):
    """`samples` were pooled, and those `left_out` could not be. The summary has the flags too."""

    name: str
    samples: list[str]
    left_out: list[str]
    summary: dict[str, Any]
    plots: dict[str, Any]

    @property
    def row(self) -> dict[str, Any]:
        """Of groups.csv."""
        flags = "; ".join(self.summary["flags"])
        first = {
            "group": self.name,
            "samples": len(self.samples),
            "grains": 0,
            "grains_counted": 0,
            "flags": "",
        }
        return first | self.summary | {"flags": flags}


def member_of(record: Record, flags: list[str]) -> Member:
    group, conventions = record.group or site_of(record, record.own_name), Conventions(**record.conventions)
    digest = _digest(
        [record.summary, record.pixel_size_mm, record.checksums, sorted(map(str, record.sources))]
    )
    wanted = ("unit", f"sample_area_{record.summary['unit']}2", *POROSITY_COLUMNS)
    porosity = {name: record.summary.get(name) for name in wanted}
    return Member(record.folder, group, flags, bool(record.pixel_size_mm), conventions, digest, porosity)


def pool_groups(out: Path, members: Sequence[Member]) -> list[Group]:
    """In order of name. Names that differ only in case are one."""
    names = site_names(member.group for member in members if isinstance(member.group, Path))
    spellings, by_name = dict[str, str](), defaultdict[str, list[Member]](list)
    for member in members:
        if name := names[member.group] if isinstance(member.group, Path) else member.group:
            by_name[spellings.setdefault(comparable(name), name)].append(member)
    before, after = _read_cache(out), _Cache()
    ordered = sorted(by_name, key=lambda name: natural_order(Path(name)))
    groups = [_group(name, by_name[name], before, after) for name in ordered]
    if after != before:
        write_whole(out / POOLED, json.dumps(after))
    return [group for group in groups if group]


def _group(name: str, members: Sequence[Member], before: _Cache, after: _Cache) -> Group | None:
    """Under the conventions that most of its samples have. A copy of a sample's folder counts once."""
    has_scale = any(member.has_scale for member in members)
    plainest_last = sorted(members, key=lambda member: -len(member.folder.name))
    fit = {member.digest: member.folder for member in plainest_last if member.has_scale == has_scale}
    pooled = [member for member in members if fit.get(member.digest) == member.folder]
    conventions = Counter(member.conventions for member in pooled).most_common(1)[0][0]

    def key() -> str:
        return _digest([__version__, vars(conventions), [(each.folder.name, each.digest) for each in pooled]])

    if not (found := before.get(key())):
        pooled, found = _pooled(pooled, conventions)
    if not found:
        return None
    summary, plots = after[key()] = found
    summary = with_porosity(summary, pool_porosity([member.porosity for member in pooled]))
    samples = [member.folder.name for member in pooled]
    left_out = sorted({member.folder.name for member in members}.difference(samples))
    raised = {flag for member in pooled for flag in member.flags}
    if len(pooled) > 1:
        raised -= {*OF_SAMPLING, "low confidence"}
        raised |= {*summary_flags(summary), "no scale" * (not has_scale)}
    raised.add("samples left out" * bool(left_out))
    flags = [flag for flag in EXPLANATIONS if flag in raised]
    return Group(name, samples, left_out, summary | {"flags": flags}, plots)


def _pooled(members: Sequence[Member], conventions: Conventions) -> tuple[list[Member], list[dict[str, Any]]]:
    """The members that can be read, and their summary and plots."""
    if len(members) == 1:
        record = read_record(members[0].folder)
        return (list(members), [record.summary, record.plots]) if record else ([], [])
    from ecpn_jax.report.pools import field_of, pool_fields  # which imports SciPy

    fields = {}
    for member in members:
        with contextlib.suppress(EcpnError), sample_lock(member.folder):
            record = read_record(member.folder)
            if record and bool(record.pixel_size_mm) == member.has_scale:
                fields[member.folder.name] = field_of(record)
    if not fields:
        return [], []
    return [member for member in members if member.folder.name in fields], pool_fields(fields, conventions)


def _read_cache(out: Path) -> _Cache:
    try:
        return dict(json.loads((out / POOLED).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(entries: object) -> str:
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()
