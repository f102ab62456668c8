"""Seamless random tiles, made once per process, from which every texture is cut."""

import functools

import numpy as np
from scipy import fft, ndimage

TILE_PX = 512
_NOISE_SIGMAS_PX = 0.5 * 2 ** (np.arange(14) / 2)
_WRAP_PX = 48


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def ramp(values: np.ndarray) -> np.ndarray:
    """`values` held to [0, 1]."""
    return values.clip(0, 1)


def noise(rng: np.random.Generator, shape: tuple[int, int], sigma_px: float) -> np.ndarray:
    """(H, W) float32 noise of unit variance whose blobs have a radius near `sigma_px`."""
    return cut(rng, noise_tile(int(np.abs(np.log(_NOISE_SIGMAS_PX / sigma_px)).argmin())), shape)


def cut(rng: np.random.Generator, tile: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A random (H, W) window of an endlessly repeated tile. It may be a view, not to be written to."""
    spare = (TILE_PX - shape[0], TILE_PX - shape[1])
    if min(spare) < TILE_PX // 8:
        rolled = np.roll(tile, rng.integers(TILE_PX, size=2).tolist(), axis=(0, 1))
        return np.tile(rolled, -(-np.array(shape) // TILE_PX))[: shape[0], : shape[1]]
    top, left = (int(rng.random() * (room + 1)) for room in spare)
    return tile[top : top + shape[0], left : left + shape[1]][:: 1 if top % 2 else -1]


@functools.cache
def noise_tile(level: int) -> np.ndarray:
    """Blurred white noise of unit variance; two levels double the size of its blobs."""
    return _filtered(level, np.exp(-2 * (np.pi * _NOISE_SIGMAS_PX[level] * _frequency()) ** 2))


@functools.cache
def cloud_tile() -> np.ndarray:
    """Noise of unit variance with detail at every size from 2 to 60 px."""
    frequency = _frequency()
    return _filtered(100, np.exp(-8 * frequency**2) / np.hypot(frequency, 1 / 60) ** 1.1)


@functools.cache
def speck_tile() -> np.ndarray:
    """Ranks in [0, 1] whose lowest share, whatever it is, forms ragged specks of mixed size."""
    height = noise_tile(1) + 0.6 * noise_tile(3) + 0.25 * noise_tile(5)
    ranks = np.empty(height.size, np.float32)
    ranks[height.argsort(axis=None)] = np.linspace(0, 1, height.size)
    return ranks.reshape(height.shape)


@functools.cache
def mosaic_tile(crystal_px: int) -> np.ndarray:
    """The number of the crystal at each pixel of an interlocking mosaic."""
    rng = np.random.default_rng(crystal_px)
    level = int(2 * np.log2(crystal_px))
    density = np.exp(0.8 * noise_tile(level + 1) - 0.32) / crystal_px**2
    seeds = rng.random(density.shape) < density
    _, crystal = _nearest(np.where(seeds, rng.integers(1, 4096, seeds.shape), 0))
    wobble = crystal_px * (0.09 * noise_tile(level - 3) + 0.035 * noise_tile(max(level - 6, 0)))
    rows, columns = (np.indices(seeds.shape) + np.stack([wobble, wobble.T])).round().astype(int) % TILE_PX
    return crystal[rows, columns]


@functools.cache
def wall_tile(crystal_px: int) -> np.ndarray:
    """Distance in px to the nearest crystal boundary of `mosaic_tile`."""
    crystal = mosaic_tile(crystal_px)
    return _nearest((crystal != np.roll(crystal, 1, 0)) | (crystal != np.roll(crystal, 1, 1)))[0]


@functools.cache
def crack_tile(spacing_px: int) -> tuple[np.ndarray, np.ndarray]:
    """Distance in px to the nearest of many wandering cracks, and its weight in (0, 1]."""
    rng = np.random.default_rng(200)
    weights = np.zeros((TILE_PX, TILE_PX), np.float32)
    for weight in np.linspace(1, 0.25, int(0.6 * (TILE_PX / spacing_px) ** 2)):
        steps = int(spacing_px * (rng.uniform(2.5, 9) * weight + 0.8))
        start = rng.normal(0, 0.35) if rng.random() < 0.5 else rng.uniform(0, np.pi)
        kinks = rng.normal(0, 0.4, steps) * (rng.random(steps) < 1.5 / spacing_px)
        turns = rng.normal(0, 0.15 / spacing_px**0.5, steps) + kinks
        heading = start + turns.cumsum() + rng.normal(0, 0.2, steps)
        path = rng.uniform(0, TILE_PX, (2, 1)) + np.stack([np.sin(heading), np.cos(heading)]).cumsum(axis=1)
        rows, columns = path.astype(int) % TILE_PX
        met = np.flatnonzero(weights[rows, columns])  # a young crack soon ends at an older one
        end = met[2] if len(met) > 2 else steps
        weights[rows[:end], columns[:end]] = weight
    return _nearest(weights)


@functools.cache
def lath_tile() -> np.ndarray:
    """The number of the lath at each pixel, 0 between them. Laths are about 25 px long."""
    rng = np.random.default_rng(300)
    laths = np.zeros((TILE_PX, TILE_PX), np.intp)
    y, x = np.mgrid[-24:25, -24:25]
    for number in range(1, 1200):
        angle, half_length = rng.normal(0, 0.8), rng.uniform(5, 22)
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        inside = (abs(along) < half_length) & (abs(across) < half_length * rng.uniform(0.08, 0.25) + 0.5)
        top, left = rng.integers(TILE_PX, size=2)
        laths[(y[inside] + top) % TILE_PX, (x[inside] + left) % TILE_PX] = number
    return laths


@functools.cache
def lamellae() -> np.ndarray:
    """(4096,) profile across twin lamellae, 0 in the host and 1 in the twin, about 32 samples a band."""
    widths = np.random.default_rng(400).lognormal(3, 0.95, 400).astype(int) + 3
    return ndimage.uniform_filter1d(np.repeat(np.arange(400, dtype=np.float32) % 2, widths)[:4096], 4)


def _frequency() -> np.ndarray:
    return np.hypot(fft.fftfreq(TILE_PX)[:, None], fft.rfftfreq(TILE_PX))


def _filtered(seed: int, gain: np.ndarray) -> np.ndarray:
    field = fft.irfft2(fft.rfft2(np.random.default_rng(seed).normal(size=(TILE_PX, TILE_PX))) * gain)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def _nearest(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distance to the nearest non-zero pixel of a repeating tile, and that pixel's value."""
    padded = np.pad(marks, _WRAP_PX, mode="wrap")
    distance, (rows, columns) = ndimage.distance_transform_edt(padded == 0, return_indices=True)
    inner = np.s_[_WRAP_PX:-_WRAP_PX, _WRAP_PX:-_WRAP_PX]
    return distance[inner].astype(np.float32), padded[rows[inner], columns[inner]]
