"""What `ecpn classify` does: learn from an output folder's named grains, and name all its others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.classifying.classifier import Blocks, Classifier, Lesson, Trial
from ecpn_jax.classifying.files import borrowed_in, load_lessons, save_lessons
from ecpn_jax.classifying.subjects import subject_in
from ecpn_jax.classifying.tabled import name_from_table
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import Facts
from ecpn_jax.layout import CLASSIFICATION, CLASSIFIER, MARKER
from ecpn_jax.measuring.running import measure_in_place
from ecpn_jax.report.joining import join_results, refuse_own_table
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.classification import Classification, read_classification, write_classification
from ecpn_jax.results.corrections import awaits_measuring
from ecpn_jax.results.decisions import read_decisions
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.notes import note
from ecpn_jax.results.output import Outcome
from ecpn_jax.results.places import records_in
from ecpn_jax.results.predictions import write_predictions
from ecpn_jax.results.records import Record, read_record

_FAILURES = (EcpnError, OSError, MemoryError)


class Progress(NamedTuple):
    """A sample is done, the `number`th of `total`. `tally` is how many of its grains each class has."""

    outcome: Outcome
    tally: Counter[str]
    number: int
    total: int


class Classified(NamedTuple):
    """`failures` has the reason for each sample that could not be classified."""

    classification: Classification
    failures: dict[str, str]


def classify_folder(
    out: Path | str,
    *,
    examples: Path | str | None = None,
    classifier: Path | str | None = None,
    tell: Callable[[Progress], object] = lambda _: None,
) -> Classified:
    """Name the grains, and write the tables and the report.

    Args:
      examples: a table of `sample,label,class`. Its classes join those from review and from outlines.
      classifier: a saved one, or its folder. Its examples count here from now on, with this folder's own.
      tell: is called after each sample.
    """
    out, records = _opened(Path(out))
    borrowed = borrowed_in(out) if classifier is None else _to_borrow(Path(classifier), out)
    if examples is not None:
        refuse_own_table(out, Path(examples))
        name_from_table(Path(examples), records)
    failures: dict[str, str] = {}
    learner = Classifier([*_lessons_in(records, failures), *borrowed])
    if len(learner.classes) < 2:
        join_results(out)
        raise EcpnError(next(iter(failures.values()), _too_few_classes(out, learner.classes)))
    save_lessons(learner.lessons, out / CLASSIFIER)
    classification = _classification(learner, None if classifier is None else Path(classifier), out)
    write_classification(out, classification)
    kinds: dict[Blocks, str] = {}
    for number, record in enumerate(records, start=1):
        try:
            outcome, tally = _classify(record.folder, learner, kinds)
        except _FAILURES as error:
            failures[record.name] = _explained(error, record)
            outcome, tally = Outcome(record.name, "failed", error=failures[record.name]), Counter()
        tell(Progress(outcome, tally, number, len(records)))
    _explain_other_kinds(learner, kinds, out)
    join_results(out)
    return Classified(classification, failures)


def forget_predictions(out: Path | str) -> None:
    """Leave only the classes that a person gave."""
    out, records = _opened(Path(out))
    for record in records:
        with sample_lock(record.folder):
            write_predictions(record.folder, Facts())
            measure_in_place(record.folder)
    for name in (CLASSIFICATION, CLASSIFIER):
        (out / name).unlink(missing_ok=True)
    join_results(out)


def _opened(out: Path) -> tuple[Path, list[Record]]:
    require(out.exists(), f"{out}: no such folder")
    require(not read_record(out), f"{out}: is one sample's results; give the folder that holds it")
    require(
        (out / MARKER).is_file(), f"{out}: holds no results; run `ecpn segment` first, and give its folder"
    )
    open_results(out)
    require(bool(records := list(records_in(out))), f"{out}: holds no results to classify")
    return out, records


def _to_borrow(path: Path, out: Path) -> list[Lesson]:
    if path.resolve() in (out.resolve(), (out / CLASSIFIER).resolve()):
        return borrowed_in(out)
    return [lesson._replace(is_borrowed=True) for lesson in load_lessons(path)]


def _lessons_in(records: Sequence[Record], failures: dict[str, str]) -> Iterator[Lesson]:
    for record in records:
        try:
            if awaits_measuring(record):  # which reads the classes of new outlines
                measure_in_place(record.folder)
            if read_decisions(record.folder).classes:
                yield subject_in(record.folder).lesson()
        except _FAILURES as error:
            failures[record.name] = _explained(error, record)


def _classify(folder: Path, learner: Classifier, kinds: dict[Blocks, str]) -> tuple[Outcome, Counter[str]]:
    """`kinds` gets a sample's name for each choice of features."""
    subject = subject_in(folder)
    ids = subject.grains["id"]
    predictions = learner.predict(ids, features := subject.store.features_of(ids))
    if len(ids):
        kinds.setdefault(learner.blocks_for(features), folder.name)
    with sample_lock(folder):
        write_predictions(folder, predictions)
        outcome = measure_in_place(folder)
    predicted = zip(subject.grains["label"].tolist(), predictions.columns.get("class", ()), strict=True)
    return outcome, Counter(
        learner.spelling_of(subject.named.get(label, str(name))) for label, name in predicted
    )


