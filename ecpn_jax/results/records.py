"""`result.json`: a sample's origin and statistics, and the state in which its folder was left."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, write_whole
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.parts import Part
from ecpn_jax.io.paths import natural_order
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import FORMAT_VERSION, MARKER, RECORD
from ecpn_jax.roles import Role
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Frame


@dataclass(frozen=True, kw_only=True)
class Record(Origin):
    """One sample's entry.

    Attributes:
      format, version: of the folder, and of the ecpn-jax that wrote it.
      finished: False while its files are being replaced.
      fingerprint: of the input and settings of the batch that these results answer, if there is one.
      corrected_in: the file in the folder that a person edited, if any.
      checksums: the contents of each editable file that the tables already account for.
      conventions, summary, plots: see `Analysis`. The summary has the flags too.
    """

    folder: Path
    format: int = FORMAT_VERSION
    version: str
    finished: bool
    fingerprint: str | None
    corrected_in: str | None
    checksums: dict[str, list[str]]
    conventions: dict[str, Any]
    summary: dict[str, Any]
    plots: dict[str, Any]

    def accounts_for(self, path: Path) -> bool:
        """Whether this is one of the folder's editable files, just as the tables have it."""
        return path.parent.resolve() == self.folder and checksum(path) in self.checksums.get(path.name, ())


def result_folders(path: Path) -> list[Path]:
    """The samples' folders in an output folder, by name; or the one that `path` is. Empty for other paths."""
    if (path / RECORD).is_file():
        return [path]
    if not (path / MARKER).is_file():
        return []
    read_versioned(path / MARKER, FORMAT_VERSION)
    return sorted((folder for folder in path.iterdir() if (folder / RECORD).is_file()), key=natural_order)


def write_record(record: Record) -> None:
    entries = {name: value for name, value in vars(record).items() if name not in ("folder", "name")}
    entries["frames"] = [
        {"source": list(record.sources).index(path), "part": part._asdict(), "role": role._asdict()}
        for path, part, role in record.frames
    ]
    entries["sources"] = [
        {"path": str(path), "from_here": _relative(path, record.folder), "sha256": digest}
        for path, digest in record.sources.items()
    ]
    write_whole(record.folder / RECORD, encode_versioned(entries.pop("format"), entries))


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no results."""
    if not (folder / RECORD).is_file():
        return None
    version, entries = read_versioned(folder / RECORD, FORMAT_VERSION)
    try:
        entries = _from_format_1(entries) if version == 1 else entries
        sources = {_find(source, folder): source["sha256"] for source in entries["sources"]}
        frames = tuple(
            Frame(list(sources)[frame["source"]], Part(**_tupled(frame["part"])), Role(**frame["role"]))
            for frame in entries["frames"]
        )
        entries |= {"sources": sources, "frames": frames, **vars(Grid.parse(entries))}
        entries.pop("epsg", None)  # formats 1 and 2 have it in place of `crs`
        return Record(folder=folder.resolve(), name=folder.resolve().name, format=version, **entries)
    except (LookupError, TypeError) as error:
        raise EcpnError(f"{folder / RECORD}: is damaged ({error})") from None


def _from_format_1(entries: dict[str, Any]) -> dict[str, Any]:
    """There, an empty fingerprint marks an unfinished folder, and "measured" one that answers no batch."""
    fingerprint, settings = entries["fingerprint"], dict(entries["settings"])
    return entries | {
        "finished": bool(fingerprint),
        "fingerprint": None if fingerprint in ("", "measured") else fingerprint,
        "aligned": settings.pop("align", True),
        "settings": {name: value for name, value in settings.items() if name != "pixel_size_mm"},
    }


def _relative(path: Path, folder: Path) -> str:
    folder = folder.resolve()
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()


def _find(source: dict[str, str], folder: Path) -> Path:
    """The images may have moved together with their results."""
    recorded, beside = Path(source["path"]), (folder / source["from_here"]).resolve()
    return beside if not recorded.exists() and beside.exists() else recorded


def _tupled(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entries.items()}
