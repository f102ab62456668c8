"""`pores.png`, white on dyed epoxy. One that a person has edited or added holds in every later run."""

from dataclasses import replace

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.io.files import remembered_checksum
from ecpn_jax.io.images import read_mask, size_text
from ecpn_jax.io.pixels import in_both
from ecpn_jax.layout import PORES
from ecpn_jax.pores.finding import find_epoxy
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.records import Record
from ecpn_jax.stack import Stack


def with_found_pores(findings: Findings, stack: Stack) -> Findings:
    """Clean epoxy beside the rock is masked. It counts as pore if a person takes it back in."""
    if (epoxy := find_epoxy(stack, findings.labels)) is None:
        return findings
    if epoxy.margin is None:
        return replace(findings, pores=epoxy.pores)
    margin = epoxy.margin & (findings.labels == 0)
    return replace(findings, pores=epoxy.pores | margin, mask=in_both(findings.mask, ~margin))


def pores_have_changed(record: Record) -> bool:
    """Whether the file was edited, added or deleted since the tables were written."""
    path, ours = record.folder / PORES, (record.written or {}).get(PORES, ())
    return remembered_checksum(path) not in ours if path.exists() else bool(ours)


def has_own_pores(record: Record) -> bool:
    return (record.folder / PORES).exists() and (record.has_own_pores or pores_have_changed(record))


def folder_pores(record: Record) -> np.ndarray | None:
    """None without the file, and for one that is all black, which says that there is no dye."""
    if not (path := record.folder / PORES).exists():
        return None
    pores = read_mask(path)
    require(
        pores.shape == record.shape,
        f"{path}: is {size_text(pores.shape)} pixels, but the sample is {size_text(record.shape)}",
    )
    return pores if pores.any() else None


def are_own_pores(pores: np.ndarray | None, record: Record) -> bool:
    if not has_own_pores(record):
        return False
    drawn = read_mask(record.folder / PORES)
    return not drawn.any() if pores is None else np.array_equal(drawn, pores)


def with_own_pores(findings: Findings, record: Record) -> Findings:
    """With a person's pores, if the record's folder has any for this picture."""
    if not (record.fits(findings.origin) and has_own_pores(record)):
        return findings
    return replace(findings, pores=folder_pores(record))
