"""A table of examples, laid on the grains of an output folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ecpn_jax.classes import class_key
from ecpn_jax.classifying.example_tables import Example, read_examples
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.io.paths import comparable, relative_path
from ecpn_jax.io.workbooks import as_spreadsheet_number
from ecpn_jax.results.added_files import measured_labels
from ecpn_jax.results.decisions import Decisions, classes_by_label, read_decisions, write_decisions
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.namings import Naming, read_before, with_naming
from ecpn_jax.results.notes import note
from ecpn_jax.results.predictions import predictions_by_label, read_predictions
from ecpn_jax.results.records import Record

_SAME_PROBABILITY = 6e-4  # a spreadsheet may have rounded it


def name_from_table(table: Path, records: Sequence[Record]) -> None:
    """Rows that are new, changed or gone since the last time take effect. A faulty table changes nothing."""
    rows_of = _rows_by_sample(table, records)
    is_of_one_sample = len(rows_of) == 1 and next(iter(rows_of.values()))[0].sample is None
    concerned = [record for record in records if record.name in rows_of or not is_of_one_sample]
    for is_final in (False, True):
        for record in concerned:
            with sample_lock(record.folder):
                before = read_decisions(record.folder)
                after = _decisions_after(
                    table, rows_of.get(record.name, []), record, before, explains=is_final
                )
                if is_final and after != before:
                    write_decisions(record.folder, after)


def _rows_by_sample(table: Path, records: Sequence[Record]) -> dict[str, list[Example]]:
    examples = read_examples(table)
    require(bool(examples), f"{table}: gives no grain a class")
    answering = defaultdict[str, set[str]](set)
    for record in records:
        for name in (record.own_name, *record.former_names, *(path.name for path in record.sources)):
            answering[comparable(name)].add(record.name)
    answering |= {comparable(record.name): {record.name} for record in records}
    by_number = defaultdict[str, set[str]](set)  # a spreadsheet makes 1 of 001
    for record in records:
        by_number[as_spreadsheet_number(record.name)].add(record.name)
    around = {
        record.name for record in records if len(records) == 1 or record.folder == table.resolve().parent
    }
    rows_of, firsts = defaultdict[str, list[Example]](list), dict[tuple[str, int], Example]()
    for example in examples:
        if example.sample is None:
            require(bool(meant := around), f"{table}: needs a column 'sample', to say whose grains these are")
        else:
            where, meant = f"{table}, row {example.row}", answering[comparable(example.sample)]
            meant = meant or by_number[as_spreadsheet_number(example.sample)]
            require(
                bool(meant), f"{where}: there is no sample '{example.sample}'; use its name in summary.csv"
            )
            require(len(meant) == 1, f"{where}: '{example.sample}' could be {' or '.join(sorted(meant))}")
        first = firsts.setdefault((min(meant), example.label), example)
        require(
            class_key(first.name) == class_key(example.name),
            f"{table}, row {example.row}: that grain has another class in row {first.row}; keep one",
        )
        rows_of[min(meant)].append(example)
    return rows_of


def _decisions_after(
    table: Path, rows: list[Example], record: Record, before: Decisions, *, explains: bool
) -> Decisions:
    source = relative_path(table.resolve(), record.folder.parent)
    earlier = read_before(before, source)
    kept = {row.label: row.name for row in rows if earlier.get(row.label) == row.name}
    if not (rows := [row for row in rows if row.label not in kept]) and kept == earlier:
        return before
    if (labels := measured_labels(record)) is None:
        raise EcpnError(f"{record.folder}: has edits that are not measured; run `ecpn measure` on it first")
    present, named = set(labels_in(labels).tolist()), classes_by_label(labels, before.classes)
    for row in rows:
        is_there = row.label in present or row.probability is not None
        require(is_there, f"{table}, row {row.row}: {record.name} has no grain {row.label}")
    classes, unclear = _own_words(rows, record, labels, named)
    if explains and (gone := earlier.keys() - kept.keys() - classes.keys()):
        note(table, f"no longer names {len(gone)} of the grains of {record.name}")
    overruled = [
        label for label in classes if class_key(named.get(label, classes[label])) != class_key(classes[label])
    ]
    if explains and overruled:
        note(table, f"changes the class of {len(overruled)} of the named grains of {record.name}")
    if explains and unclear:
        note(
            table,
            f"{unclear} rows of {record.name} are of an earlier classification, and are no examples; "
            "empty the class_probability of those that you corrected",
        )
    entries = {label: (label, name) for label, name in (kept | classes).items()}
    return with_naming(before, Naming(source, entries), labels)


def _own_words(
    rows: list[Example], record: Record, labels: np.ndarray, named: dict[int, str]
) -> tuple[dict[int, str], int]:
    """The classes that are a person's, and the number of rows of which that cannot be told.

    A copy of grains.csv also has predictions, with their probabilities. Those count where they were changed.
    """
    predicted = predictions_by_label(labels, read_predictions(record.folder))
    classes, unclear = {}, 0
    for row in rows:
        ours = predicted.get(row.label)
        if row.probability is None or class_key(row.name) == class_key(named.get(row.label, "")):
            classes[row.label] = row.name
        elif ours is None or class_key(ours.name) != class_key(row.name):
            if ours and abs(ours.probability - row.probability) < _SAME_PROBABILITY:
                classes[row.label] = row.name
            else:
                unclear += 1
    return classes, unclear
