"""From the fields that shots show to the groups that make a sample each."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from ecpn_jax.roles import Role, angles_in_names, roles_in_names
from ecpn_jax.samples.groupings import Group, Groupings
from ecpn_jax.samples.shots import Shot, gathered, home_of


def group_shots(shots: Sequence[Shot], *, trust_names: bool = False) -> Iterator[Group]:
    """Of one folder or one file."""
    if len(shots) < 2:
        yield from map(alone, shots)
        return
    from ecpn_jax.samples.fields import find_fields  # a single photo is read sooner without its imports

    fields = find_fields(shots, trust_names=trust_names)
    first_named = {(shot.series, shot.name.light): shot for shot in reversed(shots)}
    for own, light_changes in fields:
        groups = _takes(own) if light_changes else gathered(own, lambda shot: shot.series)
        for members in groups:
            first = members[0]
            notes = [f"shows the same field as {own[0]}"] * (first is not own[0])
            other = first_named.get((first.series, "plane"))
            if len(own) == 1 and other and first.name.light == "crossed":
                notes.append(f"is named like {other}, but shows another field")
            group = _with_roles(members, light_changes)
            yield group._replace(notes=(*group.notes, *notes))


def joined_across_folders(groups: Sequence[Group], earlier: Groupings) -> list[Group]:
    """Join namesakes in neighbouring folders, as `NP/a.jpg` and `NX/a.jpg`, if one is clearly plane light."""
    lone = {shot: group for group in groups if len(group.roles) == 1 for shot in group.roles if not shot.page}
    joined = []
    for namesakes in gathered(
        lone, lambda shot: (home_of(shot.path).parent, shot.name.key(without=shot.name.after_light))
    ):
        if len({home_of(shot.path) for shot in namesakes}) == len(namesakes):
            joined += earlier.of(namesakes, "across folders", partial(_with_both_lights, namesakes))
    taken = {shot for group in joined for shot in group.roles}
    return [group for group in groups if taken.isdisjoint(group.roles)] + joined


def alone(shot: Shot) -> Group:
    return Group({shot: Role(shot.name.light, shot.name.angle_deg) if shot.name.light else Role()})


def numbered_series(shot: Shot) -> Hashable:
    """The same for a file's pages, and for files whose names differ in the light and in one number alone."""
    return shot.part.scene, shot.name.key(without=_counter_in(shot))


def _counter_in(shot: Shot) -> int | None:
    """Where in its name the number is that may count a series."""
    name = shot.name
    is_complete = shot.page or name.light == "plane" or name.angle_deg is not None
    return name.after_light if is_complete or name.after_light is not None else name.last_number


def _takes(shots: list[Shot]) -> list[list[Shot]]:
    """A field whose series of frames was taken or copied twice, under two names, is two samples."""
    ways: list[tuple[Callable[[Shot], Hashable], Callable[[Shot], int | None]]] = [
        (lambda shot: shot.series, lambda shot: shot.name.after_light),
        (numbered_series, _counter_in),
    ]
    for series, counter_in in ways:
        takes = gathered(shots, series)
        places = [
            {(s.name.light, s.name.angle_deg, s.page, s.name.number_at(counter_in(s))) for s in take}
            for take in takes
        ]
        if len(takes) > 1 and len(set.intersection(*places)) > 1:
            return takes
    return [shots]


def _with_roles(shots: list[Shot], light_changes: bool) -> Group:
    if len(shots) == 1:
        return alone(shots[0])
    if not (light_changes or any(shot.name.is_telling for shot in shots)):
        return Group(dict.fromkeys(shots, Role()))
    from ecpn_jax.samples.lights import lights_of

    others = _in_other_light(shots)
    shots = [shot for shot in shots if shot not in others]
    roles = dict(zip(shots, roles_in_names([shot.name for shot in shots], lights_of(shots)), strict=True))
    is_guess = not any(shot.name.is_telling or shot.page or role == Role() for shot, role in roles.items())
    notes = ["taken for crossed frames by their look; if they are repeat photos, pass --separate"] * is_guess
    return Group({**roles, **dict.fromkeys(others)}, tuple(notes))


def _in_other_light(shots: list[Shot]) -> list[Shot]:
    """The unnamed shots beside a complete named series, such as a circular channel or a gypsum plate's."""
    crossed = [shot.name for shot in shots if shot.name.light == "crossed"]
    if not (crossed and any(shot.name.light == "plane" for shot in shots)):
        return []
    has_angles = None not in angles_in_names(crossed)
    return [shot for shot in shots if not shot.name.is_telling and (shot.page or has_angles)]


def _with_both_lights(shots: list[Shot]) -> list[Group]:
    return [
        group for group in group_shots(shots) if len(group.roles) > 1 and _has_both_lights(list(group.roles))
    ]


def _has_both_lights(shots: list[Shot]) -> bool:
    from ecpn_jax.samples.lights import clearly_has_both

    return clearly_has_both(shots)
