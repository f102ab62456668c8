"""Places where a small pattern repeats along a line: the guesses from which rulers are traced."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ecpn_jax.markings.ruler_sampling import Pyramid, interpolated, turned

_BORDER_PX = 4
_STRIP_ROWS = 128
_FAINTEST_SPOT = 100  # some 3 grey values, in the units of `_spottiness`
_PIXELS_PER_SPOT, _SPARE_SPOTS = 250, 5000
_SHORTEST_STEP_PX = 4.5
_MOST_COMPARED, _MOST_SEEDS, _MOST_PAIRS = 1500, 300, 3


class Seed(NamedTuple):
    """`point` is a spot, and another lies a step before it. Unless they are a pair, so does one after it."""

    promise: float
    point: np.ndarray
    step: np.ndarray
    level: int = 0
    is_pair: bool = False


def find_seeds(pyramid: Pyramid) -> list[Seed]:
    """The most promising first. Tips of ticks, and blocks, are like spots at some level."""
    seeds = []
    for level, grey in enumerate(pyramid.levels):
        if min(grey.shape) <= 3 * _BORDER_PX:
            continue
        spottiness = _spottiness(grey)
        points, steps, strengths = _pairs(*_spots(spottiness), 18 if grey.size > 250_000 else 28)
        triples = _triples(spottiness, points, steps, strengths)
        for is_pair, (promises, *found) in enumerate(
            [(_promises(grey, *triples), *triples), _five_blocks(grey, points, steps)]
        ):
            for best in _lowest(-promises, _MOST_PAIRS if is_pair else _MOST_SEEDS):
                point, step = (each[best] * 2**level for each in found)
                seeds.append(Seed(float(promises[best]), point, step, level, bool(is_pair)))
    return sorted(seeds, key=lambda seed: -seed.promise)


def _spottiness(grey: np.ndarray) -> np.ndarray:
    """A Laplacian of Gaussian, in integers and by strips that fit the processor's cache."""
    padded = np.pad(grey, _BORDER_PX, mode="edge")
    spottiness = np.empty(grey.shape, np.int16)
    for top in range(0, len(grey), _STRIP_ROWS):
        strip = padded[top : top + _STRIP_ROWS + 2 * _BORDER_PX].astype(np.uint16)
        for _ in range(4):
            strip = strip[1:] + strip[:-1]
            strip = strip[:, 1:] + strip[:, :-1]
        blurred = (strip >> 4).view(np.int16)
        around = blurred[:-4, 2:-2] + blurred[4:, 2:-2] + blurred[2:-2, :-4] + blurred[2:-2, 4:]
        spottiness[top : top + _STRIP_ROWS] = 4 * blurred[2:-2, 2:-2] - around
    return spottiness


