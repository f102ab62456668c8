"""From the paths that a user gives to named samples, reading no more than headers."""

import dataclasses
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.grouping import Group, group_files, natural_order
from ecpn_jax.io.images import SUFFIXES, Part, list_parts, require_within_limits
from ecpn_jax.io.manifest import MANIFEST_NAME, read_manifest
from ecpn_jax.io.names import Role, parse_name, parse_roles, roles_in_labels
from ecpn_jax.io.sheets import comparable


class Frame(NamedTuple):
    path: Path
    part: Part
    role: Role


@dataclass(frozen=True)
class Sample:
    """One field of view.

    Attributes:
      name: unique among the samples found together, and fit to name a folder.
      files: all its files.
      frames: those to read: the plane-light one first, then the crossed ones by angle.
      location: the path that it is named after, without a suffix.
      problem: why it cannot be read, if the headers already show that.
    """

    name: str
    files: tuple[Path, ...]
    frames: tuple[Frame, ...]
    location: Path
    problem: str | None = None


def find_samples(
    paths: Iterable[Path | str],
    *,
    angles_deg: str | Sequence[float | str] | None = None,
    separate: bool = False,
) -> list[Sample]:
    """The samples in any mix of files and nested folders.

    Args:
      paths: files and folders.
      angles_deg: what each frame is, where names only number them: "ppl,0,30,60" or `["ppl", 0, 30, 60]`.
      separate: take every file as a sample of its own.
    """
    roots = [Path(path) for path in paths]
    given = None if angles_deg is None else parse_roles(angles_deg)
    folders = defaultdict[Path, list[Path]](list)
    for path in {path.resolve(): path for root in roots for path in _image_files(root)}.values():
        folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link keeps the name that the user sees)
        folders[folder.parent if _names_only_the_light(folder) else folder].append(path)
    if not folders:
        raise EcpnError(f"{', '.join(map(str, roots))}: no JPEG, PNG, BMP or TIFF images found")
    picked = {root for root in roots if root.is_file()}
    samples = []
    for folder, files in folders.items():
        files.sort(key=natural_order)
        samples += _samples_in(folder, files, given, separate, whole_folder=picked.isdisjoint(files))
    return _named_apart(sorted(samples, key=lambda sample: natural_order(sample.location)))


def _image_files(root: Path) -> Iterator[Path]:
    if not root.exists():
        raise EcpnError(f"{root}: no such file or folder")
    if not root.is_dir():
        if not (_is_output(root.parent) and root.stem in ("labels", "edges", "overlay")):
            yield root
        return
    seen = set()
    for top, subfolders, files in os.walk(root, followlinks=True, onerror=_refuse_folder):
        folder = Path(top)
        if folder.resolve() in seen or _is_output(folder):
            subfolders.clear()
            continue
        seen.add(folder.resolve())
        truth = {"labels"} if "images" in subfolders else set()
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in truth)
        images = (folder / name for name in files if not name.startswith("."))
        yield from (path for path in images if path.suffix.lower() in SUFFIXES)


def _refuse_folder(error: OSError) -> None:
    raise EcpnError(f"{error.filename}: cannot be read: {error.strerror}")


def _is_output(folder: Path) -> bool:
    """Whether this is a sample's folder of results, finished or not."""
    marked = (folder / "result.json").exists() or (folder.parent / "ecpn-results.json").exists()
    return marked and any((folder / name).exists() for name in ("labels.tif", "edges.png", "overlay.jpg"))


def _names_only_the_light(folder: Path) -> bool:
    """As in `ppl/a.jpg` beside `xpl/a.jpg`."""
    name = parse_name(folder.name)
    return bool(name.light or name.angle_deg is not None) and not name.words_without(name.after_light)


def _samples_in(
    folder: Path, files: list[Path], given: list[Role] | None, separate: bool, *, whole_folder: bool
) -> Iterator[Sample]:
    manifest = next(
        (path for path in folder.glob("*.[cC][sS][vV]") if path.name.lower() == MANIFEST_NAME), None
    )
    if manifest and not separate:
        yield from _samples_in_manifest(manifest, files)
        return
    names = {}
    for path in files:
        parent = path.absolute().parent
        stem = re.sub(r"\.ome$", "", path.stem, flags=re.IGNORECASE)
        names[path] = parse_name(f"{parent.name} {stem}" if _names_only_the_light(parent) else stem)
    stacks = [path for path in files if _holds_several_frames(path) and not names[path].light]
    alone = files if separate else stacks
    groups = [group for path in alone for group in group_files({path: names.pop(path)}, None)]
    groups += group_files(names, given)
    for group in groups:
        yield _sample(_location(folder, group, whole_folder and len(groups) == 1), group, given)


