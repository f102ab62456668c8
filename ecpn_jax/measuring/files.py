"""From the paths given to `ecpn measure` to named label files, and the images that they were drawn on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import images, masks
from ecpn_jax.io.outlines.annotations import as_path, images_listed, is_annotation
from ecpn_jax.io.paths import comparable, natural_order
from ecpn_jax.layout import MARKER, RECORD
from ecpn_jax.results.claims import pieces_of
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import read_record, result_folders
from ecpn_jax.samples.walking import image_name, is_named_after_image


class LabelFile(NamedTuple):
    """A sample's name, and its file of labels or its folder of results. A COCO file has an `entry` for it."""

    name: str
    path: Path
    entry: str | None = None


def find_label_files(paths: Iterable[Path]) -> list[LabelFile]:
    """The label files in any mix of files, folders of labels and folders of results."""
    found = list({path.resolve(): path for root in paths for path in _label_paths(root)}.values())
    names = {(path, entry): as_path(entry).stem for path in found for entry in images_listed(path)}
    names = {(path, ""): _name(path) for path in found if not images_listed(path)} | names
    for path, entry in _sharing_names(names):
        whole = as_path(entry) if entry else path.resolve()
        names[path, entry] = f"{whole.parent.name or path.stem}_{whole.name.replace('.', '_')}"
    if clashing := _sharing_names(names):
        raise EcpnError(
            f"{clashing[0][0]}: has the name of another label file; measure them into two folders"
        )
    return [LabelFile(name, path, entry or None) for (path, entry), name in names.items()]


def output_around(files: Sequence[LabelFile]) -> Path:
    """The output folder that holds all of these, to measure them in place."""
    folders = {(path if path.is_dir() else path.parent).resolve() for _, path, _ in files}
    if len({folder.parent for folder in folders}) != 1 or not all(map(read_record, folders)):
        raise EcpnError("say where to write the results, as in -o out")
    out = folders.pop().parent
    return out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out


def image_beside(labels: LabelFile) -> Path | None:
    """The image of the same name, next to the labels or in `images` beside their folder."""
    stem, folder = image_name(labels.name), labels.path.absolute().parent
    places = (folder, folder / "images", folder.parent / "images")
    if labels.entry:
        listed = (place / as_path(labels.entry) for place in (*places, folder.parent))
        return next(
            (
                path
                for path in listed
                if path.is_file() and path.resolve().is_relative_to(folder.parent.resolve())
            ),
            None,
        )
    suffixes = [case(suffix) for suffix in sorted(images.SUFFIXES) for case in (str.lower, str.upper)]
    # Next to a label image, a PNG or TIFF of the very same name may be a second copy of it.
    is_distinct = stem != labels.name or masks.is_drawing(labels.path)
    for place in places:
        for path in (
            place / f"{stem}{ending}{suffix}" for ending in ("", "_image", ".ome") for suffix in suffixes
        ):
            if path.is_file() and (is_distinct or place != folder or path.suffix.lower().startswith(".jp")):
                return path
    return None


def _label_paths(root: Path) -> Iterator[Path]:
    if not root.exists():
        raise EcpnError(f"{root}: no such file or folder")
    if root.is_file():
        yield root
    elif (root / RECORD).exists() or ((root / MARKER).exists() and not _holds_measured_files(root)):
        yield from result_folders(root)
    elif files := list(_label_files_under(root)):
        yield from files
    else:
        raise EcpnError(f"{root}: holds no label images, GeoJSON, ROI zips or results")


def _label_files_under(folder: Path) -> Iterator[Path]:
    """Its own; or if it has none, those of the folders in it that are not of images, pores or results."""
    if files := _label_files_in(folder) or _label_files_in(folder / "labels"):
        yield from files
        return
    others = ("images", "photos", *["pores"] * (folder / "labels").is_dir())
    for inner in sorted(folder.glob("[!.]*/"), key=natural_order):
        is_ours = (inner / MARKER).exists() or (inner / RECORD).exists()
        if not (is_ours or inner.is_symlink() or comparable(inner.name) in others):
            yield from _label_files_under(inner)


def _holds_measured_files(out: Path) -> bool:
    """As after `ecpn measure . -o .`. A picture that someone left among the results does not count."""
    files = _label_files_in(out)
    records = list(records_in(out)) if files else []
    measured = (piece.path for record in records for piece in pieces_of(record) if piece.is_labels)
    return bool(files) and (not records or any(path.parent == out.resolve() for path in measured))


def _label_files_in(folder: Path) -> list[Path]:
    """Where some files are named after images, the others are their images."""
    suffixes = masks.SUFFIXES - {".json"}
    files = [path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes or is_annotation(path)]
    marked = {path for path in files if is_named_after_image(path) or masks.is_drawing(path)}
    pictured = {comparable(image_name(_name(path))) for path in marked}
    pictured |= {comparable(as_path(entry).stem) for path in marked for entry in images_listed(path)}
    others = [
        p for p in files if comparable(_name(p).removesuffix("_image").removesuffix("_seg")) not in pictured
    ]
    return sorted(marked.union(others), key=natural_order)


def _name(path: Path) -> str:
    """A file in a folder of results belongs to that sample. QuPath keeps the image's suffix in the name."""
    if path.is_dir() or (path.parent / RECORD).exists():
        return (path if path.is_dir() else path.parent).resolve().name
    stem = Path(path.stem)
    return stem.stem if stem.suffix.lower() in images.SUFFIXES | {".ome"} else stem.name


def _sharing_names(names: dict[tuple[Path, str], str]) -> list[tuple[Path, str]]:
    counts = Counter(map(comparable, names.values()))
    return [source for source, name in names.items() if counts[comparable(name)] > 1]
