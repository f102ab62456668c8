"""Which earlier results are whose. A sample is known by its frames' content, and then by their paths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ecpn_jax.results.claims import Claim, Piece, is_named_by_user, pieces_of
from ecpn_jax.results.contents import Contents, Held
from ecpn_jax.results.corrections import State, state_of
from ecpn_jax.results.own_masks import own_mask_file
from ecpn_jax.results.records import Record


class Matches(NamedTuple):
    """Each claim's results by its index, and those whose frames now belong to samples that have others."""

    own: dict[int, Record]
    superseded: list[Record]


@dataclass
class _Tie:
    """What a claim and a record have in common.

    Attributes:
      shared: the record's pieces whose content the claim has. With none, they only share a file's path.
      in_place: one of those is at the same path in both.
      is_copy: one of those is at another path, and still at the record's as well.
      is_rewritten: the claim has a piece at the same place, with other content.
    """

    shared: set[Piece] = field(default_factory=set)
    in_place: bool = False
    is_copy: bool = False
    is_rewritten: bool = False


def match_results(claims: Sequence[Claim], records: Sequence[Record]) -> Matches:
    """One to one. Where there is a choice, a person's work goes with the frame that it was done on."""
    records = _without_variants(records)
    ties = _ties(claims, records)
    rivals = defaultdict[int, set[int]](set)
    for claim, record in ties:
        rivals[claim].add(record)
    contested = {record for choice in rivals.values() if len(choice) > 1 for record in choice}
    with_work = {record for record in contested if _holds_work(records[record])}
    housed = {claim for (claim, _), tie in ties.items() if tie.in_place}

    def strength(pair: tuple[int, int]) -> tuple[int, ...]:
        tie, claim, record = ties[pair], claims[pair[0]], records[pair[1]]
        return (
            bool(tie.shared),
            pair[1] in with_work,
            tie.in_place or pair[0] not in housed,
            next(iter(pieces_of(record))) in tie.shared,
            len(tie.shared),
            claim.name in (record.name, record.sample_name),
            tie.in_place,
        )

    own: dict[int, Record] = {}
    claimed, replaced = set(), set()
    for claim, record in sorted(ties, key=strength, reverse=True):
        tie = ties[claim, record]
        is_whole = not tie.is_copy and len(tie.shared) == len(pieces_of(records[record]))
        if tie.shared and claim in housed and not (tie.in_place or is_whole):
            continue  # such as a black frame that two samples happen to have
        if claim not in own and record not in claimed and (tie.shared or tie.is_rewritten):
            own[claim] = records[record]
            claimed.add(record)
        elif claims[claim].pieces and not tie.is_copy:
            replaced.add(record)
    return Matches(own, [records[record] for record in sorted(replaced - claimed)])


def _holds_work(record: Record) -> bool:
    return state_of(record) is not State.UNTOUCHED or own_mask_file(record) is not None


def _without_variants(records: Sequence[Record]) -> list[Record]:
    """A user may keep several folders of the very same files. One answers for them, and the rest stay."""
    alike = defaultdict[tuple[tuple[Piece, str], ...], list[Record]](list)
    for record in records:
        if pieces := pieces_of(record):
            alike[tuple(pieces.items())].append(record)
    return [min(group, key=is_named_by_user) for group in alike.values()]


def _ties(claims: Sequence[Claim], records: Sequence[Record]) -> Mapping[tuple[int, int], _Tie]:
    contents, ties = Contents(claims, records), defaultdict[tuple[int, int], _Tie](_Tie)
    for index, claim in enumerate(claims):
        for path in claim.files:
            for held in contents.recorded_at(path):
                if held.piece.is_labels == claim.is_labels:
                    tie = ties[index, held.record]
                    tie.is_rewritten |= not claim.pieces  # a sample that cannot be read keeps its folder
        for piece in claim.pieces:
            for held in _at_the_same_place(piece, contents):
                tie = ties[index, held.record]
                if contents.is_in_place(held):
                    tie.shared.add(held.piece)
                    tie.in_place = True
                else:
                    tie.is_rewritten = True
            for held in contents.moved_to(piece.path):
                if held.piece.is_same_part(piece):
                    tie = ties[index, held.record]
                    tie.shared.add(held.piece)
                    tie.is_copy |= contents.is_in_place(held)
    return ties


def _at_the_same_place(piece: Piece, contents: Contents) -> Iterator[Held]:
    return (held for held in contents.recorded_at(piece.path) if held.piece.is_same_part(piece))
