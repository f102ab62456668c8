"""What a thumbnail's light says of it: a section in plane light, or else a photo or crossed polars."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecpn_jax.pores.colours import Passed, grey, thumbnail

_BLOCKS = 12
_LEAST_BRIGHT_LEVEL = 40


def clear_share(passed: Passed, solid: np.ndarray) -> float:
    """Of the solid pixels, those nearly as bright as any near them.

    All clear grains of a section pass the whole of the lamp's light, where stones are shaded and crossed
    polars give each grain its own level.
    """
    light = np.where(solid, (passed.red + passed.green + passed.blue) / 3, 0)
    unspeckled = sliding_window_view(np.pad(light, (0, 1)), light.shape).min(axis=(0, 1))
    rows, columns = (np.arange(side) * _BLOCKS // side for side in light.shape)
    lamp = np.zeros((_BLOCKS, _BLOCKS), np.float32)
    np.maximum.at(lamp, (rows[:, None], columns), unspeckled)
    for spread in (np.max, np.mean):
        lamp = spread(sliding_window_view(np.pad(lamp, 1, "edge"), (3, 3)), axis=(2, 3))
    return np.count_nonzero(light > 0.88 * lamp.clip(0.6)[rows][:, columns]) / max(solid.sum(), 1)


def dark_share(passed: Passed, inside: np.ndarray) -> float:
    return float(np.mean(np.maximum(passed.red, passed.clarity)[inside] < 0.35))


def magenta_share(colours: np.ndarray) -> float:
    """Of (N, 3) colours. A gypsum plate turns all that is extinct magenta; a red stain has too little blue."""
    red, green, blue = colours.T
    return float(np.mean((np.minimum(red, blue) > 1.3 * green + 10) & (blue > 0.6 * red)))


@dataclass(frozen=True, eq=False)
class Crossed:
    """Crossed-polar frames, in all of which epoxy is dark, and the level of each one's brightest grains."""

    frames: tuple[np.ndarray, ...]
    levels: tuple[float, ...]

    @classmethod
    def among(cls, frames: Sequence[np.ndarray], inside: np.ndarray) -> "Crossed | None":
        """Leaves out those taken with a gypsum plate. `inside` is a thumbnail's."""
        kept, levels = [], []
        for frame in frames:
            colours = thumbnail(frame)[inside]
            if magenta_share(colours) < 0.2:
                kept.append(frame)
                levels.append(max(float(np.quantile(grey(colours), 0.98)), _LEAST_BRIGHT_LEVEL))
        return cls(tuple(kept), tuple(levels)) if kept else None

    def light(self, rows: slice | None = None) -> np.ndarray:
        """The most in any frame, for those rows or for a thumbnail. 1 is that of the brightest grains."""
        most = np.zeros((), np.float32)
        for frame, level in zip(self.frames, self.levels, strict=True):
            most = np.maximum(most, grey(thumbnail(frame) if rows is None else frame[rows]) / level)
        return most
