"""The length of the border between each two grains, and between each grain and none.

A border is measured by its chords across small square cells, so a staircase is as long as its slope.
A pair is the integer `low * numbering.size + high` of two grains' numbers, where 0 is no grain.
"""

import numpy as np

from ecpn_jax.grains.runs import groups

_CELL_PX = 8
_LARGEST_LOOKUP = 1 << 22
_NORMALS = np.array([1, -1, 1j, -1j], np.complex64)


class Numbering:
    """From the (N,) ascending labels to 1..N, and from what is not positive to 0."""

    def __init__(self, label: np.ndarray):
        self._known = np.append(0, label.astype(np.int64))
        self.size = len(self._known)
        self._lookup = None
        if self._known[-1] < _LARGEST_LOOKUP:
            self._lookup = np.zeros(self._known[-1] + 1, np.int64)
            self._lookup[self._known] = np.arange(self.size)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self._lookup is None:
            return np.searchsorted(self._known, values)
        return self._lookup.take(values, mode="clip")


def measure_borders(
    strip: np.ndarray, pores: np.ndarray | None, numbering: Numbering
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs, their lengths, and each grain's area by its number, in all but the strip's last row.

    Negative pixels have no border, and must fill the first and last columns. Where a pore lies on the
    border of two grains, each borders on none.
    """
    flat, width = strip.ravel(), strip.shape[1]
    size, cells_across = flat.size - width, width // _CELL_PX + 1
    cells = (len(strip) // _CELL_PX + 1) * cells_across
    keys = []
    for axis, step in enumerate((1, width)):
        at = np.flatnonzero(flat[:size] != flat[step : size + step])
        one, other = flat[at], flat[at + step]
        seen = (one | other) >= 0
        one, other = numbering(one), numbering(other)
        if step == 1:
            area = np.bincount(other[:-1], np.diff(at), numbering.size)
        at, one, other = at[seen], one[seen], other[seen]
        if pores is not None:
            at, one, other = _parted(at, one, other, pores.take(at) | pores.take(at + step))
        row = at // width
        cell = row // _CELL_PX * cells_across + (at - row * width) // _CELL_PX
        pair = np.minimum(one, other) * numbering.size + np.maximum(one, other)
        keys.append((pair * cells + cell) << 2 | 2 * axis | (one > other))
    key = np.sort(np.concatenate(keys))
    first = np.flatnonzero(np.diff(key >> 2, prepend=-1))
    chord = np.abs(np.add.reduceat(_NORMALS[key & 3], first))
    return *totals_by_pair((key[first] >> 2) // cells, chord), area


def totals_by_pair(pair: np.ndarray, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(pair, kind="stable")
    first, group = groups(pair[order])
    return pair[order[first]], np.bincount(group, length[order])


def _parted(
    at: np.ndarray, one: np.ndarray, other: np.ndarray, is_pore: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The same pixel sides, with two for each that a pore takes from a contact."""
    parted = is_pore & (one > 0) & (other > 0)
    none = np.zeros(np.count_nonzero(parted), one.dtype)
    return np.append(at, at[parted]), np.append(one, none), np.append(other * ~parted, other[parted])
