"""How shots were grouped in an earlier run, so that files that have not changed need not be decoded again."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax import __version__
from ecpn_jax.io.files import version_of, write_whole
from ecpn_jax.io.paths import absolute_path
from ecpn_jax.roles import Role
from ecpn_jax.samples.shots import UNREAD, Shot


class Group(NamedTuple):
    """One sample's shots with their roles, what the user should know of that, and why it cannot be read.

    A shot in neither plane light nor crossed polars has no role.
    """

    roles: dict[Shot, Role | None]
    notes: tuple[str, ...] = ()
    problem: str | None = None


class Groupings:
    """Those in a file, which may be missing or damaged, and those that have been asked for since."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._stored, self._asked = path, dict[str, list](), dict[str, list]()
        self._has_learnt = False
        if path:
            with contextlib.suppress(OSError, ValueError, TypeError):
                self._stored = dict(json.loads(path.read_bytes()))

    def of(self, shots: Sequence[Shot], how: str, group: Callable[[], Iterable[Group]]) -> list[Group]:
        """What `group` makes of the shots. `how` names all else on which that depends."""
        if len(shots) < 2:
            return list(group())
        key = _key(shots, how)
        try:
            groups = [_decoded(shots, *each) for each in self._stored[key]]
        except (LookupError, TypeError, ValueError):
            groups, self._has_learnt = list(group()), True
        if UNREAD.isdisjoint(shots):
            places = {shot: place for place, shot in enumerate(shots)}
            self._asked[key] = [
                [[(places[shot], role) for shot, role in roles.items()], *words] for roles, *words in groups
            ]
        return groups

    def save(self) -> None:
        if self._path and self._has_learnt:
            with contextlib.suppress(OSError):  # the next run will then only take longer
                write_whole(self._path, json.dumps(self._asked))


def _key(shots: Sequence[Shot], how: str) -> str:
    """It changes when any file is added, removed, renamed, replaced or written to."""
    files = dict.fromkeys(path for shot in shots for path in shot.files)
    versions = [(absolute_path(path), path.is_file() and version_of(path)) for path in files]
    described = [__version__, how, versions, [(shot.part, shot.name) for shot in shots]]
    return hashlib.sha256(ascii(described).encode()).hexdigest()


def _decoded(shots: Sequence[Shot], roles: list, notes: list[str], problem: str | None) -> Group:
    return Group({shots[place]: role and Role(*role) for place, role in roles}, tuple(notes), problem)
