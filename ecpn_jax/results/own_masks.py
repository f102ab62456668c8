"""A `mask.png` that a person has edited or added. It says all that is left out, in every later run."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, write_whole
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import encode_grey_png, read_mask
from ecpn_jax.layout import MASK
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.keeping import keep_copy
from ecpn_jax.results.notes import note
from ecpn_jax.results.records import Record


def mask_file(record: Record) -> Path | None:
    return record.folder / MASK if (record.folder / MASK).exists() else None


def own_mask_file(record: Record) -> Path | None:
    if not (record.has_own_mask or mask_has_changed(record)):
        return None
    is_ours_again = record.start and not record.start.has_own_mask and _is_as_at_start(record)
    return None if is_ours_again else mask_file(record)


def mask_has_changed(record: Record) -> bool:
    """Whether it was edited, added or deleted since the tables were written."""
    path = mask_file(record)
    if record.written is not None:
        return checksum(path) not in record.written.get(MASK, ()) if path else MASK in record.written
    try:
        return _area_px(read_mask(path) if path else None, record) != record.measured_area_px
    except EcpnError:
        return True


def folder_mask(record: Record) -> np.ndarray | None:
    if (path := mask_file(record)) is None:
        return None
    from ecpn_jax.samples.masking import kept_by  # which imports SciPy

    return kept_by(path, Grid(shape=record.shape))


def within_own_mask(findings: Findings, record: Record) -> Findings:
    """With the person's mask, if the record's folder has one for this picture."""
    if not (record.fits(findings.origin) and own_mask_file(record)):
        return findings
    return within_folder_mask(findings, record)


def within_folder_mask(findings: Findings, record: Record) -> Findings:
    """The very same findings, if they have that mask already."""
    mask = folder_mask(record)
    if mask is None:
        return findings if findings.mask is None else replace(findings, mask=None)
    if findings.mask is not None and np.array_equal(mask, findings.mask):
        return findings
    return replace(findings, labels=findings.labels * mask, mask=mask)


def hide_in_own_mask(record: Record, keep: np.ndarray, what: str) -> None:
    """The person's version is kept beside it."""
    path, mask = record.folder / MASK, folder_mask(record)
    if mask is not None and mask.shape == keep.shape and np.any(mask > keep):
        keep_copy(path)
        write_whole(path, encode_grey_png((mask & keep) * np.uint8(255)))
        note(path, f"now leaves out {what} too")


def is_own_mask(mask: np.ndarray | None, record: Record) -> bool:
    path = own_mask_file(record)
    return path is not None and mask is not None and np.array_equal(read_mask(path), mask)


def explain_wider_mask(mask: np.ndarray | None, record: Record) -> None:
    """Measuring finds no grains, so a part that was left out stays empty."""
    if _is_as_at_start(record):
        return
    if mask is None:
        message = "was deleted, so the whole frame is measured; `ecpn segment` makes its own mask again"
        note(record.folder / MASK, message)
    elif _area_px(mask, record) > record.measured_area_px:
        is_kept = record.corrected or record.checked
        remedy = (
            "add any grains that are missing there" if is_kept else "`ecpn segment` finds the grains there"
        )
        note(record.folder / MASK, f"takes in more than before; {remedy}")


def _is_as_at_start(record: Record) -> bool:
    path = mask_file(record)
    return record.start is not None and record.start.mask == (checksum(path) if path else None)


def _area_px(mask: np.ndarray | None, record: Record) -> int:
    """In the pixels that were measured."""
    shape = record.shape
    if quadrat := record.quadrat:
        mask, shape = quadrat.mask_on_plane(mask, shape), quadrat.shape
    return math.prod(shape) if mask is None else int(np.count_nonzero(mask))
