"""From the paths that a user gives to named samples, and the files that are in none."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import linked_files
from ecpn_jax.io.paths import absolute_path, natural_order
from ecpn_jax.roles import Angles, Role, parse_roles
from ecpn_jax.samples.assembling import sample_of_group, samples_in_manifest
from ecpn_jax.samples.grouping import group_shots, joined_across_folders
from ecpn_jax.samples.groupings import Group, Groupings
from ecpn_jax.samples.locating import locations_of
from ecpn_jax.samples.naming import named_apart
from ecpn_jax.samples.overruling import overruled
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.shots import Shot, home_of, shots_in, stem_of
from ecpn_jax.samples.walking import files_under, identity


class Survey(NamedTuple):
    """The samples under some paths, and why each other file or folder there is in none."""

    samples: list[Sample]
    passed_over: dict[Path, str]


def find_samples(paths: Iterable[Path | str], *, angles_deg: Angles | None = None) -> list[Sample]:
    return survey(paths, angles_deg=angles_deg).samples


def survey(
    paths: Iterable[Path | str],
    *,
    angles_deg: Angles | None = None,
    separate: bool = False,
    align: bool = True,
    leave_out: Iterable[Path] = (),
    earlier: Groupings | None = None,
) -> Survey:
    """Sort any mix of files and nested folders into samples.

    Args:
      angles_deg: what each frame is, in order: "ppl,0,30,60" or `["ppl", 0, 30, 60]`.
      separate: take every file apart from the others.
      align: False believes names that make files frames of one sample.
      leave_out: files that have another use, such as masks.
      earlier: spares looking at unchanged files again, and learns how the others are grouped.
    """
    roots, earlier = [Path(path) for path in paths], earlier or Groupings()
    given = None if angles_deg is None else parse_roles(angles_deg)
    found = {identity(path): (path, reason) for root in roots for path, reason in files_under(root)}
    for path in leave_out:
        found.pop(identity(path), None)
    folders = defaultdict[Path, list[Path]](list)
    for path in sorted((path for path, reason in found.values() if not reason), key=natural_order):
        folders[home_of(path)].append(path)
    if not folders:
        raise EcpnError(f"{', '.join(map(str, roots))}: no images found")

    samples, groups = list[Sample](), list[Group]()
    for folder, files in folders.items():
        listed = [] if separate else samples_in_manifest(folder, files)
        shots, unreadable = _shots_in(_not_in(listed, files), given)
        samples += listed + unreadable
        for pool in shots if separate else [[shot for of_file in shots for shot in of_file]]:
            own = earlier.of(pool, f"{align=}", partial(group_shots, pool, trust_names=not align))
            groups += overruled(own, given) if given else own
    groups = groups if separate else joined_across_folders(groups, earlier)

    shared = {parent for folder in folders for parent in folder.parents}
    shared |= {home_of(root) for root in roots if root.is_file()} | {home_of(s.files[0]) for s in samples}
    samples += map(sample_of_group, locations_of(groups, folders.keys() - shared), groups)
    if given and not any(sample.problem or _fits(given, sample) for sample in samples):
        raise EcpnError(
            f"--angles describes {len(given)} frames, which fits no sample; see --dry-run without it"
        )
    samples.sort(key=lambda sample: natural_order(sample.location))
    return Survey(named_apart(samples), {path: reason for path, reason in found.values() if reason})


def _fits(given: list[Role], sample: Sample) -> bool:
    return {role for role in given if role.light == "crossed"} <= {frame.role for frame in sample.frames}


def _not_in(samples: list[Sample], files: list[Path]) -> list[Path]:
    taken = {identity(path) for sample in samples for path in sample.files}
    return [path for path in files if identity(path) not in taken] if taken else files


def _shots_in(files: list[Path], given: list[Role] | None) -> tuple[list[list[Shot]], list[Sample]]:
    """The shots of each file, and a sample that says what is wrong for each whose header is bad."""
    shots, unreadable = [], []
    for path, linked in {linked[0]: linked for linked in map(linked_files, files)}.items():
        try:
            shots.append(shots_in(linked, given))
        except EcpnError as error:
            location = absolute_path(path).parent / stem_of(path)
            unreadable.append(Sample(location.name, (path,), (), location, str(error)))
    return shots, unreadable
