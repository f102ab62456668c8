"""A `Sample` from a group of shots, or from the rows of a folder's table of frames."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import list_parts, require_within_limits
from ecpn_jax.roles import reading_order
from ecpn_jax.samples.groupings import Group
from ecpn_jax.samples.manifest import Listing, find_manifest, read_manifest
from ecpn_jax.samples.sample import Frame, Sample
from ecpn_jax.samples.walking import identity, images_in


def sample_of_group(location: Path, group: Group) -> Sample:
    files = tuple(dict.fromkeys(path for shot in group.roles for path in shot.files))
    try:
        if group.problem:
            raise EcpnError(group.problem)
        named_first = sorted(group.roles.items(), key=lambda item: item[0].name.light != "plane")
        frames = [Frame(shot.path, shot.part, role) for shot, role in named_first if role]
        unlit = [
            f"{shot} is not used: its name gives neither light"
            for shot, role in group.roles.items()
            if not role
        ]
        sample = _from_frames(location, frames)
        return replace(sample, files=files, notes=(*group.notes, *sample.notes, *unlit))
    except EcpnError as error:
        return Sample(location.name, files, (), location, str(error))


def samples_in_manifest(folder: Path, files: list[Path]) -> list[Sample]:
    try:
        manifest = find_manifest(folder)
        listed = read_manifest(manifest, images_in(folder)) if manifest else {}
    except EcpnError as error:
        return [Sample(folder.name, tuple(files), (), folder, str(error))]
    wanted, samples = set(map(identity, files)) if listed else set(), []
    for name, listing in listed.items():
        if listing.roles and wanted.isdisjoint(map(identity, listing.roles)):
            continue
        location = folder / re.sub(r"[/\\]", "_", name)
        try:
            samples.append(_from_frames(location, list(_listed_frames(listing))))
        except EcpnError as error:
            samples.append(
                Sample(
                    location.name, tuple(listing.roles or filter(None, [manifest])), (), location, str(error)
                )
            )
    return samples


def _listed_frames(listing: Listing) -> Iterator[Frame]:
    if listing.problem:
        raise EcpnError(listing.problem)
    for path, own in listing.roles.items():
        parts = list_parts(path, expected=len(own))
        if len(parts) != len(own):
            raise EcpnError(
                f"{path}: holds {len(parts)} frames, but the table of frames describes {len(own)}"
            )
        yield from (Frame(path, part, role) for part, role in zip(parts, own, strict=True))


def _from_frames(location: Path, frames: list[Frame]) -> Sample:
    used = [frames[index] for index in reading_order([frame.role for frame in frames])]
    require_within_limits(location, [frame.part.shape for frame in used])
    spare = (f"{frame.path.name} {frame.part.label}".strip() for frame in frames if frame not in used)
    notes = tuple(dict.fromkeys(f"{name} is not needed: it repeats the plane-light view" for name in spare))
    return Sample(
        location.name,
        tuple(dict.fromkeys(frame.path for frame in frames)),
        tuple(used),
        location,
        notes=notes,
    )
