"""The image files under the paths that a user gives, without results, labels, masks and hidden files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import SUFFIXES, UNREADABLE_SUFFIXES
from ecpn_jax.layout import LABELS, MARKER, RECORD

_COMPANION_ENDING = re.compile(r"(?i)(?:[_ .-](?:cp_)?(?:masks?|labels?|pred(?:ictions?)?|rois(?:et)?))+$")


def image_files(root: Path) -> Iterator[Path]:
    """A file is taken whatever its suffix; a folder is searched at every depth."""
    if not root.exists():
        raise EcpnError(f"{root}: no such file or folder")
    if not root.is_dir():
        if not _is_result(root.parent):
            yield root
        return
    seen = set()
    for top, subfolders, _ in os.walk(root, followlinks=True, onerror=_refuse_folder):
        folder = Path(top)
        if folder.resolve() in seen or _is_result(folder):
            subfolders.clear()
            continue
        seen.add(folder.resolve())
        truth = "labels" if "images" in map(str.lower, subfolders) else None
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name.lower() != truth)
        images = images_in(folder)
        stems = {path.stem for path in images}
        labels = {path for path in images if is_named_after_image(path) and image_name(path.stem) in stems}
        yield from (path for path in images if path not in labels)
        # These cannot be read, but must be reported unless they have been exported.
        yield from (path for path in images_in(folder, UNREADABLE_SUFFIXES) if path.stem not in stems)


def images_in(folder: Path, suffixes: frozenset[str] = SUFFIXES) -> list[Path]:
    """Without those in its subfolders."""
    paths = (path for path in folder.iterdir() if path.name[0] != "." and path.suffix.lower() in suffixes)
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


def _refuse_folder(error: OSError) -> None:
    raise EcpnError(f"{error.filename}: cannot be read: {error.strerror}")


def _is_result(folder: Path) -> bool:
    """Whether this is a sample's folder of results, finished or not."""
    return (folder / RECORD).exists() and ((folder / LABELS).exists() or (folder.parent / MARKER).exists())
