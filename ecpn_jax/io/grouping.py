"""Which files of one folder are frames of one sample, judged by their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.io.names import Name, Role, as_number, look_like_angles, roles_in_names

_FRAME_WORDS = {"frame", "angle", "step", "rot", "rotation", "pol"}
_LEAST_CAMERA_COUNTER = 100


class Group(NamedTuple):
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


def group_files(names: Mapping[Path, Name], given: Sequence[Role] | None) -> list[Group]:
    """Group one folder's files. `given` holds the roles of files that are only numbered."""
    left = dict(names)
    groups = []
    for rule in (
        _by_stated_angle,
        _by_bare_angle,
        _by_given_roles,
        _by_light,
        _unexplained,
        _by_distinct_roles,
    ):
        for group in rule(left, given):
            groups.append(group)
            for path in group.roles:
                del left[path]
    return groups + [Group({path: Role(name.light) if name.light else None}) for path, name in left.items()]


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


def _numbered_series(names: Mapping[Path, Name]) -> Iterator[tuple[_Series, bool]]:
    """Each series, and whether its number follows the light. Files taken out of `names` are not met again."""
    for series in _series(names, lambda name: name.after_light, unnumbered=0):  # `xpl` beside `xpl_45`
        yield series, True
    for series in _series(names, lambda name: name.last_number):
        yield series, False


def _key(words: Sequence[str]) -> tuple[str | float, ...]:
    return tuple(word.casefold() if (number := as_number(word)) is None else number for word in words)


def _by_stated_angle(names: Mapping[Path, Name], _: object) -> Iterator[Group]:
    """`s_0deg`, `s_15deg`, and `s_ppl` beside them."""
    for members in _by_words(names):
        if len(members) > 1 and any(name.angle_deg is not None for name in members.values()):
            yield _as_named(members)


def _by_light(names: Mapping[Path, Name], _: object) -> Iterator[Group]:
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


def _as_named(members: Mapping[Path, Name]) -> Group:
    roles = {path: Role(name.light or "crossed", name.angle_deg) for path, name in members.items()}
    return _distinct(roles, next(iter(members.values())).words)


def _by_bare_angle(names: Mapping[Path, Name], given: Sequence[Role] | None) -> Iterator[Group]:
    """`XPL00`, `XPL40`; or `xpl_s_0`, `xpl_s_40`, where a number away from the light must start at 0."""
    for series, follows_light in _numbered_series(names):
        is_polarised = series.planes or all(names[path].light for path in series.others)
        if follows_light:
            is_sure = series.numbers[0] == 0 or not series.is_paired
        else:
            is_sure = series.numbers[0] == 0 and not series.is_paired
        if is_polarised and is_sure and look_like_angles(series.numbers):
            roles = {path: Role("plane", angle) for path, angle in series.planes.items()}
            roles |= {path: Role("crossed", angle or 0.0) for path, angle in series.others.items()}
            yield _distinct(roles, series.words)


def _by_given_roles(names: Mapping[Path, Name], given: Sequence[Role] | None) -> Iterator[Group]:
    """`1`, `2`, `3` in the order of their numbers, or else a whole folder with as many files as roles."""
    if given is None or len(given) == 1:
        return
    for series, _ in _numbered_series(names):
        group = _with_roles(list(series.planes), list(series.others), given, series.words)
        are_photos = group.problem and series.numbers[0] >= _LEAST_CAMERA_COUNTER
        if not series.is_paired and not are_photos:
            yield group
    planes = [path for path, name in names.items() if name.light == "plane"]
    others = [path for path in names if path not in planes]
    if len(planes) <= 1 < len(others) and not (whole := _with_roles(planes, others, given, ())).problem:
        yield whole


def _with_roles(
    planes: list[Path], others: list[Path], given: Sequence[Role], words: tuple[str, ...]
) -> Group:
    wanted = [role for role in given if not planes or role.light == "crossed"]
    if len(wanted) != len(others):
        problem = (
            f"{span(others)} are {len(others)} frames, but --angles describes {len(wanted)}; "
            "give one entry for each, with ppl for a plane-light frame"
        )
        return Group(dict.fromkeys(planes + others), words, problem)
    return Group({**dict.fromkeys(planes, Role()), **dict(zip(others, wanted, strict=True))}, words)


def _by_distinct_roles(names: Mapping[Path, Name], _: object) -> Iterator[Group]:
    """`s_ppl` and `s_xpl_45`, perhaps under a running counter: `IMG_5208_ppl`, `IMG_5209_xpl`."""
    for counter, fewest in ((r"\d{4,}", 2), (r"\d+", 3)):
        found = defaultdict[tuple[str, ...], dict[Path, Name]](dict)
        for path, name in names.items():
            if name.light or name.angle_deg is not None:
                words = name.words_without(name.after_light)
                found[tuple(word for word in words if not re.fullmatch(counter, word))][path] = name
        for words, members in found.items():
            roles = roles_in_names(list(members.values())) or []
            if len(set(roles)) == len(members) >= fewest:
                yield Group(dict(zip(members, roles, strict=True)), words)


def _distinct(roles: Mapping[Path, Role], words: tuple[str, ...]) -> Group:
    seen: dict[Role, Path] = {}
    for path, role in roles.items():
        if seen.setdefault(role, path) != path:
            problem = (
                f"{path.parent}: {seen[role].name} and {path.name} both claim to be the {role} frame; "
                "move one away, describe them in a frames.csv, or pass --separate"
            )
            return Group(dict(roles), words, problem)
    return Group(dict(roles), words)


def _unexplained(names: Mapping[Path, Name], _: object) -> Iterator[Group]:
    """Plain counters are separate photos. Counters that hint at a polariser could be either."""
    for series, follows_light in _numbered_series(names):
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
            yield Group(dict.fromkeys([*series.planes, *paths]), series.words, problem)


def span(paths: Sequence[Path]) -> str:
    """A run of files in one folder, for a message."""
    return f"{paths[0].parent}: {paths[0].name} to {paths[-1].name}"
