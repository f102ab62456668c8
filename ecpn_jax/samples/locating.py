"""The path that each sample is named after: its file, its folder, or what its files' names share."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ecpn_jax.io.paths import absolute_path
from ecpn_jax.samples.groupings import Group
from ecpn_jax.samples.shots import Shot, home_of, stem_of


def locations_of(groups: Sequence[Group], whole_folders: set[Path]) -> list[Path]:
    """A sample of several files that has one of `whole_folders` to itself is named after that."""
    members = list(map(_plane_first, groups))
    homes = Counter(home for shots in members for home in {home_of(shot.path) for shot in shots})
    scenes = Counter(scene for shots in members for scene in {(shot.path, shot.part.scene) for shot in shots})
    beginnings = Counter(
        (home_of(first.path), first.name.key()[:count])
        for first, *_ in members
        for count in range(1, len(first.name.words) + 1)
    )

    def location(shots: list[Shot]) -> Path:
        first = shots[0]
        home = home_of(first.path)
        if all(shot.path == first.path for shot in shots):
            page = str(first.page) * (scenes[first.path, first.part.scene] > 1)
            name = "_".join(filter(None, (stem_of(first.path), first.part.scene, page)))
            return absolute_path(first.path).parent / re.sub(r"[/\\]", "_", name)
        if any(home_of(shot.path) != home for shot in shots):
            return home.parent / first.name.spelled(_shared_words(shots))
        if home in whole_folders and homes[home] == 1:
            return home
        shared = _shared_words(shots)
        key = tuple(first.name.key()[position] for position in shared)
        if not shared or beginnings[home, key] > 1:  # `IMG` would not tell it from the others
            shared = [
                at for at in range(len(first.name.words)) if at in shared or at != first.name.after_light
            ]
        return home / first.name.spelled(shared) if shared else home

    return list(map(location, members))


def _plane_first(group: Group) -> list[Shot]:
    return sorted(group.roles, key=lambda shot: not ((role := group.roles[shot]) and role.light == "plane"))


def _shared_words(shots: list[Shot]) -> list[int]:
    """Where in the first name the words are that all the names have."""
    common = Counter(shots[0].name.key())
    for shot in shots[1:]:
        common &= Counter(shot.name.key())
    words = shots[0].name.key()
    return [position for position, word in enumerate(words) if words[:position].count(word) < common[word]]
