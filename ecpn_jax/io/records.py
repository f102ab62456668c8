"""`result.json`: what a sample's folder of results was made from, and what a person has changed since."""

import dataclasses
import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import WorldTransform
from ecpn_jax.io.layout import GEOJSON, LABELS, MAP_GEOJSON, MARKER, RECORD, ROIS
from ecpn_jax.io.names import Role
from ecpn_jax.io.samples import Frame, Sample
from ecpn_jax.io.tiff import Part
from ecpn_jax.io.walking import natural_order

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Record:
    """One sample's entry.

    Attributes:
      frames: the image frames on whose grid the labels lie; none for a bare label file.
      sources: the SHA-256 of each file that the labels were made from.
      settings, details: what the method was told, and what it chose by itself.
      fingerprint: of input and settings together; empty until the folder is complete.
      corrected: a person's labels have replaced the method's.
      corrected_in: the file in the folder that the person edited, if any.
      checksums: the contents of each editable file that the tables already account for.
      conventions, summary, plots: see `ecpn_jax.grains.summarise`.
    """

    folder: Path
    shape: tuple[int, int]
    frames: tuple[Frame, ...] = ()
    sources: dict[Path, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, float] = field(default_factory=dict)
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    alignment_residual_px: float | None = None
    world_transform: WorldTransform | None = None
    epsg: int | None = None
    version: str = ""
    fingerprint: str = ""
    corrected: bool = False
    corrected_in: str | None = None
    checksums: dict[str, list[str]] = field(default_factory=dict)
    conventions: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    plots: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.folder.name

    def describe(self) -> str:
        """One line for the terminal."""
        count, unit, weighting = (self.summary[key] for key in ("grains", "unit", "weighting"))
        facts = [f"{count} grain{'s' * (count != 1)}{', as you corrected them' * self.corrected}"]
        if d50 := self.summary[f"d50_{weighting}_{unit}"]:
            facts.append(f"D50 {float(f'{d50:.3g}'):g} {unit} by {weighting}")
        if self.alignment_residual_px is not None:
            facts.append(f"frames aligned to {self.alignment_residual_px:.2f} px")
        return f"{self.name}: {'; '.join([*facts, *self.summary['flags']])}"

    def editable_names(self) -> list[str]:
        """Our exports, and the names under which ImageJ and QuPath offer to save them."""
        image = self.frames[0].path if self.frames else self.folder
        stems = (self.name, image.name, image.stem, image.stem.removesuffix(".ome"))
        offered = ["RoiSet.zip", *(f"{stem}.geojson" for stem in stems)]
        return list(dict.fromkeys([LABELS, GEOJSON, MAP_GEOJSON, ROIS, *offered]))

    def new_edits(self) -> list[Path]:
        """The editable files that have changed or appeared since the tables were written."""
        paths = (self.folder / name for name in self.editable_names())
        return [path for path in paths if path.exists() and not self.accounts_for(path)]

    def accounts_for(self, path: Path) -> bool:
        """Whether this is one of the folder's editable files, just as the tables have it."""
        return path.parent.resolve() == self.folder and checksum(path) in self.checksums.get(path.name, ())

    def correction(self) -> Path | None:
        """The file that holds a person's latest labels, if there is one."""
        edits = self.new_edits()
        if len(edits) > 1:
            raise EcpnError(
                f"{self.folder}: {' and '.join(path.name for path in edits)} were each edited; "
                "give the one that counts to `ecpn measure`"
            )
        earlier = [self.folder / name for name in (self.corrected_in, LABELS) if name and self.corrected]
        return next((path for path in edits + earlier if path.exists()), None)

    def labels_path(self) -> Path:
        """Where the best labels are, for `read_labels`: the correction, else the method's."""
        return self.correction() or self.folder / LABELS

    def sample(self) -> Sample:
        """The images under the labels, for `read_sample`."""
        if not self.frames:
            raise EcpnError(f"{self.folder}: these labels were measured without an image file")
        files = tuple(dict.fromkeys(frame.path for frame in self.frames))
        for path in files:
            if not path.is_file() or checksum(path) != self.sources[path]:
                raise EcpnError(f"{path}: has moved or changed since {self.folder} was written")
        return Sample(self.name, files, self.frames, self.folder)

    def to_json(self) -> str:
        entries = {item.name: getattr(self, item.name) for item in dataclasses.fields(self)[1:]}
        entries["frames"] = [
            {
                "source": list(self.sources).index(path.resolve()),
                "part": part._asdict(),
                "role": role._asdict(),
            }
            for path, part, role in self.frames
        ]
        entries["sources"] = [
            {"path": str(path), "from_here": _relative(path, self.folder), "sha256": digest}
            for path, digest in self.sources.items()
        ]
        return json.dumps({"format": FORMAT_VERSION, **entries}, default=str)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def result_folders(path: Path) -> list[Path]:
    """The samples' folders in an output folder, by name; or the one that `path` is. Empty for other paths."""
    if (path / RECORD).is_file():
        return [path]
    if not (path / MARKER).is_file():
        return []
    read_versioned(path / MARKER)
    return sorted((folder for folder in path.iterdir() if (folder / RECORD).is_file()), key=natural_order)


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no results."""
    if not (folder / RECORD).is_file():
        return None
    entries = read_versioned(folder / RECORD)
    try:
        sources = {_find(source, folder): source["sha256"] for source in entries["sources"]}
        frames = tuple(
            Frame(list(sources)[frame["source"]], Part(**_tupled(frame["part"])), Role(**frame["role"]))
            for frame in entries["frames"]
        )
        return Record(folder.resolve(), **_tupled({**entries, "sources": sources, "frames": frames}))
    except (LookupError, TypeError) as error:
        raise EcpnError(f"{folder / RECORD}: is damaged ({error})") from None


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        entries = json.loads(path.read_bytes())
        version = entries.pop("format")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise EcpnError(f"{path}: is damaged, or was not written by ecpn") from None
    if version != FORMAT_VERSION:
        raise EcpnError(
            f"{path}: has format {version}, but this ecpn reads {FORMAT_VERSION}; upgrade ecpn-jax"
        )
    return entries


def _relative(path: Path, folder: Path) -> str:
    folder = folder.resolve()
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()


def _find(source: dict[str, str], folder: Path) -> Path:
    """The images may have moved together with their results."""
    recorded, beside = Path(source["path"]), (folder / source["from_here"]).resolve()
    return beside if not recorded.exists() and beside.exists() else recorded


def _tupled(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entries.items()}
