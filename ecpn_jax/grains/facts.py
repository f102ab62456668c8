"""What is known of each grain besides its shape, such as the model's confidence in it.

A fact belongs to the grain for which it was found. It follows that grain through corrections, under whatever
number an editor gives it, and lapses when the grain's own pixels change.
"""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.runs import Runs, run_batches
from ecpn_jax.grains.table import Table

# SplitMix64's finaliser (Steele, Lea and Flood 2014): shift right, then multiply.
_MIXING_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


@dataclass(frozen=True, eq=False)
class Facts:
    """(N,) columns of numbers or text, and the (N,) uint64 identity of the grain that each row is about."""

    grain_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    columns: Table = field(default_factory=dict)

    @classmethod
    def about(cls, labels: np.ndarray, columns: Mapping[str, np.ndarray]) -> "Facts":
        """The columns are in order of label."""
        ids = grain_ids(labels)
        for name, column in columns.items():
            require(len(column) == len(ids), f"{len(column)} values of {name} for {len(ids)} grains")
        return cls(ids, {name: np.asarray(column) for name, column in columns.items()})

    def columns_for(self, labels: np.ndarray) -> Table:
        """In order of label. A grain that is new or was edited has NaN, or no text."""
        return self.columns_of(grain_ids(labels)) if self.columns else {}

    def columns_of(self, ids: np.ndarray) -> Table:
        """For grains of these identities."""
        rows = np.fromiter(map(self._row_of.get, ids.tolist(), itertools.repeat(-1)), int, len(ids))
        return {
            name: np.append(column, "" if column.dtype.kind == "U" else np.nan)[rows]
            for name, column in self.columns.items()
        }

    @functools.cached_property
    def _row_of(self) -> dict[int, int]:
        return {grain: row for row, grain in enumerate(self.grain_ids.tolist())}


def grain_ids(labels: np.ndarray) -> np.ndarray:
    """(N,) uint64 in order of label: a hash of exactly which pixels each grain covers."""
    return np.concatenate([np.zeros(0, np.uint64), *map(ids_of_runs, run_batches(labels))])


def ids_of_runs(runs: Runs) -> np.ndarray:
    hashes = np.ones(len(runs.row), np.uint64)
    for part in (runs.row, runs.start, runs.stop):
        hashes += part.astype(np.uint64)
        for shift, factor in _MIXING_ROUNDS:
            hashes = (hashes ^ hashes >> shift) * np.uint64(factor)
    return runs.total(hashes)
