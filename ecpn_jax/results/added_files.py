"""The files that a person has put in a sample's folder, and which of them are new labels of its picture."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax import layout
from ecpn_jax.drawing.pictures import PREVIEWS, find_previews
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import grain_ids
from ecpn_jax.io import masks
from ecpn_jax.io.files import checksum_with_siblings
from ecpn_jax.io.images import read_stored
from ecpn_jax.results.decisions import classes_by_label
from ecpn_jax.results.keeping import KEPT_NAME
from ecpn_jax.results.notes import note
from ecpn_jax.results.records import Record

_OURS = {
    *(layout.RECORD, layout.FACTS, layout.GRAINS, layout.PERCENTILES, PREVIEWS, "sizes.svg", "rose.svg"),
    *(layout.PORES, layout.PREDICTIONS),
    *(layout.MASK, layout.EDGES, layout.OVERLAY, *layout.EXTINCTION_IMAGES, layout.REVIEW),
    *(layout.FIGURE, layout.SIZE_MAP, layout.SIZE_MAP_FIGURE, layout.SAMPLE_COMPOSITION),
}
# What editors and file managers leave beside a file.
_LITTER = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".qmd", ".aux.xml", "-wal", "-shm", "thumbs.db", ".ini")
_LEAST_IOU, _LEAST_SHARE_ALIKE = 0.5, 0.25


class AddedFiles(NamedTuple):
    """Names by what the files are.

    Attributes:
      edits: new labels of this picture.
      copies: labels that are measured already, or once were.
      outdated: labels from before a record that does not list those that once were measured.
      unread: all others. Those that could have been labels come with the reason why they are not.
    """

    edits: list[str]
    copies: list[str]
    outdated: list[str]
    unread: dict[str, str | None]


def added_files(record: Record) -> AddedFiles:
    found = AddedFiles([], [], [], {})
    paths = sorted(path for path in record.folder.iterdir() if _is_added(path, record))
    known = {*record.sources.values(), *record.passed_over}.union(*record.checksums.values())
    measured = functools.cache(functools.partial(measured_labels, record))
    for path in paths:
        if path.suffix.lower() not in masks.SUFFIXES or not path.is_file():
            found.unread[path.name] = None
            continue
        try:
            if checksum_with_siblings(path) in known or not _holds_new_labels(path, record, measured):
                found.copies.append(path.name)
            elif record.written is None and _is_older_than_results(path, record):
                found.outdated.append(path.name)
            else:
                found.edits.append(path.name)
        except (EcpnError, OSError) as error:
            found.unread[path.name] = str(error).removeprefix(f"{path}: ")
    return found


def name_unread_files(record: Record) -> None:
    _, _, outdated, unread = added_files(record)
    unread |= {name: f"it is older than the tables; {to_insist(record.folder / name)}" for name in outdated}
    for name, reason in unread.items():
        if reason:
            note(record.folder / name, f"not taken as a correction: {reason}")
    if others := [name for name, reason in unread.items() if not reason]:
        note(record.folder, f"kept, but not read as labels: {', '.join(others)}")


def measured_labels(record: Record) -> np.ndarray | None:
    """The labels that the tables are of, from any export that has not been edited since."""
    for path in (record.folder / name for name in (layout.LABELS, layout.ROIS, layout.GEOJSON)):
        if path.exists() and record.accounts_for(path):
            with contextlib.suppress(EcpnError):
                return masks.read_labels(path)
    return None


def may_correct(before: np.ndarray | None, drawn: np.ndarray) -> bool:
    """Whether enough of the drawn grains lie on ones that were there before, if any were."""
    from ecpn_jax.metrics.overlaps import best_ious, renumbered

    if before is None or not before.any():
        return True
    ious = best_ious(renumbered(before), renumbered(drawn))[1][1:]
    return len(ious) > 0 and float(np.mean(ious >= _LEAST_IOU)) >= _LEAST_SHARE_ALIKE


def to_insist(path: Path) -> str:
    return f'if these are the labels that count, run: ecpn measure "{path}"'


def _is_added(path: Path, record: Record) -> bool:
    name = path.name
    is_litter = name.startswith((".", "~$")) or name.lower().endswith(_LITTER)
    return not (name in _OURS or name in record.checksums or is_litter or KEPT_NAME.fullmatch(name))


def _holds_new_labels(path: Path, record: Record, measured: Callable[[], np.ndarray | None]) -> bool:
    """False for the measured grains with no other classes, in any format. Raises if it is no correction."""
    if not masks.is_drawing(path) and read_stored(path).ndim != 2:
        raise EcpnError(f"it is a colour picture; {to_insist(path)}")
    truth, before = masks.read_truth(path), measured()
    drawn = truth.labels.clip(0)
    if before is not None and set(grain_ids(drawn)) == set(grain_ids(before)):
        return truth.classes not in ({}, classes_by_label(drawn, record.classes))
    if not may_correct(before, drawn):
        raise EcpnError(f"few of its grains are this sample's; {to_insist(path)}")
    return True


def _is_older_than_results(path: Path, record: Record) -> bool:
    previews = find_previews(record.folder)
    return bool(previews) and path.stat().st_mtime_ns < previews[0][0].stat().st_mtime_ns
