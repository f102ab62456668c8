"""What some rows of a label image tell of it. All of this is quick, and needs no SciPy."""

from collections import Counter

import numpy as np

MOST_CHANGING_SHARE = 0.4
WHITES = (255, 65535)

_ROWS_TO_GUESS_FROM = 512
_MANY_GREYS, _MOST_CLASSES = 16, 256
_LEAST_RAMP_SHARE = 0.1


def sample_rows(values: np.ndarray) -> np.ndarray:
    """Evenly spread, with 0 for what is unlabelled."""
    return values[:: max(len(values) // _ROWS_TO_GUESS_FROM, 1)].clip(0)


class Borders:
    """The places in some rows where one value gives way to another.

    Attributes:
      lengths: how many of them each value has a part in.
    """

    def __init__(self, rows: np.ndarray) -> None:
        across, down = rows[:, 1:] != rows[:, :-1], rows[1:] != rows[:-1]
        self._sides = np.stack([rows[:, :-1][across], rows[:, 1:][across]])
        if not self._sides.size:
            self._sides = np.stack([rows[:-1][down], rows[1:][down]])
        values, counts = np.unique(self._sides, return_counts=True)
        self.lengths = Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))

    def longest(self, *, besides: tuple[int | None, ...] = ()) -> int | None:
        return max(self.lengths.keys() - besides, key=lambda v: (self.lengths[v], v), default=None)

    def share(self, value: int) -> float:
        """1 if no two other values ever touch."""
        return self.lengths[value] / max(self._sides.shape[1], 1)

    def stands_out(self, value: int) -> bool:
        """Whether its border is far longer than most."""
        return bool(self.lengths[value] > 5 * np.median(list(self.lengths.values())))

    def neighbours(self, value: int) -> np.ndarray:
        return np.unique(self._sides[::-1][self._sides == value])


def changing_share(values: np.ndarray) -> float:
    """The share of pixels that differ from the one to their left."""
    return int(np.count_nonzero(values[:, 1:] != values[:, :-1])) / values.size


def is_plainly_instances(rows: np.ndarray) -> bool:
    is_solid = np.count_nonzero(rows) > 2 * changing_share(rows) * rows.size
    return bool(is_solid and not has_ramps(rows) and has_local_values(rows))


def has_local_values(rows: np.ndarray) -> bool:
    """A grain's value stays in one place, where a class comes up all the way down."""
    first, from_last = _first_places(rows.ravel()), _first_places(rows[::-1].ravel())
    heights = 1 - (first + from_last) / rows.size
    return bool(len(first) > _MOST_CLASSES or (len(first) > 3 and np.median(heights) < 1 / 3))


def has_ramps(rows: np.ndarray) -> bool:
    """Whether many of the steps along rows are followed at once by another the same way."""
    steps = np.sign(np.diff(rows))
    return bool(
        np.count_nonzero(steps[:, 1:] * steps[:, :-1] > 0) > _LEAST_RAMP_SHARE * np.count_nonzero(steps)
    )


def is_photo(rows: np.ndarray) -> bool:
    return changing_share(rows) > MOST_CHANGING_SHARE and _MANY_GREYS < len(np.unique(rows)) < rows.size / 50


def has_run_out_of_numbers(rows: np.ndarray, borders: Borders) -> bool:
    """Whether the values fill 8 or 16 bits, and one of them comes up in far-apart places."""
    highest = max(borders.lengths, default=0)
    if not any(0.98 * white < highest <= white and len(borders.lengths) > white / 2 for white in WHITES):
        return False
    return _has_a_gap(rows) or _has_a_gap(rows.T)


def overused_last_number(borders: Borders) -> int | None:
    """255 or 65535, if nearly all numbers are in use and that one far more than the others."""
    last = max(borders.lengths, default=0)
    if last not in WHITES or len(borders.lengths) < 0.9 * last:
        return None
    return last if borders.stands_out(last) else None


def _first_places(values: np.ndarray) -> np.ndarray:
    """Where each value first comes up, in the order of the values."""
    run_starts = np.insert(np.flatnonzero(values[1:] != values[:-1]) + 1, 0, 0)
    return run_starts[np.unique(values[run_starts], return_index=True)[1]]


def _has_a_gap(rows: np.ndarray) -> bool:
    """Whether some value is absent from most of the rows between its first and its last."""
    row, column = np.nonzero((np.diff(rows, prepend=0) != 0) & (rows > 0))
    value, row = np.divmod(np.unique(rows[row, column].astype(np.int64) * len(rows) + row), len(rows))
    _, first, count = np.unique(value, return_index=True, return_counts=True)
    return bool((row[first + count - 1] - row[first] > 2 * count).any())
