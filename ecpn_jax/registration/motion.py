"""A turn, zoom and shift of the plane, and its robust fit to matched points.

Points are complex numbers x + iy in pixels, from the top left corner of the image, y down.
"""

from typing import NamedTuple, TypeVar

import numpy as np

Points = TypeVar("Points", complex, np.ndarray)

_STANDARD_ERRORS = 3.0
_UNNOTICED_PX = 0.25


class Motion(NamedTuple):
    """Takes a point of the reference grid to the same spot of rock in a frame: `turn * point + shift`."""

    turn: complex = 1 + 0j
    shift: complex = 0j

    def __call__(self, points: Points) -> Points:
        return self.turn * points + self.shift

    @property
    def angle_deg(self) -> float:
        """How far the picture has turned clockwise."""
        return float(np.angle(self.turn, deg=True))

    def inverse(self) -> "Motion":
        return Motion(1 / self.turn, -self.shift / self.turn)

    def after(self, first: "Motion") -> "Motion":
        return Motion(self.turn * first.turn, self(first.shift))

    def reduced(self, factor: float) -> "Motion":
        """The same motion between images that are `factor` times smaller."""
        return Motion(self.turn, self.shift / factor)


def pixel_centres(rows: slice, width: int) -> np.ndarray:
    return (np.arange(width) + 0.5) + 1j * (np.arange(rows.start, rows.stop)[:, np.newaxis] + 0.5)


def largest_consensus(points: np.ndarray, matches: np.ndarray, tolerance_px: float) -> np.ndarray:
    """(N,) bool: the most matches that one motion explains, trying the motion through every pair."""
    first, second = np.triu_indices(len(points), 1)
    turns = (matches[first] - matches[second]) / (points[first] - points[second])
    predicted = turns[:, np.newaxis] * (points - points[first, np.newaxis]) + matches[first, np.newaxis]
    misses = np.abs(predicted - matches)
    return misses[np.argmin((np.minimum(misses, tolerance_px) ** 2).sum(axis=1))] < tolerance_px


def fit_motion(points: np.ndarray, matches: np.ndarray) -> Motion:
    """Least squares, reweighted against stray matches, without any part that the scatter could explain.

    So frames that are aligned already stay exactly as they are, and a plain shift gains no turn or zoom.
    """
    weights = np.ones(len(points))
    for _ in range(5):
        centre, target = np.average(points, weights=weights), np.average(matches, weights=weights)
        arms = points - centre
        inertia = np.sum(weights * np.abs(arms) ** 2)
        turn = np.sum(weights * arms.conj() * (matches - target)) / inertia
        misses = np.abs(turn * arms + target - matches)
        scatter = np.median(misses) + 1e-3
        weights = 1 / (1 + (misses / (2 * scatter)) ** 2)
    doubt = _STANDARD_ERRORS * scatter
    least_change = max(doubt / np.sqrt(inertia), _UNNOTICED_PX / np.abs(arms).max())
    zoom, angle = (part if abs(part) > least_change else 0.0 for part in (np.log(abs(turn)), np.angle(turn)))
    turn = np.exp(zoom + 1j * angle)
    shift = target - turn * centre
    if turn == 1 and abs(shift) < max(doubt / np.sqrt(weights.sum()), _UNNOTICED_PX):
        return Motion()
    return Motion(complex(turn), complex(shift))
