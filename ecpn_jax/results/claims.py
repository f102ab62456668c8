"""What a sample and a folder of results are known by."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.io.parts import Part
from ecpn_jax.io.paths import comparable
from ecpn_jax.results.records import Record

MOVING = ".moving"
"""Ends a folder's name between its old one and its new one."""


class Piece(NamedTuple):
    """A frame in a file; or, with no part, a file of labels."""

    path: Path
    part: Part | None = None

    @property
    def is_labels(self) -> bool:
        return self.part is None

    def is_same_part(self, other: "Piece") -> bool:
        """Of their files. Formats 1 and 2 name no scenes."""
        one, two = self.part, other.part
        if one is None or two is None:
            return one is two
        is_same_scene = one.scene == two.scene or not (one.scene and two.scene)
        return is_same_scene and (one.series, one.pages, one.channels) == (
            two.series,
            two.pages,
            two.channels,
        )


@dataclass(frozen=True)
class Claim:
    """A sample that needs a folder. Its paths are resolved.

    Attributes:
      longer_names: to fall back on, if `name` is another's.
      pieces: none if it cannot be read, or has no files.
      files: those of its pieces, and any others that belong to it.
      checksums: of its files, where they are known already.
      joins: whether, with no results of its own, it is meant for these, which have its name.
    """

    name: str
    longer_names: Sequence[str] = ()
    pieces: Sequence[Piece] = ()
    files: Sequence[Path] = ()
    checksums: Mapping[Path, str] = field(default_factory=dict)
    joins: Callable[[Record], bool] = lambda _: False

    @property
    def is_labels(self) -> bool:
        return any(piece.is_labels for piece in self.pieces)


def any_namesake(_: Record) -> bool:
    return True


def pieces_of(record: Record) -> dict[Piece, str]:
    """What the first labels were made from, with checksums: a method's frames, or another tool's file."""
    frames = {Piece(path, part): record.sources[path] for path, part, _ in record.frames}
    images = {piece.path for piece in frames}
    labels = {Piece(path): digest for path, digest in record.sources.items() if path not in images}
    return labels if labels and "method" not in record.settings else frames


def first_piece(record: Record) -> Piece:
    """The one that sets the grid, on which a person's work is done."""
    return next(iter(pieces_of(record)))


def is_named_by_user(record: Record) -> bool:
    if record.name.endswith(MOVING):
        return False
    if record.folder_name is not None:
        return comparable(record.name) != comparable(record.folder_name)
    # Formats 1 and 2 do not say. Our names are made of words from the files' paths, and perhaps a number.
    places = comparable(" ".join(map(str, record.sources)))
    words = re.findall(r"[^\W_]+", re.sub(r"_\d{1,2}$", "", comparable(record.name)))
    return not all(word in places for word in words)
