"""Which files of one folder are frames of one sample, judged by their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.roles import Name, Role, as_number, look_like_angles, roles_in_names

_FRAME_WORDS = {"frame", "angle", "step", "rot", "rotation", "pol"}
_LEAST_CAMERA_COUNTER = 100


class FileSet(NamedTuple):
    """One sample's files with their roles (None where the name does not say), and the words they share."""

    roles: dict[Path, Role | None]
    words: tuple[str, ...] = ()
    problem: str | None = None


class _Series(NamedTuple):
    """Files whose names differ only in the light and in one number."""

    words: tuple[str, ...]
    planes: dict[Path, float | None]
    others: dict[Path, float | None]

    @property
    def numbers(self) -> list[float]:
        return sorted({number for number in self.others.values() if number is not None})

    @property
    def is_paired(self) -> bool:
        """Whether every number has its own plane-light file."""
        return set(self.others.values()) <= set(self.planes.values())


def group_files(names: Mapping[Path, Name], given: Sequence[Role] | None) -> list[FileSet]:
    """FileSet one folder's files. `given` holds the roles of files that are only numbered."""
    rules: list[Callable[[Mapping[Path, Name]], Iterator[FileSet]]] = [
        _by_stated_angle,
        *(partial(_by_bare_angle, follows_light=follows) for follows in (True, False)),
        *(partial(_by_given_roles, given=given, follows_light=follows) for follows in (True, False)),
        partial(_as_one_sample, given=given),
        _by_light,
        *(partial(_unexplained, follows_light=follows) for follows in (True, False)),
        partial(_by_distinct_roles, counter=r"\d{4,}", fewest=2),
        partial(_by_distinct_roles, counter=r"\d+", fewest=3),
    ]
    left, found = dict(names), list[FileSet]()
    for rule in rules:  # each sees only the files that those before it left
        taken = list(rule(left))
        found += taken
        claimed = {path for files in taken for path in files.roles}
        left = {path: name for path, name in left.items() if path not in claimed}
    return found + [FileSet({path: Role(name.light) if name.light else None}) for path, name in left.items()]


def _series(
    names: Mapping[Path, Name], position_in: Callable[[Name], int | None], unnumbered: float | None = None
) -> list[_Series]:
    found: dict[tuple[str | float, ...], _Series] = {}
    for path, name in names.items():
        position = position_in(name)
        words = name.words_without(position)
        series = found.setdefault(_key(words), _Series(words, {}, {}))
        if name.light == "plane":
            series.planes[path] = name.number_at(position)
        elif name.light or position is not None:
            series.others[path] = unnumbered if position is None else name.number_at(position)
    for path, name in names.items():  # the number in `s1_ppl` belongs to the name of `s1_xpl_0`
        if name.light == "plane" and position_in(name) is not None and _key(name.words) in found:
            del found[_key(name.words_without(position_in(name)))].planes[path]
            found[_key(name.words)].planes[path] = None
    return [series for series in found.values() if len(series.numbers) > 1]


def _numbered_series(names: Mapping[Path, Name], follows_light: bool) -> list[_Series]:
    """By the number that follows the light, or else by the last one."""
    if follows_light:
        return _series(names, lambda name: name.after_light, unnumbered=0)  # `xpl` beside `xpl_45`
    return _series(names, lambda name: name.last_number)


def _key(words: Sequence[str]) -> tuple[str | float, ...]:
    return tuple(word.casefold() if (number := as_number(word)) is None else number for word in words)


def _by_stated_angle(names: Mapping[Path, Name]) -> Iterator[FileSet]:
    """`s_0deg`, `s_15deg`, and `s_ppl` beside them."""
    for members in _by_words(names):
        if len(members) > 1 and any(name.angle_deg is not None for name in members.values()):
            yield _as_named(members)


def _by_light(names: Mapping[Path, Name]) -> Iterator[FileSet]:
    """`s_ppl` and `s_xpl`."""
    for members in _by_words(names):
        if {name.light for name in members.values()} == {"plane", "crossed"}:
            yield _as_named(members)


def _by_words(names: Mapping[Path, Name]) -> list[dict[Path, Name]]:
    found = defaultdict[tuple[str | float, ...], dict[Path, Name]](dict)
    for path, name in names.items():
        if name.light or name.angle_deg is not None:
            found[_key(name.words)][path] = name
    return list(found.values())


def _as_named(members: Mapping[Path, Name]) -> FileSet:
    roles = {path: Role(name.light or "crossed", name.angle_deg) for path, name in members.items()}
    return _distinct(roles, next(iter(members.values())).words)


