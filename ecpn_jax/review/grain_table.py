"""A table of grains that keeps up with their labels, by measuring only those near a change."""

import copy

import numpy as np

from ecpn_jax.boxes import Box, box_of, box_round_boxes, limits_of, whole_box
from ecpn_jax.grains.facts import ids_of_runs
from ecpn_jax.grains.hulls import measure_hulls
from ecpn_jax.grains.runs import Runs, labels_in
from ecpn_jax.grains.table import Table, measure_extents, measure_in_batches


class GrainTable:
    """`columns` are those of `measure_extents`, each grain's `id` and, if asked for, its Feret diameters."""

    def __init__(self, labels: np.ndarray, *, with_ferets: bool = False) -> None:
        self.labels, self.with_ferets = labels, with_ferets
        self.columns = self._measured(whole_box(labels.shape))

    def caught_up_with(self, labels: np.ndarray, box: Box | None) -> "GrainTable":
        """Another table, of labels that differ from these only in the box."""
        other = copy.copy(self)
        other.labels = labels
        if box:
            other.update(box)
        return other

    @property
    def unused_label(self) -> int:
        return int(self.columns["label"].max(initial=0)) + 1

    def row_of(self, label: int) -> int:
        """Of a label that is in the table."""
        return int(np.searchsorted(self.columns["label"], label))

    def box_of(self, label: int) -> Box:
        return box_of(*self._limits(np.array([self.row_of(label)]))[0])

    def box_round_grains_in(self, box: Box) -> Box:
        """The box, and the whole of each grain that may reach into it."""
        return self._box_round(self._rows_near(box), box)

    def update(self, box: Box) -> Box:
        """Catch up with changes to the labels in `box`. Returns a box round all the grains concerned."""
        label, present = self.columns["label"], labels_in(self.labels[box])
        is_stale = self._rows_near(box) | np.isin(label, present)
        window = self._box_round(is_stale, box)
        fresh = self._measured(window)
        is_whole = np.isin(fresh["label"], np.concatenate([label[is_stale], present]))
        order = np.argsort(np.concatenate([label[~is_stale], fresh["label"][is_whole]]), kind="stable")
        self.columns = {
            name: np.concatenate([column[~is_stale], fresh[name][is_whole]])[order]
            for name, column in self.columns.items()
        }
        return window

    def _limits(self, rows: np.ndarray | slice) -> np.ndarray:
        top, left, height, width = (self.columns[name][rows] for name in ("top", "left", "height", "width"))
        return np.stack([top, left, top + height, left + width], axis=1)

    def _rows_near(self, box: Box) -> np.ndarray:
        own, limits = self._limits(slice(None)), limits_of(box)
        return np.logical_and.reduce((own[:, :2] < limits[2:]) & (own[:, 2:] > limits[:2]), axis=1)

    def _box_round(self, rows: np.ndarray, box: Box) -> Box:
        if not len(limits := self._limits(rows)):
            return box
        return box_round_boxes([box, box_of(*limits[:, :2].min(axis=0), *limits[:, 2:].max(axis=0))])

    def _measured(self, window: Box) -> Table:
        corner = limits_of(window)[:2]
        return measure_in_batches(
            self.labels[window], lambda runs: self._measured_runs(runs.shifted(*corner))
        )

    def _measured_runs(self, runs: Runs) -> Table:
        columns = measure_extents(runs) | {"id": ids_of_runs(runs)}
        if self.with_ferets:
            hulls = measure_hulls(runs)
            columns |= {"feret_min": hulls.feret_min, "feret_max": hulls.feret_max}
        return columns
