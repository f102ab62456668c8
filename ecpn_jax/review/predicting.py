"""The classes of an open sample's grains, predicted anew in the background whenever the examples change."""

import threading
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from ecpn_jax.classes import class_key
from ecpn_jax.classifying.classifier import Classifier
from ecpn_jax.classifying.feature_store import FeatureStore, terms_of
from ecpn_jax.classifying.subjects import Subject
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import Facts
from ecpn_jax.results.predictions import Prediction, predictions_for
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.statistics import TOO_SMALL
from ecpn_jax.review.stops import Stop
from ecpn_jax.review.teaching import Teacher, Versions

_PATIENCE_S = 3.0


class Predictor:
    """Hold the editor's lock to use it, but not to `wait`.

    Attributes:
      version: is new whenever the predictions are.
      problem: why there are none, though there are examples.
      passed: the keys of the stops that the user has gone past without naming them.
    """

    def __init__(self, editor: Editor, teacher: Teacher) -> None:
        self._editor, self._teacher = editor, teacher
        self.version, self.problem, self.passed = 0, "", set[int]()
        self._predictions, self._store = Facts(), FeatureStore(editor.record)
        self._wanted: Hashable = None
        self._versions: Versions = {}
        self._is_idle = threading.Event()
        self._is_idle.set()

    @property
    def is_busy(self) -> bool:
        return not self._is_idle.is_set()

    @property
    def by_label(self) -> dict[int, Prediction]:
        """For the grains that the user has not named."""
        grains, named = self._editor.draft.grains.columns, self._editor.classes
        predicted = predictions_for(grains["id"], grains["label"], self._predictions)
        return {label: each for label, each in predicted.items() if label not in named}

    def keep_up(self) -> None:
        editor = self._editor
        self._versions = self._teacher.versions_beside(editor.folder)
        wanted = (editor.draft.digest, editor.decisions, *self._versions.items())
        if wanted == self._wanted:
            return
        self._wanted = wanted
        if self.is_busy:
            return
        if self._has_two_classes():
            self._is_idle.clear()
            threading.Thread(target=self._work, daemon=False).start()  # JAX crashes if it is left midway
        else:
            self._show(Facts(), "")

    def wait(self, patience_s: float | None = _PATIENCE_S) -> None:
        self._is_idle.wait(patience_s)

    def stops(self) -> Iterator[Stop]:
        """The measured grains that are neither named nor passed, the most uncertain first."""
        statistics, grains = self._editor.statistics, self._editor.draft.grains
        is_offered = (statistics.kind != TOO_SMALL) | statistics.is_no_grain
        offered, predicted = set(statistics.table["label"][is_offered].tolist()), self.by_label
        for label in sorted(
            offered & predicted.keys(), key=lambda label: (predicted[label].probability, label)
        ):
            key, doubt = int(grains.columns["id"][grains.row_of(label)]), 1 - predicted[label].probability
            if key not in self.passed:
                yield Stop(key, label, None, doubt, doubt)

    def _has_two_classes(self) -> bool:
        names = {*self._teacher.classes(self._versions), *self._editor.classes.values()}
        return len(set(map(class_key, names))) > 1

    def _work(self) -> None:
        """Until it has caught up."""
        try:
            while True:
                wanted, predictions, problem = self._wanted, Facts(), ""
                try:
                    predictions = self._predict()
                except (EcpnError, MemoryError) as error:
                    problem = f"No class can be predicted. {str(error) or 'There is not enough memory.'}"
                with self._editor.lock:
                    self._show(predictions, problem)
                    if wanted == self._wanted or self._teacher.is_dismissed:
                        return self._is_idle.set()
        except BaseException:
            self._is_idle.set()
            raise

    def _predict(self) -> Facts:
        editor = self._editor
        with editor.lock:
            if not self._has_two_classes():
                return Facts()
            if self._store.terms != terms_of(editor.record):
                self._store = FeatureStore(editor.record)
            subject = Subject(editor.record, editor.draft.grains.columns, editor.classes, self._store)
            labels, mask, backdrop = self._undescribed_grains(), editor.draft.mask, editor.backdrop
        ids = subject.grains["id"]
        self._store.complete(
            ids, subject.grains["label"], labels, lambda: replace(backdrop.stack(), mask=mask)
        )
        classifier = Classifier([subject.lesson(), *self._teacher.lessons(self._versions)])
        return classifier.predict(ids, subject.features_of(ids)) if len(classifier.classes) > 1 else Facts()

    def _undescribed_grains(self) -> np.ndarray:
        """Labels that have those, as they are now, since the user goes on editing."""
        draft = self._editor.draft
        labels, grains = np.zeros(draft.labels.shape, draft.labels.dtype), draft.grains.columns
        for label in grains["label"][self._store.lacks(grains["id"])].tolist():
            box = draft.grains.box_of(label)
            labels[box] = draft.labels[box]
        return labels

    def _show(self, predictions: Facts, problem: str) -> None:
        self.version += bool(predictions.columns or self._predictions.columns)
        self._predictions, self.problem = predictions, problem
