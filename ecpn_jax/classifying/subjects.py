"""A sample's grains as a classifier meets them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.classifying.classifier import Lesson
from ecpn_jax.classifying.feature_store import FeatureStore
from ecpn_jax.classifying.features import at_scale
from ecpn_jax.classifying.learning import Features
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import ids_of_runs
from ecpn_jax.grains.runs import Runs
from ecpn_jax.grains.table import Table, measure_in_batches
from ecpn_jax.io.masks import read_truth
from ecpn_jax.results.corrections import latest_labels
from ecpn_jax.results.decisions import classes_by_label, decided, read_decisions
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.own_masks import folder_mask
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.results.reopening import stack_of


class Subject(NamedTuple):
    """`grains` has each one's `label`, `id` and `area`, and `named` a person's classes by label."""

    record: Record
    grains: Table
    named: Mapping[int, str]
    store: FeatureStore

    def features_of(self, ids: np.ndarray) -> Features:
        return at_scale(self.store.features_of(ids), self.record.pixel_size_mm)

    def lesson(self) -> Lesson:
        label, ids, areas = (self.grains[name] for name in ("label", "id", "area"))
        rows = np.isin(label, list(self.named))
        names = np.array([self.named[grain] for grain in label[rows].tolist()], str)
        picture = self.record.pixels_checksum or min(self.record.picture_marks, default=self.record.name)
        return Lesson(picture, ids[rows], names, areas[rows].astype(float), self.features_of(ids[rows]))


def subject_in(folder: Path) -> Subject:
    """Its latest grains within its mask, with all their features. Those take seconds the first time."""
    with sample_lock(folder):
        if (stored := read_record(folder)) is None:
            raise EcpnError(f"{folder}: is gone, or has a new name")
        record, mask = decided(stored, read_decisions(folder)), folder_mask(stored)
        labels = read_truth(latest_labels(stored), "auto", stored).labels.clip(0)
    if mask is not None:
        labels *= mask
    grains, store = measure_in_batches(labels, _identify), FeatureStore(record)
    store.complete(grains["id"], grains["label"], labels, lambda: stack_of(record))
    return Subject(record, grains, classes_by_label(labels, record.classes), store)


def _identify(runs: Runs) -> Table:
    return {"label": runs.label, "id": ids_of_runs(runs), "area": runs.total(runs.stop - runs.start)}