def _by_bare_angle(names: Mapping[Path, Name], *, follows_light: bool) -> Iterator[FileSet]:
    """`XPL00`, `XPL40`; or `xpl_s_0`, `xpl_s_40`, where a number away from the light must start at 0."""
    for series in _numbered_series(names, follows_light):
        is_polarised = series.planes or all(names[path].light for path in series.others)
        if follows_light:
            is_sure = series.numbers[0] == 0 or not series.is_paired
        else:
            is_sure = series.numbers[0] == 0 and not series.is_paired
        if is_polarised and is_sure and look_like_angles(series.numbers):
            roles = {path: Role("plane", angle) for path, angle in series.planes.items()}
            roles |= {path: Role("crossed", angle or 0.0) for path, angle in series.others.items()}
            yield _distinct(roles, series.words)


def _by_given_roles(
    names: Mapping[Path, Name], *, given: Sequence[Role] | None, follows_light: bool
) -> Iterator[FileSet]:
    """`1`, `2`, `3`, in the order of their numbers."""
    if given is None or len(given) == 1:
        return
    for series in _numbered_series(names, follows_light):
        files = _with_roles(list(series.planes), list(series.others), given, series.words)
        are_photos = files.problem and series.numbers[0] >= _LEAST_CAMERA_COUNTER
        if not series.is_paired and not are_photos:
            yield files


def _as_one_sample(names: Mapping[Path, Name], *, given: Sequence[Role] | None) -> Iterator[FileSet]:
    """All the files, if they are as many as the given roles."""
    planes = [path for path, name in names.items() if name.light == "plane"]
    others = [path for path, name in names.items() if name.light != "plane"]
    if (
        given
        and len(planes) <= 1 < len(others)
        and not (whole := _with_roles(planes, others, given, ())).problem
    ):
        yield whole


def _with_roles(
    planes: list[Path], others: list[Path], given: Sequence[Role], words: tuple[str, ...]
) -> FileSet:
    wanted = [role for role in given if not planes or role.light == "crossed"]
    if len(wanted) != len(others):
        problem = (
            f"{span(others)} are {len(others)} frames, but --angles describes {len(wanted)}; "
            "give one entry for each, with ppl for a plane-light frame"
        )
        return FileSet(dict.fromkeys(planes + others), words, problem)
    return FileSet({**dict.fromkeys(planes, Role()), **dict(zip(others, wanted, strict=True))}, words)


def _by_distinct_roles(names: Mapping[Path, Name], *, counter: str, fewest: int) -> Iterator[FileSet]:
    """`s_ppl` and `s_xpl_45`, perhaps under a running counter: `IMG_5208_ppl`, `IMG_5209_xpl`."""
    found = defaultdict[tuple[str, ...], dict[Path, Name]](dict)
    for path, name in names.items():
        if name.light or name.angle_deg is not None:
            words = name.words_without(name.after_light)
            found[tuple(word for word in words if not re.fullmatch(counter, word))][path] = name
    for words, members in found.items():
        roles = roles_in_names(list(members.values())) or []
        if len(set(roles)) == len(members) >= fewest:
            yield FileSet(dict(zip(members, roles, strict=True)), words)


def _distinct(roles: Mapping[Path, Role], words: tuple[str, ...]) -> FileSet:
    seen: dict[Role, Path] = {}
    for path, role in roles.items():
        if seen.setdefault(role, path) != path:
            problem = (
                f"{path.parent}: {seen[role].name} and {path.name} both claim to be the {role} frame; "
                "move one away, describe them in a frames.csv, or pass --separate"
            )
            return FileSet(dict(roles), words, problem)
    return FileSet(dict(roles), words)


def _unexplained(names: Mapping[Path, Name], *, follows_light: bool) -> Iterator[FileSet]:
    """Plain counters are separate photos. Counters that hint at a polariser could be either."""
    for series in _numbered_series(names, follows_light):
        from_zero = len(series.numbers) > 2 and series.numbers[0] == 0 and look_like_angles(series.numbers)
        # No angle is padded to four digits.
        from_zero &= not any("0000" in names[path].words[-1:] for path in series.others)
        worded = series.words and series.words[-1].casefold() in _FRAME_WORDS
        if follows_light or None in series.planes.values() or from_zero or worded:
            paths = list(series.others)
            angles = series.numbers if from_zero else range(0, 15 * len(paths), 15)
            problem = (
                f"{span(paths)} could be frames of one sample or separate images; pass their angles "
                f"(such as --angles {','.join(f'{angle:g}' for angle in angles[:12])}) or --separate"
            )
            yield FileSet(dict.fromkeys([*series.planes, *paths]), series.words, problem)


def span(paths: Sequence[Path]) -> str:
    """A run of files in one folder, for a message."""
    return f"{paths[0].parent}: {paths[0].name} to {paths[-1].name}"
