"""Which earlier results are whose. A sample is known by its frames' content, and then by their paths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ecpn_jax.results.claims import Claim, Piece, first_piece, is_named_by_user, pieces_of
from ecpn_jax.results.contents import Contents, Held, has_lost_its_file
from ecpn_jax.results.corrections import holds_work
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


class _Strength(NamedTuple):
    """Why a claim should have a record, the weightiest reason first."""

    shares_content: bool
    saves_work: bool
    leaves_no_home: bool
    has_first_piece: bool
    pieces_shared: int
    has_same_name: bool
    has_same_path: bool


def match_results(claims: Sequence[Claim], records: Sequence[Record]) -> Matches:
    """One to one. Where there is a choice, a person's work goes with the frame that it was done on."""
    records = _without_variants(records)
    ties = _ties(claims, records)
    rivals = defaultdict[int, set[int]](set)
    for claim, record in ties:
        rivals[claim].add(record)
    contested = {record for choice in rivals.values() if len(choice) > 1 for record in choice}
    with_work = {record for record in contested if holds_work(records[record])}
    housed = {claim for (claim, _), tie in ties.items() if tie.in_place}

    def strength(pair: tuple[int, int]) -> _Strength:
        tie, claim, record = ties[pair], claims[pair[0]], records[pair[1]]
        return _Strength(
            shares_content=bool(tie.shared),
            saves_work=pair[1] in with_work,
            leaves_no_home=tie.in_place or pair[0] not in housed,
            has_first_piece=first_piece(record) in tie.shared,
            pieces_shared=len(tie.shared),
            has_same_name=claim.name in (record.name, record.sample_name),
            has_same_path=tie.in_place,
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


def match_retired(claims: Mapping[int, Claim], retired: Sequence[Record]) -> dict[int, Record]:
    """The work that was done on the very frames which now set these claims' grids, by the claims' keys."""
    keys, firsts = list(claims), [replace(claim, pieces=claim.pieces[:1]) for claim in claims.values()]
    own: dict[int, Record] = {}
    claimed = set()
    for (claim, index), tie in _ties(firsts, retired).items():
        record, is_free = retired[index], keys[claim] not in own and index not in claimed
        if is_free and first_piece(record) in tie.shared and holds_work(record):
            own[keys[claim]] = record
            claimed.add(index)
    return own


def _without_variants(records: Sequence[Record]) -> list[Record]:
    """A user may keep several folders of the very same files. One answers for them, and the rest stay."""
    alike = defaultdict[tuple[tuple[Piece, str], ...], list[Record]](list)
    for record in records:
        if pieces := pieces_of(record):
            alike[tuple(pieces.items())].append(record)
    return [min(group, key=is_named_by_user) for group in alike.values()]


def _ties(claims: Sequence[Claim], records: Sequence[Record]) -> Mapping[tuple[int, int], _Tie]:
    contents, ties = Contents(claims, records), defaultdict[tuple[int, int], _Tie](_Tie)
    known = set[Piece]()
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
                    known.add(piece)
                else:
                    tie.is_rewritten = True
            for held in contents.moved_to(piece.path):
                if held.piece.is_same_part(piece):
                    tie = ties[index, held.record]
                    tie.shared.add(held.piece)
                    tie.is_copy |= contents.is_in_place(held)
                    known.add(piece)
    found = {record for (_, record), tie in ties.items() if first_piece(records[record]) in tie.shared}
    unknown = [(i, piece) for i, claim in enumerate(claims) for piece in claim.pieces if piece not in known]
    others = {index: record for index, record in enumerate(records) if index not in found}
    for index, record in _with_same_pixels(unknown, others):
        ties[index, record].shared.add(first_piece(records[record]))
    return ties


def _with_same_pixels(
    pieces: Sequence[tuple[int, Piece]], records: Mapping[int, Record]
) -> Iterator[tuple[int, int]]:
    """Pairs of a claim and a record, as when a photo was tagged or a page was taken out of a file.

    Decoding is slow, so it is done only for a person's work whose file has gone or changed.
    """
    frames = [(claim, path, part) for claim, (path, part) in pieces if part]
    if not frames:
        return
    from ecpn_jax.samples.reading import pixels_checksum  # labels alone are measured sooner without it

    sought, shapes = defaultdict[str | None, list[int]](list), set()
    for index, record in records.items():
        if has_lost_its_file(record) and (is_named_by_user(record) or holds_work(record)):
            sought[record.pixels_checksum].append(index)
            shapes.add(record.frames[0].part.shape)
    for claim, path, part in frames:
        if part.shape in shapes:
            yield from ((claim, record) for record in sought.get(pixels_checksum(path, part), ()))


def _at_the_same_place(piece: Piece, contents: Contents) -> Iterator[Held]:
    return (held for held in contents.recorded_at(piece.path) if held.piece.is_same_part(piece))
