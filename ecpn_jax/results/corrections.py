"""What a person has changed in a sample's folder, and which of those files counts."""

import enum
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum
from ecpn_jax.layout import GEOJSON, LABELS, MAP_GEOJSON, ROIS
from ecpn_jax.results.records import Record
from ecpn_jax.samples.origin import Origin


class State(enum.Enum):
    """Saving a file leads to EDITED, and a second one to CONFLICTING. Measuring leads to CORRECTED."""

    UNTOUCHED = "the labels are as they were first found"
    EDITED = "one file has changed since the tables were written"
    CONFLICTING = "several have, and the user must say which counts"
    CORRECTED = "the tables are of a person's labels"

    @property
    def awaits_measuring(self) -> bool:
        return self in (State.EDITED, State.CONFLICTING)


class Handover(NamedTuple):
    """What becomes of the files that a person edited, by name, when the folder is written again.

    Attributes:
      source: the folder's file from which the new labels were read. It is not written.
      correction: the source again, if a person edited it.
      superseded: other edited files. They are kept under new names.
    """

    source: str | None
    correction: str | None
    superseded: set[str]


def state_of(record: Record) -> State:
    return _state(record, _new_edits(record))


def correction_in(record: Record) -> Path | None:
    """The file that holds a person's latest labels, if there is one."""
    edits = _new_edits(record)
    match _state(record, edits):
        case State.UNTOUCHED:
            return None
        case State.EDITED:
            return record.folder / edits[0]
        case State.CONFLICTING:
            raise EcpnError(
                f"{record.folder}: {' and '.join(edits)} were each edited; "
                "give the one that counts to `ecpn measure`"
            )
        case State.CORRECTED:
            paths = (record.folder / name for name in (record.corrected_in, LABELS) if name)
            return next((path for path in paths if path.exists()), None)


def latest_labels(record: Record) -> Path:
    return correction_in(record) or record.folder / LABELS


def plan_handover(folder: Path, origin: Origin, earlier: Record | None, drawn_in: Path | None) -> Handover:
    """`drawn_in` is the file that the new labels were read from, wherever it lies."""
    source = drawn_in.name if drawn_in and drawn_in.resolve().parent == folder.resolve() else None
    edited = {_measured_correction(earlier), *_new_edits(earlier)} if earlier else {source}
    is_correction = source in edited and source in _editable_names(origin)
    return Handover(source, source if is_correction else None, {name for name in edited - {source} if name})


def set_aside(path: Path) -> None:
    if path.exists():
        path.replace(path.with_name(f"{path.stem}.earlier-{checksum(path)[:8]}{path.suffix}"))


def _state(record: Record, edits: list[str]) -> State:
    if edits:
        return State.EDITED if len(edits) == 1 else State.CONFLICTING
    return State.CORRECTED if record.corrected else State.UNTOUCHED


def _measured_correction(record: Record) -> str | None:
    """One that was made outside the folder is in the label image alone."""
    return record.corrected_in or (LABELS if record.corrected else None)


def _editable_names(origin: Origin) -> list[str]:
    """Our exports, and the names under which ImageJ and QuPath offer to save them."""
    image = origin.frames[0].path if origin.frames else Path(origin.name)
    stems = (origin.name, image.name, image.stem, image.stem.removesuffix(".ome"))
    offered = ["RoiSet.zip", *(f"{stem}.geojson" for stem in stems)]
    return list(dict.fromkeys([LABELS, GEOJSON, MAP_GEOJSON, ROIS, *offered]))


def _new_edits(record: Record) -> list[str]:
    """The editable files that have changed or appeared since the tables were written."""
    paths = (record.folder / name for name in _editable_names(record))
    return [path.name for path in paths if path.exists() and not record.accounts_for(path)]
