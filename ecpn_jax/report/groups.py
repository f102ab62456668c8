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
from ecpn_jax.grains.composition import Part
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.flags import EXPLANATIONS, OF_SAMPLING, summary_flags
from ecpn_jax.grains.packing import PackingSums, packing_of, stored_sums
from ecpn_jax.grains.porosity import POROSITY_COLUMNS, pool_porosity
from ecpn_jax.grains.summary import with_fabric
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.paths import comparable, natural_order
from ecpn_jax.layout import POOLED
from ecpn_jax.results.compositions import composition_checksums, parts_of, read_composition
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.samples.sites import site_names, site_of

_Cache = dict[str, list[dict[str, Any]]]
"""A summary, its plots and its composition, by a digest of what was pooled."""


class Member(NamedTuple):
    """What is held of each sample. `group` is a name that was given, or its folder; an array has neither."""

    folder: Path
    group: str | Path | None
    flags: list[str]
    has_scale: bool
    conventions: Conventions
    digest: str
    porosity: dict[str, Any]
    packing: PackingSums | None
    composition_checksums: list[str]


class Group(NamedTuple):
    """`samples` were pooled, and those `left_out` could not be. The summary has the flags too.

    `parts` are the composition of the samples with classes or dye, which are `samples_in_parts` in number.
    """

    name: str
    samples: list[str]
    left_out: list[str]
    summary: dict[str, Any]
    plots: dict[str, Any]
    parts: list[Part]
    samples_in_parts: int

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
    return Member(
        record.folder,
        group,
        flags,
        bool(record.pixel_size_mm),
        conventions,
        digest,
        porosity,
        stored_sums(record.summary, record.plots),
        composition_checksums(record),
    )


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
        samples = [(each.folder.name, each.digest, each.composition_checksums) for each in pooled]
        return _digest([__version__, vars(conventions), samples])

    if not (found := before.get(key())):
        pooled, found = _pooled(pooled, conventions)
    if not found:
        return None
    summary, plots, composition = after[key()] = found
    sums = [member.packing for member in pooled if member.packing]
    packing = packing_of(sums if len(sums) == len(pooled) else [])
    summary = with_fabric(summary, pool_porosity([member.porosity for member in pooled]), packing)
    samples = [member.folder.name for member in pooled]
    left_out = sorted({member.folder.name for member in members}.difference(samples))
    raised = {flag for member in pooled for flag in member.flags}
    if len(pooled) > 1:
        raised -= {*OF_SAMPLING, "low confidence"}
        raised |= {*summary_flags(summary), "no scale" * (not has_scale)}
    raised.add("samples left out" * bool(left_out))
    raised.add("partly dyed" * (0 < summary["samples_with_porosity"] < len(pooled)))
    flags = [flag for flag in EXPLANATIONS if flag in raised]
    return Group(
        name,
        samples,
        left_out,
        summary | {"flags": flags},
        plots,
        composition["parts"],
        composition["samples"],
    )


def _pooled(members: Sequence[Member], conventions: Conventions) -> tuple[list[Member], list[dict[str, Any]]]:
    """The members that can be read, and their summary, plots and composition."""
    if len(members) == 1:
        if not (record := read_record(members[0].folder)):
            return [], []
        parts = parts_of(record)
        return list(members), [record.summary, record.plots, {"parts": parts, "samples": int(bool(parts))}]
    from ecpn_jax.report.pools import field_of, pool_fields, pool_parts  # which imports SciPy

    fields, compositions = {}, {}
    for member in members:
        with contextlib.suppress(EcpnError), sample_lock(member.folder):
            record = read_record(member.folder)
            if record and bool(record.pixel_size_mm) == member.has_scale:
                compositions[member.folder.name] = composition = read_composition(record)
                fields[member.folder.name] = field_of(record, composition)
    if not fields:
        return [], []
    found = [*pool_fields(fields, conventions), pool_parts(fields, compositions, conventions)]
    return [member for member in members if member.folder.name in fields], found


def _read_cache(out: Path) -> _Cache:
    try:
        return dict(json.loads((out / POOLED).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(entries: object) -> str:
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()
