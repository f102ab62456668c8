"""The labels and mask that a method left in a sample's folder, to which a person may go back."""

from dataclasses import replace
from pathlib import Path

from ecpn_jax.layout import LABELS, MASK
from ecpn_jax.results.records import Checksums, Record, Start
from ecpn_jax.samples.origin import READ_AS


def start_in(record: Record, checksums: Checksums) -> Start:
    """As if it had just been found, with these files."""
    labels, mask = (
        known[0] if len(known := checksums.get(name, [])) == 1 else None for name in (LABELS, MASK)
    )
    labels = None if record.corrected else labels
    return Start(labels, record.details.get(READ_AS), record.fingerprint, mask, record.has_own_mask)


def next_start(before: Start | None, now: Start, *, has_new_labels: bool, revises: bool) -> Start:
    """A person's labels never move it. Their mask does once a method has been run within it."""
    if before is None or has_new_labels:
        return now
    if now.labels:
        before = before._replace(labels=now.labels, read_as=now.read_as)
    if revises or (before.mask, before.fingerprint) == (now.mask, now.fingerprint):
        return before
    return before._replace(fingerprint=None, mask=now.mask, has_own_mask=now.has_own_mask)


def back_at_start(record: Record, path: Path, checksum: str) -> Record | None:
    """The record without its correction, if this file is its label image just as it was first written."""
    start = record.start
    if not (start and checksum == start.labels and path.resolve() == record.folder / LABELS):
        return None
    details = {name: value for name, value in record.details.items() if name != READ_AS}
    return replace(
        record, corrected=False, details=details | ({READ_AS: start.read_as} if start.read_as else {})
    )


def answers(record: Record, fingerprint: str) -> bool:
    """Whether a batch's job would leave the measured labels and mask as they are."""
    if record.fingerprint != fingerprint:
        return False
    if record.start is None or record.written is None:
        return True
    has_same_mask = record.start.mask in record.written.get(MASK, [None])
    return has_same_mask and (record.corrected or record.checked or record.start.fingerprint == fingerprint)
