"""`result.json`: a sample's origin and statistics, and the state in which its folder was left."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import Stamp, checksum_with_siblings, write_whole
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.parts import Part
from ecpn_jax.io.paths import natural_order, relative_path
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import FORMAT_VERSION, MARKER, RECORD
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.roles import Role
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Frame
from ecpn_jax.scale import Gauge, Scale

Checksums = dict[str, list[str]]
"""By file name. A file has two while it is being replaced."""


class Start(NamedTuple):
    """What a person's edits began from.

    Attributes:
      labels: the checksum of labels.tif as it was first written, if that is known.
      read_as: the kind that another tool's labels were taken for.
      fingerprint: of the batch's job that finds those labels within this mask, if there is one.
      mask, has_own_mask: the checksum of mask.png, or None for none; and whether that was a person's.
    """

    labels: str | None
    read_as: float | str | None
    fingerprint: str | None
    mask: str | None
    has_own_mask: bool


_NOT_STORED = ("folder", "name", "has_travelled", "stamps")
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "quadrat": lambda entry: Quadrat(**entry),
    "gauge": Gauge.from_json,
    "replaced_scale": Scale.from_json,
    "start": lambda entry: Start(**entry),
}


@dataclass(frozen=True, kw_only=True)
class Record(Origin):
    """One sample's entry.

    Attributes:
      format, version: of the folder, and of the ecpn-jax that wrote it.
      finished: False while its files are being replaced.
      fingerprint: of the input and settings of the batch that these results answer, if there is one.
      sample_name: the sample's own, which may not have been free or fit to name a folder.
      former_names: those that the sample had before, the latest first.
      folder_name: the one that we gave, or "" if the user did. A folder with another was renamed by the user.
      stamps: of the sources, when they last had their checksums.
      has_travelled: the folder was copied or moved since it was written, with or without its sources.
      corrected_in: the file in the folder that a person edited, if any.
      has_own_mask, has_own_pores: mask.png, and pores.png, is a person's.
      predictions: the checksum of the file of predictions that the tables account for.
      start: None in formats 1 and 2.
      checksums: of the files of labels that the tables already account for.
      written: the checksums of our other files, and of the mask. None in formats 1 and 2.
      passed_over: the checksums of a person's backups and earlier corrections, which are no new edits.
      conventions, summary, plots: see `Analysis`. The summary has the flags too.
    """

    folder: Path
    format: int = FORMAT_VERSION
    version: str
    finished: bool
    fingerprint: str | None
    sample_name: str | None = None
    former_names: list[str] = field(default_factory=list)
    folder_name: str | None = None
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    has_travelled: bool = False
    corrected_in: str | None
    has_own_mask: bool = False
    has_own_pores: bool = False
    predictions: str | None = None
    start: Start | None = None
    checksums: Checksums
    written: Checksums | None = None
    passed_over: list[str] = field(default_factory=list)
    conventions: dict[str, Any]
    summary: dict[str, Any]
    plots: dict[str, Any]

    @property
    def own_name(self) -> str:
        return self.sample_name or self.name

    @property
    def has_fabric(self) -> bool:
        """False for results from before pores and contacts were measured."""
        return "contacts_per_grain" in self.summary

    @property
    def measured_area_px(self) -> int:
        """On the sample, in the pixels that were measured."""
        return round(self.summary[f"sample_area_{self.summary['unit']}2"] / (self.pixel_size_mm or 1) ** 2)

    def renamed(self, sample_name: str) -> Self:
        former = [name for name in (self.own_name, *self.former_names) if name != sample_name]
        return replace(self, sample_name=sample_name, former_names=former)

    def accounts_for(self, path: Path) -> bool:
        """Whether this is one of the folder's editable files, just as the tables have it."""
        known = self.checksums.get(path.name, ()) if path.parent.resolve() == self.folder else ()
        return bool(known) and checksum_with_siblings(path) in known


def result_folders(path: Path) -> list[Path]:
    """The samples' folders in an output folder, by name; or the one that `path` is. Empty for other paths."""
    if (path / RECORD).is_file():
        return [path]
    if not (path / MARKER).is_file():
        return []
    read_versioned(path / MARKER, FORMAT_VERSION)
    return sorted((folder for folder in path.iterdir() if (folder / RECORD).is_file()), key=natural_order)


def write_record(record: Record) -> None:
    entries = {name: value for name, value in vars(record).items() if name not in _NOT_STORED}
    entries["frames"] = _frame_entries(record)
    entries["sources"] = _source_entries(record)
    entries["quadrat"] = record.quadrat and asdict(record.quadrat)
    entries["replaced_scale"] = record.replaced_scale and record.replaced_scale.as_json()
    entries["start"] = record.start and record.start._asdict()
    write_whole(record.folder / RECORD, encode_versioned(entries.pop("format"), entries))


def amend_record(record: Record) -> None:
    """Store its names, its group and where its sources are, and leave all else in the format that it has.

    The caller must have held the sample's lock since the record was read.
    """
    with sample_lock(record.folder):
        version, entries = read_versioned(record.folder / RECORD, FORMAT_VERSION)
        entries |= {
            name: getattr(record, name) for name in ("sample_name", "former_names", "folder_name", "group")
        }
        if record.pixels_checksum:  # by which alone a frame is followed to another part of a file
            entries["frames"] = _frame_entries(record)
        entries["sources"] = _source_entries(record)
        write_whole(record.folder / RECORD, encode_versioned(version, entries))


def put_in_group(record: Record, group: str | None) -> Record:
    """It changes none of the sample's own numbers."""
    if group != record.group:
        amend_record(record := replace(record, group=group))
    return record


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no results."""
    if not (folder / RECORD).is_file():
        return None
    version, entries = read_versioned(folder / RECORD, FORMAT_VERSION)
    try:
        entries = _from_format_1(entries) if version == 1 else entries
        found = {_find(source, folder): source for source in entries["sources"]}
        sources = {path: source["sha256"] for path, source in found.items()}
        entries["stamps"] = {path: Stamp(*each["stamp"]) for path, each in found.items() if each.get("stamp")}
        entries["has_travelled"] = any(
            (str(path), relative_path(path, folder)) != (each["path"], each["from_here"])
            for path, each in found.items()
        )
        frames = tuple(
            Frame(list(sources)[frame["source"]], Part(**_tupled(frame["part"])), Role(**frame["role"]))
            for frame in entries["frames"]
        )
        entries |= {"sources": sources, "frames": frames, **vars(Grid.parse(entries))}
        entries |= {name: parse(entries[name]) for name, parse in _PARSERS.items() if entries.get(name)}
        entries["classes"] = tuple(map(tuple, entries.get("classes", ())))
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


def _frame_entries(record: Record) -> list[dict[str, Any]]:
    return [
        {"source": list(record.sources).index(path), "part": part._asdict(), "role": role._asdict()}
        for path, part, role in record.frames
    ]


def _source_entries(record: Record) -> list[dict[str, Any]]:
    return [
        {
            "path": str(path),
            "from_here": relative_path(path, record.folder),
            "sha256": digest,
            "stamp": record.stamps.get(path),
        }
        for path, digest in record.sources.items()
    ]


def _find(source: dict[str, str], folder: Path) -> Path:
    """The images may have moved together with their results."""
    recorded, beside = Path(source["path"]), (folder / source["from_here"]).resolve()
    return beside if not recorded.exists() and beside.exists() else recorded


def _tupled(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entries.items()}
