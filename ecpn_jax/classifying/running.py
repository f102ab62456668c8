"""What `ecpn classify` does: learn from an output folder's named grains, and name all its others."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.classes import spellings
from ecpn_jax.classifying.accuracy import accuracies_percent, classification_of
from ecpn_jax.classifying.classifier import Blocks, Classifier, Lesson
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
from ecpn_jax.results.places import records_in
from ecpn_jax.results.predictions import predictions_for, with_named, write_predictions
from ecpn_jax.results.records import Record, read_record


class Progress(NamedTuple):
    """A sample is done, the `number`th of `total`. `tally` is how many of its grains each class has."""

    name: str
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
      tell: is called once each sample has been looked at.
    """
    out, records = _opened(Path(out))
    borrowed = borrowed_in(out) if classifier is None else _to_borrow(Path(classifier), out)
    failures: dict[str, str] = {}
    unmeasured = set(_unmeasured(records, failures))  # now, as a table's classes can wait for the predictions
    if examples is not None:
        refuse_own_table(out, Path(examples))
        name_from_table(Path(examples), records)
    learner = Classifier([*_lessons_in(records, unmeasured, failures), *borrowed])
    if len(learner.classes) < 2:
        if failures:
            raise EcpnError(next(iter(failures.values())))
        forget_predictions(out)
        raise EcpnError(_too_few_classes(out, learner.classes))
    predictions, kinds = dict[str, Facts](), dict[Blocks, str]()
    for number, record in enumerate(records, start=1):
        tally = Counter[str]()
        with _noting_failure(record, failures):
            predictions[record.name], tally = _predict(record.folder, learner, kinds)
        tell(Progress(record.name, tally, number, len(records)))
    is_borrowing = any(lesson.is_borrowed for lesson in learner.lessons)
    source = None if classifier is None else Path(classifier)
    classification = classification_of(learner, _name_of(source, out) if is_borrowing else None)
    _explain_other_kinds(learner, kinds, out)
    save_lessons(learner.lessons, out / CLASSIFIER)
    write_classification(out, classification)
    _store(records, predictions, failures)
    join_results(out)
    return Classified(classification, failures)


def forget_predictions(out: Path | str) -> None:
    """Leave only the classes that a person gave."""
    (out, records), failures = _opened(Path(out)), dict[str, str]()
    for name in (CLASSIFICATION, CLASSIFIER):
        (out / name).unlink(missing_ok=True)
    _store(records, {}, failures)
    join_results(out)
    require(not failures, "; ".join(failures.values()))


def _store(records: Sequence[Record], predictions: Mapping[str, Facts], failures: dict[str, str]) -> None:
    """All the predictions first, so that a run that is stopped leaves no sample with another classifier's."""
    for record in records:
        with _noting_failure(record, failures), sample_lock(record.folder):
            write_predictions(record.folder, predictions.get(record.name, Facts()))
    for record in records:
        with _noting_failure(record, failures):
            measure_in_place(record.folder)


@contextlib.contextmanager
def _noting_failure(record: Record, failures: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except (EcpnError, OSError, MemoryError) as error:
        message = str(error) or "not enough memory"
        failures.setdefault(record.name, message if record.name in message else f"{record.name}: {message}")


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


def _unmeasured(records: Sequence[Record], failures: dict[str, str]) -> Iterator[str]:
    for record in records:
        with _noting_failure(record, failures):
            if awaits_measuring(record):
                yield record.name


def _lessons_in(records: Sequence[Record], unmeasured: set[str], failures: dict[str, str]) -> list[Lesson]:
    lessons = []
    for record in records:
        with _noting_failure(record, failures):
            if record.name in unmeasured:
                measure_in_place(record.folder)  # which reads the classes of new outlines
            if read_decisions(record.folder).classes:
                lessons.append(subject_in(record.folder).lesson())
    return lessons


def _predict(folder: Path, learner: Classifier, kinds: dict[Blocks, str]) -> tuple[Facts, Counter[str]]:
    """With how many grains each class has. `kinds` gets a sample's name for each choice of features."""
    subject = subject_in(folder)
    ids = subject.grains["id"]
    predictions = learner.predict(ids, features := subject.features_of(ids))
    if len(ids):
        kinds.setdefault(learner.blocks_for(features), folder.name)
    predicted = predictions_for(ids, subject.grains["label"], predictions)
    names, _ = with_named(predicted, subject.named)
    spelt = spellings([*learner.classes, *names.values()])
    return predictions, Counter(spelt[name] for name in names.values())


def _name_of(source: Path | None, out: Path) -> str | None:
    """Of the borrowed classifier: its folder's, unless the user has given the file another."""
    if source is None or source.resolve() in (out.resolve(), (out / CLASSIFIER).resolve()):
        earlier = read_classification(out)
        return earlier.classifier if earlier else CLASSIFIER
    source = source.resolve()
    return source.parent.name if source.name == CLASSIFIER else source.name


def _explain_other_kinds(learner: Classifier, kinds: dict[Blocks, str], out: Path) -> None:
    """The stated accuracy holds for samples with the frames that the examples have."""
    usual = [frozenset(lesson.features) for lesson in learner.lessons]
    for blocks, name in kinds.items():
        if blocks not in usual and (by_area := accuracies_percent(learner.trial_with(blocks))[1]) is not None:
            note(
                out / name,
                f"shares only some features with the examples, "
                f"on which {by_area:.0f}% of their area is named rightly",
            )


def _too_few_classes(out: Path, classes: Sequence[str]) -> str:
    found = f"all the named grains are '{classes[0]}'" if classes else "no grain has a class yet"
    return f"{out}: {found}; name grains of two classes or more in `ecpn review`, or give --examples"
