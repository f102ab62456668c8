"""A label image as horizontal runs, so that work and memory follow the outlines and not the area."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpn_jax.strips import strips

_BATCH_RUNS = 1 << 16


class Runs(NamedTuple):
    """The runs of N whole grains, sorted by grain, row and column.

    Attributes:
      label: (N,) each grain's value in the image, ascending.
      first: (N,) index of each grain's first run.
      grain: (R,) index into `label`.
      row, start, stop: (R,) a run covers `labels[row, start:stop]`.
    """

    label: np.ndarray
    first: np.ndarray
    grain: np.ndarray
    row: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum (R,) values over each grain."""
        return np.add.reduceat(values, self.first)

    def shifted(self, down: int, across: int) -> "Runs":
        """From a window to the image in which it lies."""
        return self._replace(row=self.row + down, start=self.start + across, stop=self.stop + across)

    def raster_position(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        """One integer for (grain, row, column) that sorts as the runs do, with a margin round each grain."""
        return (self.grain * (self.row.max() + 3) + row) * (self.stop.max() + 3) + column


def run_batches(labels: np.ndarray) -> Iterator[Runs]:
    """The runs of every positive label, in batches of whole grains and in order of label."""
    found = [_strip_runs(labels[rows], rows.start) for rows in strips(labels.shape)]
    value, row, start, stop = (np.concatenate(column) for column in zip(*found, strict=True))
    del found
    order = np.argsort(value, kind="stable")
    value = value[order]
    cuts = np.unique(np.searchsorted(value, value[::_BATCH_RUNS]))
    for begin, end in zip(cuts, [*cuts[1:], len(value)], strict=False):
        first, grain = groups(value[begin:end])
        places = (column[order[begin:end]].astype(np.int64) for column in (row, start, stop))
        yield Runs(value[begin:end][first], first, grain, *places)


def labels_in(labels: np.ndarray) -> np.ndarray:
    """The positive ones, ascending."""
    return np.concatenate([np.zeros(0, labels.dtype), *(runs.label for runs in run_batches(labels))])


def groups(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each stretch of equal keys begins, and the stretch of each key."""
    begins = np.ones(len(keys), bool)
    begins[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(begins), np.cumsum(begins) - 1


def next_in_group(first: np.ndarray, length: int) -> np.ndarray:
    """Each element's successor, when the groups that begin at `first` are closed loops."""
    following = np.arange(1, length + 1)
    following[np.append(first[1:], length) - 1] = first
    return following


def _strip_runs(strip: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    begins = np.ones(strip.shape, bool)
    np.not_equal(strip[:, 1:], strip[:, :-1], out=begins[:, 1:])
    position = np.flatnonzero(begins)
    row, start = np.divmod(position, strip.shape[1])
    stop = start + np.diff(position, append=strip.size)
    value = strip[row, start]
    keep = value > 0
    return value[keep], *(column[keep].astype(np.int32) for column in (row + top, start, stop))
