"""Measures of each grain in plane light and between crossed polars, made tile by tile."""

from collections.abc import Sequence

import numpy as np

from ecpn_jax.boxes import Box
from ecpn_jax.classifying.interiors import interior_pieces
from ecpn_jax.classifying.looks import look_at
from ecpn_jax.classifying.pooling import Pool, Sums, mean_and_spread, measures
from ecpn_jax.extinction import can_fit, fit_curve
from ecpn_jax.stack import Stack

Measures = dict[str, np.ndarray]

_MOST_CROSSED_FRAMES = 3
_WHITE_SAMPLES, _WHITE_PERCENTS, _DIMMEST_WHITE = 1 << 16, (80, 98), 16


def appearance(
    stack: Stack, labels: np.ndarray, chosen: np.ndarray, boxes: Sequence[Box]
) -> dict[str, Measures]:
    """(N, D) measures under "plane", "crossed" and "extinction", as far as the stack gives those.

    Those of the crossed frames are the mean over a few of them. There must be a grain.
    """
    lights = _frames_by_light(stack)
    whites = {
        light: _white([stack.frames[n] for n in frames], stack.mask) for light, frames in lights.items()
    }
    sums: dict[int | str, Sums] = {}
    counts = np.zeros((len(chosen), 1), np.float32)

    def add(key: int | str, grains: np.ndarray, parts: Sums) -> None:
        if key not in sums:
            sums[key] = {name: np.zeros((len(chosen), v.shape[1]), np.float32) for name, v in parts.items()}
        for name, part in parts.items():
            sums[key][name][grains] += part

    for tile, pieces in sorted(interior_pieces(labels, stack.mask, chosen, boxes).items()):
        part, pool = tile.cut_from(stack), Pool(pieces)
        counts[pool.grains, 0] += pool.counts
        for light, frames in lights.items():
            for number in frames:
                add(number, pool.grains, pool.sums(look_at(part.frames[number], whites[light])))
        if part.angles_deg is not None and can_fit(part.angles_deg):
            add("extinction", pool.grains, {"curve": pool.total(_curve_maps(part.crossed, part.angles_deg))})

    found = {}
    for light, frames in lights.items():
        each = [measures({name: total / counts for name, total in sums.pop(n).items()}) for n in frames]
        found[light] = {name: np.mean([one[name] for one in each], axis=0) for name in each[0]}
    if sums:
        found["extinction"] = {"curve": _curve_measures(sums["extinction"]["curve"] / counts)}
    return found


def _frames_by_light(stack: Stack) -> dict[str, list[int]]:
    """Places in `stack.frames`. Crossed frames are spread over the quarter turn in which the view repeats."""
    first, count = int(stack.plane is not None), len(stack.crossed)
    order = np.arange(count)
    if stack.angles_deg is not None:
        order = np.unique(np.mod(stack.angles_deg, 90), return_index=True)[1]
    used = min(len(order), _MOST_CROSSED_FRAMES)
    crossed = [first + int(order[n * len(order) // used]) for n in range(used)]
    return {light: frames for light, frames in (("plane", [0] * first), ("crossed", crossed)) if frames}


def _white(frames: Sequence[np.ndarray], mask: np.ndarray | None) -> np.ndarray:
    """The mean colour of the brightest parts, but for glints. It stands for the lamp and the exposure."""
    step = max(1, int(np.sqrt(frames[0][..., 0].size / _WHITE_SAMPLES)))
    shown = np.ones_like(frames[0][::step, ::step, 0], bool) if mask is None else mask[::step, ::step]
    pixels = np.concatenate([frame[::step, ::step][shown if shown.any() else ~shown] for frame in frames])
    brightness = pixels.sum(axis=1)
    low, high = np.percentile(brightness, _WHITE_PERCENTS, method="nearest")
    return np.maximum(pixels[(brightness >= low) & (brightness <= high)].mean(axis=0), _DIMMEST_WHITE)


def _curve_maps(crossed: Sequence[np.ndarray], angles_deg: Sequence[float]) -> np.ndarray:
    """Each pixel's swing as a vector and as a length, and its depth of extinction with that squared."""
    level, cosine, sine = fit_curve(crossed, angles_deg).mean(axis=-1)
    swing = np.hypot(cosine, sine)
    depth = np.minimum(swing / (np.abs(level) + 0.005), 1.5)
    return np.stack([cosine, sine, swing, depth, depth**2], axis=-1)


def _curve_measures(means: np.ndarray) -> np.ndarray:
    """How far a grain's parts go dark at different angles, and how wholly and evenly they do."""
    unison = np.hypot(means[:, 0], means[:, 1]) / (means[:, 2] + 1e-6)
    return np.column_stack([np.sqrt(np.maximum(1 - unison, 0)), *mean_and_spread(means[:, 3:])])
