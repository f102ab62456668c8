"""Names and paths, compared and sorted as people do."""

import os
import re
import unicodedata
from pathlib import Path


def comparable(name: str) -> str:
    """A name without the differences of case and accent encoding that people and file systems ignore."""
    return unicodedata.normalize("NFKC", name).casefold()


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame 2 before frame 10."""
    return [int(run) if i % 2 else run for i, run in enumerate(re.split(r"(\d+)", str(path).casefold()))]


def absolute_path(path: Path) -> Path:
    """Without `..`, but with links under the names that the user sees."""
    return Path(os.path.normpath(path.absolute()))
