"""`facts.json`: the per-grain facts of a sample's folder, kept apart from the tables that people open."""

import csv
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import Facts
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import FACTS, FORMAT_VERSION, GRAINS
from ecpn_jax.results.added_files import measured_labels
from ecpn_jax.results.records import Record


def encode_facts(facts: Facts) -> str:
    columns = {name: column.tolist() for name, column in facts.columns.items()}
    return encode_versioned(FORMAT_VERSION, {"grain_ids": facts.grain_ids.tolist(), "columns": columns})


def read_facts(record: Record) -> Facts:
    return _from_format_1(record) if record.format == 1 else read_facts_file(record.folder / FACTS)


def read_facts_file(path: Path) -> Facts:
    if not path.exists():
        return Facts()
    _, entries = read_versioned(path, FORMAT_VERSION)
    columns = {name: np.array(column) for name, column in entries["columns"].items()}
    return Facts(np.array(entries["grain_ids"], np.uint64), columns)


def _from_format_1(record: Record) -> Facts:
    """There, the confidence is in grains.csv alone. Any export that is not edited has its rows' grains."""
    if (labels := measured_labels(record)) is None:
        return Facts()
    try:
        with (record.folder / GRAINS).open(encoding="utf-8", newline="") as file:
            by_label = {int(row["label"]): float(row["confidence"] or "nan") for row in csv.DictReader(file)}
        return Facts.about(labels, {"confidence": np.array([by_label[label] for label in sorted(by_label)])})
    except (FileNotFoundError, KeyError, ValueError, EcpnError):
        return Facts()  # the table was changed, so nothing ties a value to a grain
