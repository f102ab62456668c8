"""A sample's folder as the editor uses it. Like any other editor, it changes `labels.tif` and `mask.png`."""

import contextlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import numpy as np

from ecpn_jax.boxes import whole_box
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import remembered_checksum, replacing, stamp_of
from ecpn_jax.io.images import encode_grey_png
from ecpn_jax.io.labels.writing import LabelStrips
from ecpn_jax.io.masks import read_truth
from ecpn_jax.layout import LABELS, MASK
from ecpn_jax.measuring.running import measure_in_place
from ecpn_jax.results.corrections import latest_labels
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.own_masks import folder_mask
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.review.draft import Draft, Patch

_PATIENCE_S = 120


@contextlib.contextmanager
def holding(folder: Path, make_way: Callable[[], None] | None) -> Iterator[None]:
    """The sample's lock. If it is taken, call `make_way` and wait; without that, raise `TimeoutError`."""
    lock = sample_lock(folder)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        if make_way is None:
            raise
        make_way()
        try:
            lock.acquire(timeout=_PATIENCE_S, poll_interval=0.005)
        except filelock.Timeout:
            raise EcpnError(f"{folder}: another program is writing it; try again when that is done") from None
    try:
        yield
    finally:
        lock.release()


class Store:
    """Its methods need the sample's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stamps: object = None
        self._checksums: object = None
        self._is_corrected_elsewhere = self._began_masked = False

    def has_changed(self) -> bool:
        """Whether any file has, since `note_files`."""
        return self._stamps != self._present_stamps()

    def has_other_labels(self) -> bool:
        """Whether the labels or the mask are not those that were last read or saved here."""
        return self._checksums != self._present_checksums()

    def note_files(self) -> None:
        self._stamps, self._checksums = self._present_stamps(), self._present_checksums()

    def settled_record(self) -> Record:
        """With the labels that count in `labels.tif`. Another editor's file is measured first."""
        record = self._record()
        source = latest_labels(record)
        is_settled = source.name == LABELS or (record.finished and record.accounts_for(source))
        if not (is_settled and (self.folder / LABELS).exists()):
            measure_in_place(self.folder)
            record = self._record()
        self._is_corrected_elsewhere = record.corrected_in not in (None, LABELS)
        self._began_masked |= bool(record.start.mask) if record.start else (self.folder / MASK).exists()
        return record

    def read_draft(self, record: Record) -> Draft:
        path = self.folder / LABELS
        with ThreadPoolExecutor(1) as reader:
            mask, labels = reader.submit(folder_mask, record), read_truth(path, "auto", record).labels
        self._strips = LabelStrips(labels, record)
        self._strips.adopt(path)
        return Draft(labels, mask.result(), with_ferets=record.conventions["axis"].startswith("feret"))

    def save(self, draft: Draft, patch: Patch) -> None:
        """The layer that the patch has changed.

        While another file is the correction, measuring writes `labels.tif` from it, without masked grains.
        So any edit then changes `labels.tif`, if only in its description, to make it the correction.
        """
        if patch.layer == "labels":
            self._strips.forget(patch.box[0])
        if patch.layer == "labels" or self._is_corrected_elsewhere:
            with _replacing_for_good(self.folder / LABELS) as partial:
                self._strips.write(partial, "edited in review" if self._is_corrected_elsewhere else None)
        if patch.layer == "mask":
            self._save_mask(draft)

    def _save_mask(self, draft: Draft) -> None:
        """Without the file, `segment` would go back to the mask that the sample began with."""
        if draft.mask is None and not self._began_masked:
            (self.folder / MASK).unlink(missing_ok=True)
            return
        with _replacing_for_good(self.folder / MASK) as partial:
            partial.write_bytes(encode_grey_png(draft.mask_in(whole_box(draft.labels.shape)) * np.uint8(255)))

    def _record(self) -> Record:
        if (record := read_record(self.folder)) is None:
            raise EcpnError(
                f"{self.folder}: is gone, or has a new name; choose the sample again from the list"
            )
        return record

    def _present_stamps(self) -> object:
        return {path.name: stamp_of(path) for path in self.folder.glob("[!.]*")}

    def _present_checksums(self) -> object:
        paths = (self.folder / name for name in (LABELS, MASK))
        return [path.exists() and remembered_checksum(path) for path in paths]


@contextlib.contextmanager
def _replacing_for_good(path: Path) -> Iterator[Path]:
    """So that not even a power cut leaves an empty file in place of a person's work."""
    with replacing(path) as partial:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