def _classification(learner: Classifier, source: Path | None, out: Path) -> Classification:
    trial, classes = learner.trial(), learner.classes
    pairs = Counter(zip(trial.names.tolist(), trial.predicted.tolist(), strict=True))
    pictures = len({lesson.picture for lesson in learner.lessons})
    by_number, by_area = _accuracies_percent(trial)
    is_borrowing = any(lesson.is_borrowed for lesson in learner.lessons)
    return Classification(
        classes=classes,
        confusion=[[pairs[true, taken] for taken in classes] for true in classes],
        accuracy_by_number_percent=by_number,
        accuracy_by_area_percent=by_area,
        held_out="samples" if pictures > 1 else "grains",
        examples=sum(len(lesson.ids) for lesson in learner.lessons),
        samples=pictures,
        classifier=_name_of(source, out) if is_borrowing else None,
    )


def _name_of(source: Path | None, out: Path) -> str | None:
    """Of the borrowed classifier: its folder's, unless the user has given the file another."""
    if source is None or source.resolve() in (out.resolve(), (out / CLASSIFIER).resolve()):
        earlier = read_classification(out)
        return earlier.classifier if earlier else CLASSIFIER
    source = source.resolve()
    return source.parent.name if source.name == CLASSIFIER else source.name


def _accuracies_percent(trial: Trial) -> tuple[float | None, float | None]:
    """By number and by area."""
    if not (is_tried := trial.predicted != "").any():
        return None, None
    is_right = (trial.names == trial.predicted)[is_tried]
    return 100 * float(is_right.mean()), 100 * float(np.average(is_right, weights=trial.areas[is_tried]))


def _explain_other_kinds(learner: Classifier, kinds: dict[Blocks, str], out: Path) -> None:
    """The stated accuracy holds for samples with the frames that the examples have."""
    usual = [frozenset(lesson.features) for lesson in learner.lessons]
    for blocks, name in kinds.items():
        if (
            blocks not in usual
            and (by_area := _accuracies_percent(learner.trial_with(blocks))[1]) is not None
        ):
            note(
                out / name,
                f"shares only some features with the examples, "
                f"on which {by_area:.0f}% of their area is named rightly",
            )


def _explained(error: Exception, record: Record) -> str:
    message = str(error) or "not enough memory"
    return message if record.name in message else f"{record.name}: {message}"


def _too_few_classes(out: Path, classes: Sequence[str]) -> str:
    found = f"all the named grains are '{classes[0]}'" if classes else "no grain has a class yet"
    return f"{out}: {found}; name grains of two classes or more in `ecpn review`, or give --examples"
