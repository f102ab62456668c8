"""Files that appear whole or not at all, and their checksums."""

import contextlib
import functools
import hashlib
import secrets
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

PARTIAL_FILES = ".*.partial"


class Stamp(NamedTuple):
    """What tells, without reading it, that a file is still the one that it was."""

    size: int
    modified_ns: int
    inode: int


def partial_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.partial")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block ends well."""
    partial = partial_beside(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum_with_siblings(path: Path) -> str:
    """A shapefile is several files, and a GeoPackage that is still open has its last edits in a second."""
    endings = {".shp": (".dbf", ".prj"), ".gpkg": (".gpkg-wal",)}.get(path.suffix.lower(), ())
    siblings = [file for file in map(path.with_suffix, endings) if file.is_file() and file.stat().st_size]
    parts = [checksum(file) for file in (path, *siblings)]
    return hashlib.sha256("".join(parts).encode()).hexdigest() if siblings else parts[0]


def remembered_checksum(path: Path) -> str:
    """For a file that is asked about again and again."""
    return _checksum_as_of(path.resolve(), version_of(path))


def version_of(path: Path) -> Hashable:
    """A key under which to remember what was read from a file, until it changes."""
    return stamp_of(path), path.stat().st_ctime_ns


def stamp_of(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ino)


@functools.lru_cache(maxsize=1 << 16)
def _checksum_as_of(path: Path, _: Hashable) -> str:
    return checksum(path)
