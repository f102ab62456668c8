"""The image files under the paths that a user gives, without results, masks and hidden files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import SUFFIXES

_MASK_ENDING = re.compile(r"_(cp_)?masks?$", re.IGNORECASE)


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
        masks = {path for path in images if masked_name(path) != path.stem and masked_name(path) in stems}
        yield from (path for path in images if path not in masks)


def images_in(folder: Path) -> list[Path]:
    """Without those in its subfolders."""
    paths = (path for path in folder.iterdir() if path.name[0] != "." and path.suffix.lower() in SUFFIXES)
    return [path for path in paths if not path.is_dir()]


def mask_files(given: Path) -> list[Path]:
    """One mask, or a folder's. Where they lie among the images, they are those named like `a_mask.png`."""
    if not given.exists():
        raise EcpnError(f"{given}: no such file or folder")
    images = images_in(given) if given.is_dir() else [given]
    return [path for path in images if masked_name(path) != path.stem] or images


def masked_name(path: Path) -> str:
    """What a mask belongs to: `a` for both `a.png` and `a_mask.png`."""
    return _MASK_ENDING.sub("", path.stem)


def _refuse_folder(error: OSError) -> None:
    raise EcpnError(f"{error.filename}: cannot be read: {error.strerror}")


def _is_result(folder: Path) -> bool:
    """Whether this is a sample's folder of results, finished or not."""
    return (folder / "result.json").exists() and (
        (folder / "labels.tif").exists() or (folder.parent / "ecpn-results.json").exists()
    )