def _spots(spottiness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strongest extremes: their sub-pixel places and their signed strengths."""
    found = []
    for top in range(0, len(spottiness) - 2, _STRIP_ROWS):
        size = np.abs(spottiness[top : top + _STRIP_ROWS + 2])
        most = np.maximum(np.maximum(size[:-2], size[2:]), size[1:-1])
        most = np.maximum(np.maximum(most[:, :-2], most[:, 2:]), most[:, 1:-1])
        is_peak = (size[1:-1, 1:-1] == most) & (most > _FAINTEST_SPOT)
        found.append(np.flatnonzero(is_peak) + top * is_peak.shape[1])
    y, x = np.add(np.divmod(np.concatenate(found), spottiness.shape[1] - 2), 1)
    kept = _lowest(-np.abs(spottiness[y, x]), spottiness.size // _PIXELS_PER_SPOT + _SPARE_SPOTS)
    y, x = y[kept], x[kept]
    strengths = spottiness[y, x].astype(np.float32)
    before = np.column_stack([spottiness[y, x - 1], spottiness[y - 1, x]]) / strengths[:, np.newaxis]
    after = np.column_stack([spottiness[y, x + 1], spottiness[y + 1, x]]) / strengths[:, np.newaxis]
    shifts = (after - before) / np.maximum(2 * (2 - before - after), 1e-3)
    return np.column_stack([x, y]) + 0.5 + shifts, strengths


def _pairs(spots: np.ndarray, strengths: np.ndarray, longest_step_px: float) -> tuple[np.ndarray, ...]:
    """Of like spots near each other: the place of one, the step to it from the other, and its strength."""
    pairs = []
    for of_sign in np.flatnonzero(strengths > 0), np.flatnonzero(strengths < 0):
        tree = cKDTree(spots[of_sign], balanced_tree=False, compact_nodes=False)
        pairs.append(of_sign[tree.query_pairs(longest_step_px, output_type="ndarray")])
    one, other = np.concatenate(pairs).T
    is_like = np.abs(np.log(strengths[one] / strengths[other])) < 0.35
    one, other = one[is_like], other[is_like]
    return spots[one], spots[one] - spots[other], strengths[one]


def _five_blocks(grey: np.ndarray, points: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Promises, points and steps of pairs that seem the second and fourth of five blocks."""
    middle, second, fourth, first, fifth = (
        _nearest(grey, points + at * steps) for at in (-0.5, -1, 0, -1.5, 0.5)
    )
    spread = np.abs(second - fourth) + np.abs(first - middle) + np.abs(fifth - middle)
    contrast = np.abs(fourth - middle)
    kept = np.flatnonzero((contrast > 40) & (spread < 0.6 * contrast) & (np.hypot(*steps.T) > 7))
    points, steps = points[kept], steps[kept]
    along = (np.arange(-1.5, 0.6, 0.5)[:, np.newaxis] + (-0.15, 0, 0.15)).reshape(15, 1, 1, 1)
    across = np.array([-0.08, 0.08]).reshape(2, 1, 1)
    values = interpolated(grey, points + along * steps + across * turned(steps)).reshape(30, -1)
    wave = np.repeat([-2, 3, -2, 3, -2], 6) / np.sqrt(180)
    explained = np.square(wave @ values) / (30 * values.var(axis=0) + 1)
    return 3 * (-np.log(1.01 - explained) - 1.5), points, steps


def _triples(
    spottiness: np.ndarray, points: np.ndarray, steps: np.ndarray, strengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Middles and steps of the pairs that seem to go on to a third spot."""
    points, steps, strengths = np.r_[points, points - steps], np.r_[steps, -steps], np.tile(strengths, 2)

    def relative(offset: float) -> np.ndarray:
        return _nearest(spottiness, points + offset * steps) / strengths

    goes_on = (np.abs(relative(1) - 0.95) < 0.4) & (np.hypot(*steps.T) >= _SHORTEST_STEP_PX)
    points, steps, strengths = points[goes_on], steps[goes_on], strengths[goes_on]
    between = relative(-0.5)
    unlikeness = sum(np.abs(relative(offset) - relative(offset - 1)) for offset in (0.25, 0.5, 0.75, 1))
    unlikeness += 0.5 * np.minimum(np.abs(relative(2) - 1), np.abs(relative(-2) - 1))
    kept = _lowest(unlikeness / np.maximum(1 - between, 0.01), _MOST_COMPARED)
    kept = kept[between[kept] < 0.6]
    return points[kept], steps[kept]


def _promises(grey: np.ndarray, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """How alike the patches at seven steps are, the middle three above all."""
    along = (np.arange(-3, 4)[:, np.newaxis] + (np.arange(6) - 3) / 6).reshape(7, 1, 6, 1)
    across = np.array([-0.12, 0.12]).reshape(2, 1, 1)
    points, steps = points.reshape(-1, 1, 1, 1, 2), steps.reshape(-1, 1, 1, 1, 2)
    patches = interpolated(grey, points + along * steps + across * turned(steps))
    patches = (patches - patches.mean(axis=-1, keepdims=True)).reshape(-1, 7, 12)
    energies = np.square(patches).sum(axis=-1) + 20
    unlikeness = 1 - 2 * (patches[:, 1:] * patches[:, :-1]).sum(-1) / (energies[:, 1:] + energies[:, :-1])
    likeness = np.maximum(-np.log(unlikeness + 0.02) - 0.7, 0)
    return 2 * likeness[:, 2:4].min(axis=1) + 0.5 * likeness.sum(axis=1)


def _nearest(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = points.astype(np.intp).T
    return image.take(y * image.shape[1] + x, mode="clip").astype(np.float32)


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
