"""What a person has changed in a sample's folder, and which of those files counts."""

import enum
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum_with_siblings
from ecpn_jax.layout import EXPORTS, LABELS
from ecpn_jax.results.added_files import added_files
from ecpn_jax.results.own_masks import mask_has_changed
from ecpn_jax.results.records import Record


class State(enum.Enum):
    """Saving a file leads to EDITED, and a second one to CONFLICTING. Measuring leads to CORRECTED."""

    UNTOUCHED = "the labels are as they were first found"
    EDITED = "one file has changed since the tables were written"
    CONFLICTING = "several have, and the user must say which counts"
    CORRECTED = "the tables are of a person's labels"


class Handover(NamedTuple):
    """What becomes of the files that a person edited, by name, when the folder is written again.

    Attributes:
      source: the folder's file from which the new labels were read. It is not written.
      correction: the source again, if a person edited it.
      superseded: other edited exports. They are kept under new names.
      passed_over: the checksums of other files of labels that a person added. They stay as they are.
    """

    source: str | None
    correction: str | None
    superseded: list[str]
    passed_over: list[str]


def state_of(record: Record) -> State:
    return _state(record, _new_edits(record))


def awaits_measuring(record: Record) -> bool:
    """Whether the labels or the mask have changed since the tables were written."""
    return bool(_new_edits(record)) or mask_has_changed(record)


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


def plan_handover(folder: Path, earlier: Record | None, drawn_in: Path | None) -> Handover:
    """`drawn_in` is the file that the new labels were read from, wherever it lies."""
    source = drawn_in.name if drawn_in and drawn_in.resolve().parent == folder.resolve() else None
    if earlier is None:
        return Handover(source, source if source in EXPORTS else None, [], [])
    edited = {_measured_correction(earlier), *_edited_exports(earlier)}
    is_correction = source in edited or source not in earlier.checksums
    added = added_files(earlier)
    others = {*edited, *added.edits, *added.copies, *added.outdated} - {source}
    present = sorted(name for name in others if name and (folder / name).exists())
    return Handover(
        source,
        source if is_correction else None,
        [name for name in present if name in EXPORTS],
        [checksum_with_siblings(folder / name) for name in present if name not in EXPORTS],
    )


def _state(record: Record, edits: list[str]) -> State:
    if edits:
        return State.EDITED if len(edits) == 1 else State.CONFLICTING
    return State.CORRECTED if record.corrected else State.UNTOUCHED


def _measured_correction(record: Record) -> str | None:
    """One that was made outside the folder is in the label image alone."""
    return record.corrected_in or (LABELS if record.corrected else None)


def _edited_exports(record: Record) -> list[str]:
    """The file that holds the measured correction counts as one, whatever its name."""
    paths = (record.folder / name for name in record.checksums)
    return [path.name for path in paths if path.exists() and not record.accounts_for(path)]


def _new_edits(record: Record) -> list[str]:
    """The files of labels that have changed or appeared since the tables were written, without duplicates."""
    names = [*_edited_exports(record), *added_files(record).edits]
    by_content: dict[str, str] = {}
    for name in names:
        by_content.setdefault(checksum_with_siblings(record.folder / name), name)
    return list(by_content.values())
