"""Where the files of earlier results are now, found with as little hashing as can be."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.io.files import Stamp, remembered_checksum, stamp_of
from ecpn_jax.results.claims import Claim, Piece, first_piece, pieces_of
from ecpn_jax.results.records import Record


class Held(NamedTuple):
    """A piece of the record with this index, and its file as it was."""

    record: int
    piece: Piece
    checksum: str
    stamp: Stamp | None


def has_lost_its_file(record: Record) -> bool:
    """Whether its picture is known by its pixels alone, as its file has gone or changed."""
    if not record.pixels_checksum or first_piece(record).is_labels:
        return False
    path = record.frames[0].path
    try:
        is_untouched = path in record.stamps and record.stamps[path] == stamp_of(path)
        return not is_untouched and remembered_checksum(path) != record.sources[path]
    except OSError:
        return True


class Contents:
    """A file is hashed only if its stamp has changed, or if it has the size of one that has gone missing.

    A file that is still in place has not moved. But a copy stands for it if only the copy is claimed, and
    either has its name or came along with a copy of the results.
    """

    def __init__(self, claims: Sequence[Claim], records: Sequence[Record]) -> None:
        self._known = {path: digest for claim in claims for path, digest in claim.checksums.items()}
        self._claimed = {path for claim in claims for path in claim.files}
        self._travelled = {index for index, record in enumerate(records) if record.has_travelled}
        self._by_path = defaultdict[Path, list[Held]](list)
        # By checksum, under the size or the file name that makes a file worth hashing. None is any size.
        self._sought = defaultdict[int | str | None, dict[str, list[Held]]](dict)
        for index, record in enumerate(records):
            for piece, digest in pieces_of(record).items():
                held = Held(index, piece, digest, record.stamps.get(piece.path))
                self._by_path[piece.path].append(held)
                self._seek(held)

    def recorded_at(self, path: Path) -> list[Held]:
        return self._by_path.get(path, [])

    def is_in_place(self, held: Held) -> bool:
        return self._checksum(held.piece.path) == held.checksum

    def moved_to(self, path: Path) -> list[Held]:
        """The pieces that were recorded at another path, and whose content is now at this one."""
        stamp = stamp_of(path)
        clues = (None, stamp.size, path.name) if stamp else ()
        shelves = [self._sought[clue] for clue in clues if clue in self._sought]
        digest = self._checksum(path) if shelves else None
        alike = [held for shelf in shelves for held in shelf.get(digest or "", ()) if held.piece.path != path]
        namesakes = [held for held in alike if held.piece.path.name == path.name]
        return namesakes or [
            held for held in alike if self._may_be_copied(held) or not self.is_in_place(held)
        ]

    def _seek(self, held: Held) -> None:
        path = held.piece.path
        if path in self._claimed and self.is_in_place(held):
            return
        is_untouched = held.stamp is not None and held.stamp == stamp_of(path)
        clue = path.name if is_untouched and not self._may_be_copied(held) else held.stamp and held.stamp.size
        self._sought[clue].setdefault(held.checksum, []).append(held)

    def _may_be_copied(self, held: Held) -> bool:
        return held.record in self._travelled

    def _checksum(self, path: Path) -> str | None:
        if path in self._known:
            return self._known[path]
        if (stamp := stamp_of(path)) is None:
            return None
        vouched = next((held.checksum for held in self.recorded_at(path) if held.stamp == stamp), None)
        try:
            return vouched or remembered_checksum(path)
        except OSError:
            return None  # reported when its sample's turn comes
