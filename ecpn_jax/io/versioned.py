"""JSON files that state their format's version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError


def encode_versioned(version: int, entries: Mapping[str, Any], *, indent: int | None = None) -> str:
    return json.dumps({"format": version, **entries}, indent=indent, default=str)


def read_versioned(path: Path, newest: int) -> tuple[int, dict[str, Any]]:
    """The file's version and its other entries."""
    try:
        entries = json.loads(path.read_bytes())
        version = entries.pop("format")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise EcpnError(f"{path}: is damaged, or was not written by ecpn") from None
    if version not in range(1, newest + 1):
        raise EcpnError(f"{path}: has format {version}, but this ecpn reads up to {newest}; upgrade ecpn-jax")
    return version, entries