def _samples_in_manifest(manifest: Path, files: list[Path]) -> Iterator[Sample]:
    wanted = {path.resolve() for path in files}
    beside = [path for path in manifest.parent.iterdir() if path.suffix.lower() in SUFFIXES]
    for name, roles in read_manifest(manifest, beside).items():
        if wanted.isdisjoint(path.resolve() for path in roles):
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


def _location(folder: Path, group: Group, fills_folder: bool) -> Path:
    first, *others = (Path(os.path.abspath(path)) for path in group.roles)  # noqa: PTH100
    if not others:
        return first.parent / re.sub(r"\.ome$", "", first.stem, flags=re.IGNORECASE)
    if fills_folder or not group.words:
        return folder
    # The shared words, with the punctuation that they had if they stand together.
    together = re.search(r"[\W_]*".join(map(re.escape, group.words)), first.stem)
    return folder / (together[0] if together else "_".join(group.words))


def _sample(location: Path, group: Group, given: list[Role] | None) -> Sample:
    try:
        if group.problem:
            raise EcpnError(group.problem)
        frames = [frame for path, role in group.roles.items() for frame in _frames_in(path, role, given)]
        return _from_frames(location, frames)
    except EcpnError as error:
        return Sample(location.name, tuple(group.roles), (), location, str(error))


def _frames_in(
    path: Path, named: Role | None, given: list[Role] | None, source: str = "--angles"
) -> list[Frame]:
    """A file's frames. Their roles come from its name, its pages' labels or the user."""
    if given and named:
        given = [role for role in given if role.light == named.light] or None
    parts = list_parts(path, expected=len(given) if given else None)
    labelled = roles_in_labels([part.label for part in parts])
    if len(parts) == 1 and not (given and len(given) == 1 and not named):
        roles = [named or (labelled[0] if labelled else Role())]
    elif given and len(given) == len(parts):
        roles = given
    elif labelled or named:
        roles = labelled or [Role(named.light) for _ in parts if named]
    elif given:
        raise EcpnError(f"{path}: holds {len(parts)} frames, but {source} describes {len(given)}")
    else:
        example = ",".join(["ppl", *(str(15 * i) for i in range(len(parts) - 1))])
        raise EcpnError(
            f"{path}: its {len(parts)} frames are not labelled; say what they are, as in --angles {example}"
        )
    return [Frame(path, part, role) for part, role in zip(parts, roles, strict=True)]


def _from_frames(location: Path, frames: list[Frame]) -> Sample:
    files = tuple(dict.fromkeys(frame.path for frame in frames))
    by_angle = sorted(frames, key=lambda frame: frame.role.angle_deg or 0)
    planes = [frame for frame in by_angle if frame.role.light == "plane"]
    used = planes[:1] + [frame for frame in by_angle if frame.role.light == "crossed"]
    require_within_limits(location, [frame.part.shape for frame in used])
    return Sample(location.name, files, tuple(used), location)


def longer_names(sample: Sample) -> list[str]:
    """Names for a sample, from the plainest to those that add its folders and its suffix."""
    parts = sample.location.parts[1:] or ("sample",)
    names = ["_".join(parts[-count:]) for count in range(1, len(parts) + 1)]
    return [re.sub(r"^\.+$", "_", name) for name in names]


def _named_apart(samples: list[Sample]) -> list[Sample]:
    """Lengthen every name that two samples share, by the suffix or the folders that tell them apart."""
    places = Counter(comparable(str(sample.location)) for sample in samples)
    choices: Mapping[int, list[str]] = {
        index: [
            name + sample.files[0].suffix.replace(".", "_") * (places[comparable(str(sample.location))] > 1)
            for name in longer_names(sample)
        ]
        for index, sample in enumerate(samples)
    }
    while True:
        counts = Counter(comparable(names[0]) for names in choices.values())
        shared = [names for names in choices.values() if counts[comparable(names[0])] > 1]
        if not shared:
            return [dataclasses.replace(samples[index], name=names[0]) for index, names in choices.items()]
        if all(len(names) == 1 for names in shared):  # they differ only in letter case
            for number, names in enumerate(shared, start=1):
                names[0] = f"{names[0].rpartition('_')[2]}_{number}"
        for names in shared:
            del names[: len(names) > 1]
