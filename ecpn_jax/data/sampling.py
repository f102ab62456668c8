"""Which window each row of each batch shows: a pure function of the seed and the row's number.

Only plans are drawn here. `training.feeding` carries them out.
"""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.cache import CachedField
from ecpn_jax.data.canvas import Canvas, to_canvas
from ecpn_jax.data.cutting import Cut
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.data.simulated import SIMULATED, simulated_example
from ecpn_jax.data.stored import StoredCanvas
from ecpn_jax.models import ModelConfig

MOST_PASTES = 3

_TRIES_FOR_LABELS = 4
_SHARE_ON_CORRECTIONS = 0.5

Simulation = Callable[[], Canvas[np.ndarray]]


class Paste(NamedTuple):
    """A `share` of the donor's grains, which `seed` chooses."""

    donor: Cut
    share: float
    seed: int


class Plan(NamedTuple):
    """How one window is made."""

    base: Cut | Simulation
    pastes: tuple[Paste, ...] = ()


class Windows(NamedTuple):
    """All the windows of a run.

    Attributes:
      plan: of the n-th window.
      canvases: all that they are cut from.
      endless: whether some are simulated anew.
    """

    plan: Callable[[int], Plan]
    side_px: int
    canvases: Sequence[StoredCanvas]
    endless: bool = False


def grid_corners(shape: tuple[int, int], patch_px: int) -> list[tuple[int, int]]:
    """Patches at half-patch steps, the last flush with the border. 2048 x 1536 gives the paper's 35."""
    rows, columns = ([*range(0, side - patch_px, patch_px // 2), max(side - patch_px, 0)] for side in shape)
    return list(itertools.product(rows, columns))


def grid_sampler(fields: Sequence[CachedField], config: DataConfig, seed: int) -> Windows:
    """Every patch once in each epoch, in a new order."""
    canvases = [field.levels[0] for field in fields]
    cuts = [Cut(each, *corner) for each in canvases for corner in grid_corners(each.shape, config.patch_px)]

    @functools.lru_cache(maxsize=2)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, epoch]).permutation(len(cuts))

    def plan(number: int) -> Plan:
        return Plan(cuts[order(number // len(cuts))[number % len(cuts)]])

    return Windows(plan, config.window_px, canvases)


def mixed_sampler(
    pools: Sequence[Sequence[CachedField]], config: DataConfig, model: ModelConfig, seed: int
) -> Windows:
    """One pool of fields for each source, which is empty if the source is endless.

    Sources take turns by the golden ratio, so that every batch has close to their shares.
    """
    limits = list(itertools.accumulate(config.shares or [1.0] * len(pools)))
    simulated = [turn for turn, source in enumerate(config.sources) if source == SIMULATED]

    def plan(number: int) -> Plan:
        turn = bisect.bisect_left(limits, number * 0.6180339887498949 % 1 * limits[-1])
        rng = np.random.default_rng([seed, number])
        if not pools[turn]:
            return Plan(functools.partial(_simulated, rng, config, model))
        return _from_fields(rng, pools[turn], config, 0 if turn in simulated else config.paste_share)

    canvases = {canvas.path: canvas for pool in pools for field in pool for canvas in field.levels.values()}
    return Windows(plan, config.window_px, list(canvases.values()), endless=not all(pools))


def _from_fields(
    rng: np.random.Generator, fields: Sequence[CachedField], config: DataConfig, paste_share: float
) -> Plan:
    field = fields[int(rng.integers(len(fields)))]
    if field.corrections and rng.random() < _SHARE_ON_CORRECTIONS:
        return Plan(_on_a_correction(rng, field, config))
    canvas = field.levels[field.level_for(_grain_size_px(rng, config))]
    base = _anywhere(rng, canvas, config)
    count = rng.integers(1, MOST_PASTES + 1) if rng.random() < paste_share else 0
    return Plan(base, tuple(_paste(rng, canvas, config) for _ in range(count)))


def _paste(rng: np.random.Generator, canvas: StoredCanvas, config: DataConfig) -> Paste:
    donor = _anywhere(rng, canvas, config)._replace(turns=int(rng.integers(4)))
    return Paste(donor, rng.uniform(0.2, 0.7), int(rng.integers(2**31)))


def _simulated(rng: np.random.Generator, config: DataConfig, model: ModelConfig) -> Canvas[np.ndarray]:
    return to_canvas(
        simulated_example(rng, config.window_px, _grain_size_px(rng, config), rocks=config.rocks), model
    )


def _grain_size_px(rng: np.random.Generator, config: DataConfig) -> float:
    least, likeliest, greatest = map(math.log, config.grain_sizes_px)
    return math.exp(rng.triangular(least, likeliest, greatest))


def _on_a_correction(rng: np.random.Generator, field: CachedField, config: DataConfig) -> Cut:
    """Small places as often as large ones, and at the finer scales, where false grains arise."""
    canvas = field.levels[int(rng.integers(min(field.levels), field.level_for(config.grain_sizes_px[1]) + 1))]
    middle = np.multiply(field.corrections[rng.integers(len(field.corrections))], canvas.shape)
    top, left = (middle + config.patch_px * rng.uniform(-0.3, 0.3, 2) - config.window_px / 2).astype(int)
    return Cut(canvas, top, left)


def _anywhere(rng: np.random.Generator, canvas: StoredCanvas, config: DataConfig) -> Cut:
    """A window whose patch lies mostly in the field and, if that is soon found, is mostly labelled."""
    margin = (config.window_px - config.patch_px) // 2
    spares = [side - config.patch_px for side in canvas.shape]
    for _ in range(_TRIES_FOR_LABELS):
        top, left = (
            int(rng.integers(min(spare, 0) - margin // 2, max(spare, 0) + margin // 2 + 1))
            for spare in spares
        )
        if canvas.is_mostly_labelled(top, left, config.patch_px):
            break
    return Cut(canvas, top - margin, left - margin)
