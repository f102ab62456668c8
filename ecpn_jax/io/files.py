"""Files that appear whole or not at all, and their checksums."""

import contextlib
import hashlib
import secrets
from collections.abc import Iterator
from pathlib import Path

PARTIAL_FILES = ".*.partial"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block ends well."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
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
