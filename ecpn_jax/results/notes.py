"""What a user should know of their files, though nothing failed. The commands print these lines."""

import logging
from pathlib import Path

NOTES = logging.getLogger("ecpn_jax.notes")


def note(path: Path, message: str) -> None:
    here = Path.cwd()
    NOTES.warning("%s: %s", path.relative_to(here) if here in path.parents else path, message)
