"""The JSON files of annotation tools, told from each other and from GeoJSON by their content."""

import contextlib
import functools
import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import version_of
from ecpn_jax.io.outlines import coco, labelme
from ecpn_jax.io.outlines.polygons import Drawing
from ecpn_jax.io.paths import comparable


def is_annotation(path: Path) -> bool:
    """Whether it is labelme's or COCO's. A damaged file may be, and says so when it is read."""
    try:
        return path.suffix.lower() == ".json" and any(each is not None for each in _load(path))
    except EcpnError:
        return True


def images_listed(path: Path) -> list[str]:
    """The file names of a COCO file's images. Any other file lists none."""
    with contextlib.suppress(EcpnError):
        return list(_load(path)[1] or ()) if path.suffix.lower() == ".json" else []
    return []


def as_path(listed: str) -> Path:
    """A listed file name, whichever system wrote it."""
    return Path(PureWindowsPath(listed).as_posix())


def read_annotation(path: Path, image: str | None) -> Drawing:
    """`image` is the name, with or without its suffix, of the one to read where a file lists several."""
    shapes, entries = _load(path)
    with _naming_faults(path):
        if entries is None:
            return labelme.drawing_of(shapes or {})
        if image in entries:
            return coco.drawing_of(entries[image])
        fitting = [name for name in entries if comparable(as_path(name).stem) == comparable(image or "")]
        if len(names := fitting or list(entries)) != 1:
            raise EcpnError(f"{path}: lists {len(entries)} images, and not just one of them is '{image}'")
        return coco.drawing_of(entries[names[0]])


def _load(path: Path) -> tuple[dict[str, Any] | None, dict[str, coco.Entry] | None]:
    """labelme's document, or COCO's entries, or neither."""
    return _load_as_of(path.absolute(), version_of(path))


@functools.lru_cache(maxsize=2)  # a COCO file is asked for each of its images
def _load_as_of(path: Path, _: object) -> tuple[dict[str, Any] | None, dict[str, coco.Entry] | None]:
    with _naming_faults(path):
        document = json.loads(path.read_bytes())
        members = document.keys() if isinstance(document, dict) else set()
        if members >= {"images", "annotations"}:
            return None, coco.entries_of(document)
        return document if "shapes" in members else None, None


@contextlib.contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except EcpnError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise EcpnError(f"{path}: is not valid labelme, COCO or GeoJSON: {cause}") from None
