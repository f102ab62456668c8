"""What a person has changed in a sample's folder, and which of those files counts."""

import enum
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum_with_siblings
from ecpn_jax.layout import EXPORTS, LABELS, REVIEW
from ecpn_jax.results import predictions
from ecpn_jax.results.added_files import added_files, to_insist
from ecpn_jax.results.decisions import decisions_have_changed, read_decisions
from ecpn_jax.results.notes import note
from ecpn_jax.results.own_masks import mask_has_changed, own_mask_file
from ecpn_jax.results.pore_maps import has_own_pores, pores_have_changed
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
      passed_over: other files of labels that a person added, with their checksums. They stay as they are.
      overruled: those of them that counted until now, or were waiting to be measured.
      deleted: the measured correction, if it is gone and its grains are read from our label image instead.
    """

    source: str | None
    correction: str | None
    superseded: list[str]
    passed_over: dict[str, str]
    overruled: list[str]
    deleted: str | None = None


def state_of(record: Record) -> State:
    return _state(record, _new_edits(record))


def holds_work(record: Record) -> bool:
    """Whether a person has corrected its labels, mask or pores, or decided anything about it."""
    is_reviewed = (record.folder / REVIEW).exists() or has_own_pores(record)
    return is_reviewed or state_of(record) is not State.UNTOUCHED or own_mask_file(record) is not None


def has_own_labels(record: Record) -> bool:
    """Whether a person has corrected or checked them."""
    return state_of(record) is not State.UNTOUCHED or read_decisions(record.folder).checked


def awaits_measuring(record: Record) -> bool:
    """Whether labels, mask, pores, decisions or predictions have changed since the tables were written."""
    return (
        decisions_have_changed(record, record.folder)
        or bool(_new_edits(record))
        or mask_has_changed(record)
        or pores_have_changed(record)
        or predictions.stored_checksum(record.folder) != record.predictions
    )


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


def own_labels_file(record: Record) -> Path | None:
    """The file of the labels that a person has corrected or checked, which no method may replace."""
    path = latest_labels(record)
    return path if has_own_labels(record) and path.exists() else None


def plan_handover(
    folder: Path, earlier: Record | None, drawn_in: Path | None, *, corrected: bool
) -> Handover:
    """`drawn_in` is the file that the new labels were read from, wherever it lies."""
    source = drawn_in.name if drawn_in and drawn_in.resolve().parent == folder.resolve() else None
    if earlier is None:
        return Handover(source, source if source in EXPORTS else None, [], {}, [])
    edited = {_measured_correction(earlier), *_edited_exports(earlier)}
    is_undone = source == LABELS and not corrected and earlier.folder / LABELS not in earlier.sources
    is_correction = not is_undone and (source in edited or source not in earlier.checksums)
    added = added_files(earlier)
    others = {*edited, *added.edits, *added.copies, *added.outdated} - {source}
    present = sorted(name for name in others if name and (folder / name).exists())
    passed_over = {name: checksum_with_siblings(folder / name) for name in present if name not in EXPORTS}
    counting = checksum_with_siblings(folder / source) if source and passed_over else None
    falls_back = source == LABELS and earlier.accounts_for(folder / LABELS)
    return Handover(
        source,
        source if is_correction else None,
        [name for name in present if name in EXPORTS],
        passed_over,
        [name for name in passed_over if name in {*edited, *added.edits} and passed_over[name] != counting],
        earlier.corrected_in if falls_back and earlier.corrected_in not in (source, *present) else None,
    )


def explain_handover(folder: Path, handover: Handover) -> None:
    if handover.correction not in (None, *EXPORTS):
        note(folder / str(handover.correction), "measured as your correction")
    for path in (folder / name for name in handover.overruled):
        note(path, f"is kept, but other labels now take its place; {to_insist(path)}")
    if handover.deleted:
        others = " or ".join(handover.passed_over)
        way_back = (
            f"to go back to {others}, give it to `ecpn measure`"
            if others
            else "delete the folder to start afresh"
        )
        note(folder / handover.deleted, f"is gone, but its grains still count, from {LABELS}; {way_back}")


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
