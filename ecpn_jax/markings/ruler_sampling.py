"""A frame's grey values at any points, and at any coarseness."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

_SMALLEST_SIDE_PX = 24


class Pyramid:
    """Each of `levels` is half the size of the one before. Points are (x, y) of the frame."""

    def __init__(self, frame: np.ndarray) -> None:
        picture = Image.fromarray(frame).convert("L")
        self.levels = [np.asarray(picture)]
        while min(picture.size) >= 2 * _SMALLEST_SIDE_PX:
            picture = picture.reduce(2)
            self.levels.append(np.asarray(picture))

    def at(self, points: np.ndarray, pitch_px: float) -> np.ndarray:
        """Grey values at (..., 2) points that lie about `pitch_px` apart."""
        level = min(max(math.floor(math.log2(pitch_px) + 0.5), 0), len(self.levels) - 1)
        return interpolated(self.levels[level], points / 2**level)

    def holds(self, points: np.ndarray) -> np.ndarray:
        height, width = self.levels[0].shape
        x, y = points[..., 0], points[..., 1]
        return (x >= 0) & (x < width) & (y >= 0) & (y < height)


def interpolated(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    centres = [points[..., 1] - 0.5, points[..., 0] - 0.5]
    return ndimage.map_coordinates(image, centres, np.float32, order=1, mode="nearest")


def turned(vectors: np.ndarray) -> np.ndarray:
    """By a right angle."""
    return vectors[..., ::-1] * (-1, 1)


def squared_up(slopes: np.ndarray) -> complex:
    """Of complex gradients: 1 in size if all are parallel or square, and at four times their angle."""
    weights = np.abs(slopes) ** 2
    return complex((weights * np.exp(4j * np.angle(slopes))).sum() / (weights.sum() + 1e-9))


def run_round(is_in: np.ndarray, index: int, longest_gap: int = 0) -> tuple[int, int]:
    """The first and last index of the run of True that holds `index`, across short gaps."""
    members = np.union1d(np.flatnonzero(is_in), [index])
    runs = np.cumsum(np.diff(members, prepend=members[0]) > longest_gap + 1)
    run = members[runs == runs[members == index]]
    return int(run[0]), int(run[-1])
