"""Which window each row of each batch shows: a pure function of the seed and the row's number."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from ecpn_jax.data.cache import CachedField
from ecpn_jax.data.canvas import Canvas, cut, pasted, to_canvas
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.data.simulated import simulated_example
from ecpn_jax.models import ModelConfig

Window = Canvas[np.ndarray]
Drawer = Callable[[np.random.Generator], Window]

_TRIES_FOR_LABELS = 4
_SHARE_ON_CORRECTIONS = 0.5


def grid_corners(shape: tuple[int, int], patch_px: int) -> list[tuple[int, int]]:
    """Patches at half-patch steps, the last flush with the border. 2048 x 1536 gives the paper's 35."""
    rows, columns = ([*range(0, side - patch_px, patch_px // 2), max(side - patch_px, 0)] for side in shape)
    return list(itertools.product(rows, columns))


def grid_sampler(fields: Sequence[CachedField], config: DataConfig, seed: int) -> Callable[[int], Window]:
    """Every patch once in each epoch, in a new order."""
    patches = [(field, corner) for field in fields for corner in grid_corners(field.shape, config.patch_px)]

    @functools.lru_cache(maxsize=2)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, epoch]).permutation(len(patches))

    def window(number: int) -> Window:
        field, (top, left) = patches[order(number // len(patches))[number % len(patches)]]
        return cut(field.open(0), top, left, config.window_px)

    return window


def mixed_sampler(drawers: Sequence[Drawer], config: DataConfig, seed: int) -> Callable[[int], Window]:
    """Sources take turns by the golden ratio, so that every batch has close to their shares."""
    limits = np.cumsum(config.shares or [1] * len(drawers))

    def window(number: int) -> Window:
        turn = number * 0.6180339887498949 % 1 * limits[-1]
        return drawers[limits.searchsorted(turn)](np.random.default_rng([seed, number]))

    return window


def draw_from_fields(
    rng: np.random.Generator, fields: Sequence[CachedField], config: DataConfig, paste_share: float
) -> Window:
    field = fields[int(rng.integers(len(fields)))]
    if field.corrections and rng.random() < _SHARE_ON_CORRECTIONS:
        return _on_a_correction(rng, field, config)
    canvas = field.open(field.level_for(_grain_size_px(rng, config)))
    window = _anywhere(rng, canvas, config)
    if rng.random() < paste_share:
        for _ in range(rng.integers(1, 4)):
            window = pasted(window, _anywhere(rng, canvas, config), rng)
    return window


def draw_simulated(rng: np.random.Generator, config: DataConfig, model: ModelConfig) -> Window:
    return to_canvas(
        simulated_example(rng, config.window_px, _grain_size_px(rng, config), rocks=config.rocks), model
    )


def _grain_size_px(rng: np.random.Generator, config: DataConfig) -> float:
    return float(np.exp(rng.triangular(*np.log(config.grain_sizes_px))))


def _on_a_correction(rng: np.random.Generator, field: CachedField, config: DataConfig) -> Window:
    """Small places as often as large ones, and at the finer scales, where false grains arise."""
    levels = range(field.levels[0], field.level_for(config.grain_sizes_px[1]) + 1)
    canvas = field.open(int(rng.choice(levels)))
    middle = np.multiply(field.corrections[rng.integers(len(field.corrections))], canvas.labels.shape)
    top, left = (middle + config.patch_px * rng.uniform(-0.3, 0.3, 2) - config.window_px / 2).astype(int)
    return cut(canvas, top, left, config.window_px)


def _anywhere(rng: np.random.Generator, canvas: Window, config: DataConfig) -> Window:
    """A window whose patch lies mostly in the field and, if that is soon found, is mostly labelled."""
    margin = (config.window_px - config.patch_px) // 2
    for _ in range(_TRIES_FOR_LABELS):
        spare = np.array(canvas.labels.shape) - config.patch_px
        top, left = rng.integers(np.minimum(spare, 0) - margin // 2, np.maximum(spare, 0) + margin // 2 + 1)
        patch = canvas.labels[max(top, 0) : top + config.patch_px, max(left, 0) : left + config.patch_px]
        if patch.size and np.mean(patch >= 0) > 0.5:
            break
    return cut(canvas, top - margin, left - margin, config.window_px)
