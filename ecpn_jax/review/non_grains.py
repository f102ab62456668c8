"""Which of a draft's regions leave the statistics, as they will when the sample is measured."""

from collections.abc import Mapping

import numpy as np

from ecpn_jax.grains.naming import are_grains
from ecpn_jax.io.files import stamp_of
from ecpn_jax.layout import PORES, PREDICTIONS
from ecpn_jax.results.pore_maps import folder_pores
from ecpn_jax.results.predictions import predictions_for, read_predictions, with_named
from ecpn_jax.results.records import Record
from ecpn_jax.review.grain_table import GrainTable


class NonGrains:
    """They are those named so, those that the folder's predictions call so, and pools of dye."""

    def __init__(self, record: Record) -> None:
        self._folder = record.folder
        self._stamps = self._present_stamps()
        self._predictions, self._pores = read_predictions(record.folder), folder_pores(record)
        self._dyed_shares: dict[int, float] = {}

    @property
    def is_outdated(self) -> bool:
        return self._stamps != self._present_stamps()

    def among(self, grains: GrainTable, named: Mapping[int, str]) -> np.ndarray:
        """Their labels."""
        label, ids = grains.columns["label"], grains.columns["id"]
        classes, probabilities = with_named(predictions_for(ids, label, self._predictions), named)
        return label[~are_grains(label, classes, probabilities, self._shares_of(grains))]

    def _shares_of(self, grains: GrainTable) -> np.ndarray | None:
        if self._pores is None:
            return None
        ids = grains.columns["id"].tolist()
        for identity, label in zip(ids, grains.columns["label"].tolist(), strict=True):
            if identity not in self._dyed_shares:
                box = grains.box_of(label)
                self._dyed_shares[identity] = float(self._pores[box][grains.labels[box] == label].mean())
        return np.array([self._dyed_shares[identity] for identity in ids])

    def _present_stamps(self) -> object:
        return [stamp_of(self._folder / name) for name in (PORES, PREDICTIONS)]
