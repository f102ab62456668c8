"""What `--angles` does to the groups that the pictures suggest."""

from collections.abc import Iterator, Sequence

from ecpn_jax.roles import Role
from ecpn_jax.samples.grouping import numbered_series
from ecpn_jax.samples.groupings import Group
from ecpn_jax.samples.shots import Shot, gathered


def overruled(groups: Sequence[Group], given: Sequence[Role]) -> Iterator[Group]:
    """Give the roles, in order, to each group that they fit.

    A numbered series or a whole folder that they fit becomes a sample too, whatever its shots show.
    """
    rest = []
    for group in groups:
        if _is_stated(group):
            yield group
        elif fitted := _fitted(list(group.roles), given):
            yield fitted._replace(notes=group.notes)
        else:
            rest.append(group)
    shots = sorted((shot for group in rest for shot in group.roles), key=lambda shot: shot.order)
    forced = [fitted for series in gathered(shots, numbered_series) if (fitted := _fitted(series, given))]
    if not forced and len(rest) == len(groups) and (whole := _fitted(shots, given)):
        forced = [whole]
    yield from forced
    taken = {shot for group in forced for shot in group.roles}
    for group in rest:
        if left := {shot: role for shot, role in group.roles.items() if shot not in taken}:
            yield group._replace(roles=left, problem=_misfit(left, given))


def _is_stated(group: Group) -> bool:
    """Whether file names give every frame's light and angle already."""
    crossed = {shot: role for shot, role in group.roles.items() if role and role.light == "crossed"}
    return len(crossed) > 1 and all(
        shot.name.is_telling and not shot.page and role.angle_deg is not None
        for shot, role in crossed.items()
    )


def _fitted(shots: list[Shot], given: Sequence[Role]) -> Group | None:
    is_one_file = len({shot.path for shot in shots}) == 1
    if len(shots) == len(given) and is_one_file and (len(shots) > 1 or not shots[0].name.light):
        return Group(dict(zip(shots, given, strict=True)))
    planes = [shot for shot in shots if shot.name.light == "plane"]
    others = [shot for shot in shots if shot.name.light != "plane"]
    states_light = planes or all(shot.name.light for shot in others)
    wanted = [role for role in given if role.light == "crossed" or not states_light]
    if len(shots) < 2 or len(others) != len(wanted) or len({shot.path for shot in planes}) > 1:
        return None
    return Group({**dict.fromkeys(planes, Role()), **dict(zip(others, wanted, strict=True))})


def _misfit(roles: dict[Shot, Role | None], given: Sequence[Role]) -> str | None:
    unknown = [shot for shot, role in roles.items() if role == Role("crossed")]
    if (
        len(given) == 1
        or len(roles) == 1
        or len(unknown) < (2 if all(shot.name.light for shot in roles) else 1)
    ):
        return None
    first, *_, last = roles
    return (
        f"{first.path.parent}: {first} to {last} are {len(roles)} frames, but --angles describes "
        f"{len(given)}; give one entry for each, with ppl for a plane-light frame"
    )
