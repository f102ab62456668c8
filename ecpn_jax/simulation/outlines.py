"""Banks of grain outlines, each a radius as a function of direction."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

DIRECTIONS = 1024
BANK_SIZE = 256


class Habit(NamedTuple):
    """A family of outlines.

    Attributes:
      sides: the most faces that an outline has.
      aspect: the range of length over width.
      rounding: the range of the angle, in radians, over which corners are worn.
      lumpiness: the size of bays and bulges, relative to the radius.
      boxy: whether it starts from a rectangle, as cleaved or euhedral crystals do.
      chips: the most notches that it has.
    """

    sides: int
    aspect: tuple[float, float]
    rounding: tuple[float, float]
    lumpiness: float
    boxy: bool = False
    chips: int = 0


ANGULAR = Habit(7, (1.0, 2.3), (0.005, 0.08), 0.05, chips=2)
SHARD = Habit(6, (1.2, 3.0), (0.003, 0.03), 0.04, chips=3)
RAGGED = Habit(8, (1.0, 2.2), (0.01, 0.08), 0.1, chips=6)
WORN = Habit(8, (1.0, 2.0), (0.06, 0.32), 0.045, chips=1)
ROUND = Habit(10, (1.0, 1.7), (0.3, 0.7), 0.02)
BLOCKY = Habit(7, (1.0, 2.4), (0.01, 0.14), 0.03, boxy=True, chips=2)
LATH = Habit(6, (1.8, 5.0), (0.005, 0.04), 0.01, boxy=True)
FLAKE = Habit(6, (3.5, 9.0), (0.01, 0.2), 0.04, boxy=True)
LOBATE = Habit(9, (1.0, 2.0), (0.05, 0.25), 0.14)


@functools.cache
def outline_bank(habit: Habit) -> tuple[np.ndarray, np.ndarray]:
    """Radii and slopes, each (BANK_SIZE, DIRECTIONS), of outlines with the unit circle's area, long along x.

    A point at distance r from the centre lies about `(radius - r) * slope` inside the outline.
    """
    rng = np.random.default_rng(0)
    direction = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False)
    radii = np.stack([_outline(rng, habit, direction) for _ in range(BANK_SIZE)])
    radii /= np.sqrt((radii**2).mean(axis=1, keepdims=True))
    growth = np.gradient(np.log(radii), direction, axis=1)
    slopes = ndimage.gaussian_filter1d(1 / np.hypot(1, growth), 6, mode="wrap")
    return radii.astype(np.float32), slopes.astype(np.float32)


def _outline(rng: np.random.Generator, habit: Habit, direction: np.ndarray) -> np.ndarray:
    sides = rng.integers(habit.sides - 3, habit.sides + 1)
    if habit.boxy:
        normals = np.append(np.arange(4) * np.pi / 2 + rng.normal(0, 0.1, 4), rng.uniform(0, 7, sides - 3))
        offsets = np.append(np.ones(4), rng.uniform(1.0, 1.35, sides - 3))
    else:
        normals = (np.arange(sides) + rng.uniform(-0.38, 0.38, sides)) * 2 * np.pi / sides + rng.uniform(0, 7)
        offsets = rng.uniform(0.72, 1.15, sides)
    radius = 1 / (np.cos(direction - normals[:, None]) / offsets[:, None]).max(axis=0).clip(0.55)
    orders = np.arange(2, 10)[:, None]
    waves = (
        rng.normal(size=orders.shape) * 2 / orders * np.cos(orders * direction + rng.uniform(0, 7, (8, 1)))
    )
    radius *= np.exp(habit.lumpiness * rng.uniform(0.3, 1.4) * waves.sum(axis=0))
    for _ in range(rng.integers(habit.chips + 1)):
        away = np.abs((direction - rng.uniform(0, 7)) % (2 * np.pi) - np.pi) / rng.uniform(0.15, 0.6)
        radius *= 1 - rng.uniform(0.08, 0.28) * (1 - away ** rng.uniform(1, 2)).clip(0)
    wear = np.exp(-((np.arange(DIRECTIONS // 2 + 1) * rng.uniform(*habit.rounding)) ** 2) / 2)
    radius = np.fft.irfft(np.fft.rfft(radius) * wear)
    low, high = habit.aspect
    x, y = radius * np.cos(direction) * low * (high / low) ** rng.random() ** 1.3, radius * np.sin(direction)
    return np.interp(direction, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
