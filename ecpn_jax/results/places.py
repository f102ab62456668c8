"""Which folder each sample gets in an output folder that earlier runs may have used."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable, require_local
from ecpn_jax.results.claims import MOVING, Claim, is_named_by_user, pieces_of
from ecpn_jax.results.matching import match_results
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
        namesake = None if index in own else namesakes.get(comparable(claim.name))
        if namesake and namesake.name not in spoken_for and _joins(claim, namesake):
            names[index], own[index] = namesake.name, namesake
            spoken_for.add(namesake.name)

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
    """A damaged one is reported when its sample's turn comes. Another shard may be moving a folder."""
    for folder in result_folders(out):
        with contextlib.suppress(EcpnError, FileNotFoundError):
            if folder != out and not folder.is_symlink() and (record := read_record(folder)):
                yield record


def _keeps_name(claim: Claim, record: Record) -> bool:
    """A folder takes another name only when its sample has done so."""
    if record.name.endswith(MOVING):
        return False
    return (
        is_named_by_user(record)
        or claim.name in (record.name, record.sample_name)
        or [piece.path for piece in claim.pieces] in ([], [piece.path for piece in pieces_of(record)])
    )


def _by_name(records: Sequence[Record]) -> dict[str, Record]:
    """By the folder's name, or else by its sample's."""
    by_sample = {comparable(record.sample_name): record for record in records if record.sample_name}
    return by_sample | {comparable(record.name): record for record in records}


def _joins(claim: Claim, namesake: Record) -> bool:
    """An image also joins another tool's labels of it."""
    return claim.joins_namesake or not namesake.sources.keys().isdisjoint(claim.files)


def _choices(claim: Claim, wanted: set[str]) -> Iterator[str]:
    """Its own name, and then others that are no sample's own."""
    numbered = (f"{claim.name}_{number}" for number in itertools.count(2))
    for name in itertools.chain([claim.name], claim.longer_names, numbered):
        safe = folder_name_for(name)
        if safe == claim.name or comparable(safe) not in wanted:
            yield safe
