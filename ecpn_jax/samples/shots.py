"""The pictures in a file, each with what its names say, before it is known which sample it belongs to."""

import re
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ecpn_jax.io.images import list_parts
from ecpn_jax.io.parts import Part
from ecpn_jax.io.paths import absolute_path, natural_order
from ecpn_jax.roles import Name, Role, parse_name, roles_in_labels


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture. `page` counts from 1 in a file that has several, and is 0 otherwise.

    `files` are one, or all of a linked image's, of which the first is the one to open.
    """

    files: tuple[Path, ...]
    part: Part
    name: Name
    page: int = 0

    @property
    def path(self) -> Path:
        return self.files[0]

    @property
    def series(self) -> Hashable:
        """The same for shots that are named as one sample's: a file's pages, or `s_ppl` and `s_xpl_30`."""
        if not self.name.is_telling:
            return self.path, self.part.scene
        return home_of(self.path), self.part.scene, self.name.key(without=self.name.after_light)

    @property
    def order(self) -> tuple[list[str | int], int]:
        return natural_order(self.path), self.page

    def __str__(self) -> str:
        return self.path.name + f" ({self.part.label or f'page {self.page}'})" * bool(self.page)


UNREAD = weakref.WeakSet[Shot]()
"""Those that failed to decode while they were grouped, and may not fail the next time."""


def shots_in(files: tuple[Path, ...], given: list[Role] | None) -> list[Shot]:
    """`given` is what `--angles` says, which settles whether a file's channels are frames or colours."""
    path = files[0]
    folder = absolute_path(path).parent
    name = parse_name(stem_of(path) if home_of(path) == folder else f"{folder.name} {stem_of(path)}")
    expected = [role for role in given or () if name.light in (None, role.light)]
    parts = list_parts(path, expected=len(expected) or None)
    if len(parts) == 1 and name.is_telling:
        return [Shot(files, parts[0], name)]
    labels = [part.label for part in parts if parse_name(part.label).is_telling]
    roles = dict(zip(labels, roles_in_labels(labels) or (), strict=True))
    return [
        Shot(files, part, _labelled(name, roles.get(part.label)), page * (len(parts) > 1))
        for page, part in enumerate(parts, start=1)
    ]


def gathered(shots: Iterable[Shot], key: Callable[[Shot], Hashable]) -> list[list[Shot]]:
    found = defaultdict[Hashable, list[Shot]](list)
    for shot in shots:
        found[key(shot)].append(shot)
    return list(found.values())


def home_of(path: Path) -> Path:
    """A file's folder; or the one above, if its own is named after the light, as in `ppl/a.jpg`."""
    folder = absolute_path(path).parent
    name = parse_name(folder.name)
    return folder.parent if name.is_telling and not name.key(without=name.after_light) else folder


def stem_of(path: Path) -> str:
    return re.sub(r"\.ome$", "", path.stem, flags=re.IGNORECASE)


def _labelled(name: Name, role: Role | None) -> Name:
    return replace(name, light=role.light, angle_deg=role.angle_deg, after_light=None) if role else name
