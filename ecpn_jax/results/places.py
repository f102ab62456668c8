"""Which folder each sample gets in an output folder that earlier runs may have used."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable, require_local
from ecpn_jax.layout import RETIRED
from ecpn_jax.results.claims import MOVING, Claim, is_named_by_user, pieces_of
from ecpn_jax.results.matching import match_results, match_retired
from ecpn_jax.results.output import folder_name_for
from ecpn_jax.results.records import Record, read_record, result_folders


class Place(NamedTuple):
    """The name of a sample's folder, and its results so far. Those may lie under another name."""

    claim: Claim
    name: str
    record: Record | None


class Places(NamedTuple):
    """One for each claim, and the results that they supersede."""

    of_claims: list[Place]
    superseded: list[Record]


def find_places(claims: Sequence[Claim], out: Path) -> Places:
    """A sample keeps its results, and never takes the folder of other images. This writes nothing."""
    require_local(out)
    records = list(records_in(out))
    own, superseded = match_results(claims, records)
    names = {index: record.name for index, record in own.items() if _keeps_name(claims[index], record)}
    spoken_for = {record.name for record in (*own.values(), *superseded)}
    others = [record for record in records if record.name not in spoken_for]
    namesakes = _by_name(others)
    taken = {comparable(name) for name in (*names.values(), *(record.name for record in others))}
    for index, claim in enumerate(claims):
        candidates = [] if index in own else namesakes.get(comparable(claim.name), [])
        if namesake := next((r for r in candidates if r.name not in spoken_for and _joins(claim, r)), None):
            names[index], own[index] = namesake.name, namesake
            spoken_for.add(namesake.name)
    if homeless := {index: claim for index, claim in enumerate(claims) if index not in own}:
        own |= match_retired(homeless, list(_readable(sorted((out / RETIRED).glob("*/")))))

    vacated = set(map(comparable, spoken_for))
    wanted = {comparable(claim.name) for claim in claims}
    for index, claim in enumerate(claims):
        if index not in names:
            names[index] = next(
                name
                for name in _choices(claim, wanted)
                if comparable(name) not in taken
                and (index not in own or comparable(name) in vacated or not (out / name).exists())
            )
            taken.add(comparable(names[index]))
    return Places([Place(claim, names[i], own.get(i)) for i, claim in enumerate(claims)], superseded)


def records_in(out: Path) -> Iterator[Record]:
    return _readable(folder for folder in result_folders(out) if folder != out)


def _readable(folders: Iterable[Path]) -> Iterator[Record]:
    """A damaged one is reported when its sample's turn comes. Another shard may be moving a folder."""
    for folder in folders:
        with contextlib.suppress(EcpnError, FileNotFoundError):
            if not folder.is_symlink() and (record := read_record(folder)):
                yield record


def _keeps_name(claim: Claim, record: Record) -> bool:
    """A folder takes another name only when its sample has done so."""
    if record.name.endswith(MOVING):
        return False
    if is_named_by_user(record) or claim.name in (record.name, record.sample_name) or not claim.pieces:
        return True
    before = pieces_of(record)
    return len(before) == len(claim.pieces) and all(
        old.path == new.path and old.is_same_part(new) for old, new in zip(before, claim.pieces, strict=True)
    )


def _by_name(records: Sequence[Record]) -> dict[str, list[Record]]:
    """By the folder's name, and then by its sample's."""
    named = defaultdict[str, list[Record]](list)
    for record in records:
        named[comparable(record.name)].append(record)
    for record in records:
        if comparable(record.own_name) != comparable(record.name):
            named[comparable(record.own_name)].append(record)
    return named


def _joins(claim: Claim, namesake: Record) -> bool:
    """An image also joins another tool's labels of it."""
    return not namesake.sources.keys().isdisjoint(claim.files) or claim.joins(namesake)


def _choices(claim: Claim, wanted: set[str]) -> Iterator[str]:
    """Its own name, and then others that are no sample's own."""
    numbered = (f"{claim.name}_{number}" for number in itertools.count(2))
    for name in itertools.chain([claim.name], claim.longer_names, numbered):
        safe = folder_name_for(name)
        if safe == claim.name or comparable(safe) not in wanted:
            yield safe
