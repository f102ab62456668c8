"""The files under the paths that a user gives: images, and the reason why each other one is none."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import SUFFIXES, UNREADABLE_SUFFIXES
from ecpn_jax.layout import LABELS, MARKER, RECORD
from ecpn_jax.samples.shots import stem_of

_COMPANION_ENDING = re.compile(r"(?i)(?:[_ .-](?:cp_)?(?:masks?|labels?|pred(?:ictions?)?|rois(?:et)?))+$")
# What is read with an image, and what systems leave in folders.
_UNREMARKABLE = re.compile(
    r"(?i).*\.(?:jgw|jpgw|pgw|pngw|tfw|tifw|tiffw|bpw|wld|prj|aux\.xml|ovr|msk)"
    r"|frames\.(?:[ct]sv|xls[xm]?|ods)|\._.*|\.ds_store|thumbs\.db|desktop\.ini"
)
_EXPORTS = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".btf"})
_RESULTS = "results of ecpn"


def files_under(root: Path) -> Iterator[tuple[Path, str | None]]:
    """Each image with None, and each other file or folder with the reason. A given file is an image."""
    if not root.exists():
        raise EcpnError(f"{root}: no such file or folder")
    if not root.is_dir():
        yield root, _RESULTS if _is_result(root.parent) else None
        return
    seen = set()
    for top, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse_folder):
        folder = Path(top)
        if folder.resolve() in seen or _is_result(folder):
            yield from [(folder, _RESULTS)] * (folder.resolve() not in seen and not _is_output(folder.parent))
            subfolders.clear()
            continue
        seen.add(folder.resolve())
        truths = ("labels", "pores") if "images" in map(str.lower, subfolders) else ()
        left = {name: "hidden" for name in subfolders if name[0] == "."}
        left |= {
            name: f"{name.lower()} of the images beside it" for name in subfolders if name.lower() in truths
        }
        subfolders[:] = sorted(set(subfolders) - left.keys())
        files = _sorted_out([folder / name for name in names if not _UNREMARKABLE.fullmatch(name)])
        if _is_output(folder):
            yield folder, _RESULTS
            yield from ((path, reason) for path, reason in files if not reason)
        else:
            yield from ((folder / name, reason) for name, reason in left.items())
            yield from files


def identity(path: Path) -> Path:
    """The same for a file that is reached twice, but not for two links to one file."""
    return path.parent.resolve() / path.name


def images_in(folder: Path) -> list[Path]:
    """Without those in its subfolders."""
    paths = (path for path in folder.iterdir() if path.name[0] != "." and path.suffix.lower() in SUFFIXES)
    return [path for path in paths if not path.is_dir()]


def mask_files(given: Path) -> list[Path]:
    """One mask, or a folder's. Where they lie among the images, they are those named like `a_mask.png`."""
    if not given.exists():
        raise EcpnError(f"{given}: no such file or folder")
    images = images_in(given) if given.is_dir() else [given]
    return [path for path in images if path.stem.lower().endswith(("mask", "masks"))] or images


def image_name(name: str) -> str:
    """`photo` for a mask or labels named `photo`, `photo_mask` or `photo_labels`."""
    return _COMPANION_ENDING.sub("", name)


def is_named_after_image(path: Path) -> bool:
    return image_name(path.stem) != path.stem


def _sorted_out(files: list[Path]) -> Iterator[tuple[Path, str | None]]:
    """A photo that cannot be read counts as an image, so that its loss is a failure."""
    stems = {path.stem for path in files if path.suffix.lower() in SUFFIXES}
    exported = {stem_of(path) for path in files if path.suffix.lower() in _EXPORTS}
    for path in files:
        if path.name[0] == ".":
            yield path, "hidden"
        elif path.suffix.lower() not in SUFFIXES | UNREADABLE_SUFFIXES:
            yield path, "not named as an image"
        elif path.suffix.lower() not in _EXPORTS and path.stem in exported:
            yield path, "its export of the same name is read instead"
        elif is_named_after_image(path) and image_name(path.stem) in stems:
            yield path, "named as the mask or labels of another image"
        else:
            yield path, None


def _is_output(folder: Path) -> bool:
    return (folder / MARKER).exists()


def _refuse_folder(error: OSError) -> None:
    raise EcpnError(f"{error.filename}: cannot be read: {error.strerror}")


def _is_result(folder: Path) -> bool:
    """Whether this is a sample's folder of results, finished or not."""
    return (folder / RECORD).exists() and ((folder / LABELS).exists() or _is_output(folder.parent))
