"""Which of a draft's regions leave the statistics, as they will when the sample is measured."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ecpn_jax.classes import is_not_a_grain
from ecpn_jax.io.files import stamp_of
from ecpn_jax.layout import PREDICTIONS
from ecpn_jax.results.predictions import read_predictions
from ecpn_jax.review.grain_table import GrainTable


class NonGrains:
    """They are those that a person names so, and those unnamed that the folder's predictions call so."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / PREDICTIONS
        self._stamp, predictions = stamp_of(self._path), read_predictions(folder)
        names = predictions.columns.get("class", np.zeros(0, str))
        self._predicted_ids = predictions.grain_ids[
            np.isin(names, list(filter(is_not_a_grain, np.unique(names))))
        ]

    @property
    def is_outdated(self) -> bool:
        return self._stamp != stamp_of(self._path)

    def among(self, grains: GrainTable, named: Mapping[int, str]) -> np.ndarray:
        """Their labels."""
        predicted = grains.columns["label"][np.isin(grains.columns["id"], self._predicted_ids)]
        by_name = [label for label, name in named.items() if is_not_a_grain(name)]
        return np.array(sorted({*predicted.tolist()}.difference(named).union(by_name)), int)
