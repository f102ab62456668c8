"""Our files give way to new ones. If a person has changed one, it is kept under another name."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, replacing
from ecpn_jax.results.notes import note

KEPT_NAME = re.compile(r".*\.earlier-[0-9a-f]{8}\.\w+")


def set_aside(path: Path) -> None:
    _say_kept(path, path.replace(_kept_path(path)))


def keep_copy(path: Path) -> None:
    with replacing(kept := _kept_path(path)) as partial:
        shutil.copyfile(path, partial)
    _say_kept(path, kept)


def refuse_locked(paths: Sequence[Path]) -> None:
    """Name the files that could not be replaced, if there are any."""
    if paths:
        raise EcpnError(
            f"{', '.join(map(str, paths))}: cannot be replaced, being open in another program such as Excel, "
            "or read-only; close it and run the command again"
        )


def _kept_path(path: Path) -> Path:
    """Named by content, so that one version is kept only once."""
    return path.with_name(f"{path.stem}.earlier-{checksum(path)[:8]}{path.suffix}")


def _say_kept(path: Path, kept: Path) -> None:
    note(path, f"your version is kept as {kept.name}")
