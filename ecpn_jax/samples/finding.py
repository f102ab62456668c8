"""From the paths that a user gives to named samples, reading no more than headers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import list_parts, require_within_limits
from ecpn_jax.io.paths import absolute_path, natural_order
from ecpn_jax.roles import (
    Angles,
    Role,
    example_roles,
    parse_name,
    parse_roles,
    reading_order,
    roles_in_labels,
)
from ecpn_jax.samples.grouping import FileSet, group_files
from ecpn_jax.samples.manifest import MANIFEST_NAME, read_manifest
from ecpn_jax.samples.naming import named_apart
from ecpn_jax.samples.sample import Frame, Sample
from ecpn_jax.samples.walking import image_files, images_in


def find_samples(
    paths: Iterable[Path | str],
    *,
    angles_deg: Angles | None = None,
    separate: bool = False,
    leave_out: Iterable[Path] = (),
) -> list[Sample]:
    """The samples in any mix of files and nested folders.

    Args:
      paths: files and folders.
      angles_deg: what each frame is, where names only number them: "ppl,0,30,60" or `["ppl", 0, 30, 60]`.
      separate: take every file as a sample of its own.
      leave_out: files that are no samples, such as masks.
    """
    roots = [Path(path) for path in paths]
    given = None if angles_deg is None else parse_roles(angles_deg)
    folders = defaultdict[Path, list[Path]](list)
    found = {_identity(path): path for root in roots for path in image_files(root)}
    for path in leave_out:
        found.pop(_identity(path), None)
    for path in found.values():
        folder = absolute_path(path).parent
        folders[folder.parent if _names_only_the_light(folder) else folder].append(path)
    if not folders:
        raise EcpnError(f"{', '.join(map(str, roots))}: no JPEG, PNG, BMP or TIFF images found")
    picked = {root for root in roots if root.is_file()}
    above_others = {parent for folder in folders for parent in folder.parents}
    samples: list[Sample] = []
    for folder, files in folders.items():
        files.sort(key=natural_order)
        whole_folder = picked.isdisjoint(files) and folder not in above_others
        samples += _samples_in(folder, files, given, separate, whole_folder=whole_folder)
    if given and not any(sample.problem or _fits(given, sample) for sample in samples):
        raise EcpnError(
            f"--angles describes {len(given)} frames, which fits no sample; see --dry-run without it"
        )
    return named_apart(sorted(samples, key=lambda sample: natural_order(sample.location)))


def _fits(given: list[Role], sample: Sample) -> bool:
    return {role for role in given if role.light == "crossed"} <= {frame.role for frame in sample.frames}


def _identity(path: Path) -> Path:
    """The same for a file that is reached twice, but not for two links to one file."""
    return path.parent.resolve() / path.name


def _names_only_the_light(folder: Path) -> bool:
    """As in `ppl/a.jpg` beside `xpl/a.jpg`."""
    name = parse_name(folder.name)
    return bool(name.light or name.angle_deg is not None) and not name.words_without(name.after_light)


def _samples_in(
    folder: Path, files: list[Path], given: list[Role] | None, separate: bool, *, whole_folder: bool
) -> Iterator[Sample]:
    manifest = next((path for path in folder.iterdir() if path.name.lower() == MANIFEST_NAME), None)
    if manifest and not separate:
        listed = list(_samples_in_manifest(manifest, files))
        yield from listed
        described = {_identity(path) for sample in listed for path in sample.files}
        files, whole_folder = [path for path in files if _identity(path) not in described], False
    names = {path: parse_name(_telling_name(path)) for path in files}
    stacks = [path for path in files if _holds_several_frames(path) and not names[path].light]
    alone = files if separate else stacks
    file_sets = [file_set for path in alone for file_set in group_files({path: names.pop(path)}, None)]
    file_sets += group_files(names, given)
    for file_set in file_sets:
        yield _sample(_location(folder, file_set, whole_folder and len(file_sets) == 1), file_set, given)


def _stem(path: Path) -> str:
    return re.sub(r"\.ome$", "", path.stem, flags=re.IGNORECASE)


def _telling_name(path: Path) -> str:
    folder = absolute_path(path).parent
    return f"{folder.name} {_stem(path)}" if _names_only_the_light(folder) else _stem(path)


def _samples_in_manifest(manifest: Path, files: list[Path]) -> Iterator[Sample]:
    wanted = set(map(_identity, files))
    beside = images_in(manifest.parent)
    try:
        listed = read_manifest(manifest, beside)
    except EcpnError as error:
        yield Sample(manifest.parent.name, tuple(files), (), manifest.parent, str(error))
        return
    for name, roles in listed.items():
        if wanted.isdisjoint(map(_identity, roles)):
            continue
        location = manifest.parent / re.sub(r"[/\\]", "_", name) if name else manifest.parent
        try:
            frames = [frame for path in roles for frame in _frames_in(path, None, roles[path], manifest.name)]
            yield _from_frames(location, frames)
        except EcpnError as error:
            yield Sample(location.name, tuple(roles), (), location, str(error))


def _holds_several_frames(path: Path) -> bool:
    try:
        return path.suffix.lower() not in (".jpg", ".jpeg", ".png") and len(list_parts(path)) > 1
    except EcpnError:
        return False  # reported with its sample


def _location(folder: Path, file_set: FileSet, fills_folder: bool) -> Path:
    first, *others = map(absolute_path, file_set.roles)
    if not others:
        return first.parent / _stem(first)
    if fills_folder or not file_set.words:
        return folder
    # The shared words, with the punctuation that they had if they stand together.
    together = re.search(r"[\W_]*".join(map(re.escape, file_set.words)), first.stem)
    return folder / (together[0] if together else "_".join(file_set.words))


def _sample(location: Path, file_set: FileSet, given: list[Role] | None) -> Sample:
    try:
        if file_set.problem:
            raise EcpnError(file_set.problem)
        frames = [frame for path, role in file_set.roles.items() for frame in _frames_in(path, role, given)]
        return _from_frames(location, frames)
    except EcpnError as error:
        return Sample(location.name, tuple(file_set.roles), (), location, str(error))


def _frames_in(
    path: Path, named: Role | None, given: list[Role] | None, source: str = "--angles"
) -> list[Frame]:
    """A file's frames. Their roles come from its name, its pages' labels or the user."""
    if given and named:
        given = [role for role in given if role.light == named.light] or None
    parts = list_parts(path, expected=len(given) if given else None)
    labelled = roles_in_labels([part.label for part in parts])
    if len(parts) == 1 and (named or not given or len(given) > 1):
        roles = [named or (labelled[0] if labelled else Role())]
    elif given and len(given) == len(parts):
        roles = given
    elif labelled or named:
        roles = labelled or [Role(named.light) for _ in parts if named]
    elif given:
        raise EcpnError(f"{path}: holds {len(parts)} frames, but {source} describes {len(given)}")
    else:
        example = example_roles(len(parts))
        raise EcpnError(
            f"{path}: its {len(parts)} frames are not labelled; say what they are, as in --angles {example}"
        )
    return [Frame(path, part, role) for part, role in zip(parts, roles, strict=True)]


def _from_frames(location: Path, frames: list[Frame]) -> Sample:
    files = tuple(dict.fromkeys(frame.path for frame in frames))
    used = [frames[index] for index in reading_order([frame.role for frame in frames])]
    require_within_limits(location, [frame.part.shape for frame in used])
    return Sample(location.name, files, tuple(used), location)
