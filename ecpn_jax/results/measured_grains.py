"""The grains behind a sample's statistics, read back from its folder."""

import contextlib
import io
from dataclasses import replace

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.naming import grain_rows
from ecpn_jax.grains.table import Table
from ecpn_jax.io.files import checksum
from ecpn_jax.layout import GRAINS
from ecpn_jax.results.added_files import measured_labels
from ecpn_jax.results.analysing import analyse_findings
from ecpn_jax.results.facts import read_facts
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.own_masks import folder_mask, mask_has_changed
from ecpn_jax.results.pore_maps import folder_pores
from ecpn_jax.results.predictions import read_predictions
from ecpn_jax.results.records import Record


def measured_grains(record: Record, columns: list[str], is_grain: np.ndarray | None = None) -> Table:
    """From grains.csv; or from the labels, if a person has changed or deleted that.

    Args:
      is_grain: (N,) bool for the table's rows, if some may be no grains. Those are left out.
    """
    is_grain = np.ones(record.summary["grains"], bool) if is_grain is None else is_grain
    with contextlib.suppress(FileNotFoundError, ValueError):
        if record.written is None or checksum(record.folder / GRAINS) in record.written.get(GRAINS, ()):
            return {
                name: column[is_grain] for name, column in _as_written(record, columns, len(is_grain)).items()
            }
    if mask_has_changed(record) or (labels := measured_labels(record)) is None:
        raise EcpnError(f"{record.folder}: has edits that are not measured")
    table = analysed_again(record, labels).table
    return {name: table[name][grain_rows(table)] for name in columns}


def analysed_again(record: Record, labels: np.ndarray) -> Analysis:
    """On the record's own terms, within its folder's mask."""
    mask = folder_mask(record)
    findings = Findings(record, labels if mask is None else labels * mask, mask, read_facts(record))
    findings = replace(findings, pores=folder_pores(record), predictions=read_predictions(record.folder))
    return analyse_findings(findings, Conventions(**record.conventions))


def _as_written(record: Record, columns: list[str], count: int) -> Table:
    headings, _, rows = (record.folder / GRAINS).read_text("utf-8").partition("\n")
    places = [headings.split(",").index(name) for name in columns]
    filled = io.StringIO(rows.replace(",,", ",nan,").replace(",,", ",nan,"))
    values = np.empty((0, len(columns)))
    if rows:
        values = np.loadtxt(filled, delimiter=",", quotechar='"', comments=None, usecols=places, ndmin=2)
    if len(values) != count:
        raise ValueError("rows were added or deleted")
    table = dict(zip(columns, values.T, strict=True))
    return table | {name: table[name] > 0 for name in {"cut_by_frame"} & table.keys()}
