"""What a thumbnail's light says of it: a section in plane light, or else a photo or crossed polars."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecpn_jax.pores.colours import Passed, grey, thumbnail
from ecpn_jax.resizing import resized_labels

_BLOCKS = 12
_LEAST_BRIGHT_LEVEL = 40


def evenly_lit(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Without vignetting, by a quadratic through the brightest green or blue of each block."""
    brightest = _brightest_by_block(np.maximum(picture[..., 1], picture[..., 2]) * inside).ravel()
    lit = brightest > 0.4 * brightest.max()
    if lit.sum() < _BLOCKS**2 / 4:
        return picture
    terms = _quadratic_terms((_BLOCKS, _BLOCKS)).reshape(-1, 6)[lit]
    lamp = _quadratic_terms(inside.shape) @ np.linalg.lstsq(terms, brightest[lit])[0].astype(np.float32)
    return picture / (lamp / lamp[inside].max()).clip(0.5, 1)[..., None]


def _quadratic_terms(shape: tuple[int, ...]) -> np.ndarray:
    y, x = np.meshgrid(*((np.arange(side, dtype=np.float32) + 0.5) / side for side in shape), indexing="ij")
    return np.stack([np.ones_like(y), y, x, y * y, x * x, x * y], axis=-1)


def _brightest_by_block(light: np.ndarray) -> np.ndarray:
    """A glint of one pixel does not count."""
    brightest = sliding_window_view(np.pad(light, (0, 1)), light.shape).min(axis=(0, 1))
    for axis, side in enumerate(light.shape):
        brightest = np.maximum.reduceat(brightest, np.arange(_BLOCKS) * side // _BLOCKS, axis)
    return brightest


def clear_share(passed: Passed, solid: np.ndarray) -> float:
    """Of the solid pixels, those nearly as bright as any near them.

    All clear grains of a section pass the whole of the lamp's light, where stones are shaded and crossed
    polars give each grain its own level.
    """
    light = np.where(solid, (passed.red + passed.green + passed.blue) / 3, 0)
    lamp = _brightest_by_block(light)
    for spread in (np.max, np.mean):
        lamp = spread(sliding_window_view(np.pad(lamp, 1, "edge"), (3, 3)), axis=(2, 3))
    return np.count_nonzero(light > 0.88 * resized_labels(lamp.clip(0.6), light.shape)) / max(solid.sum(), 1)


def dark_share(passed: Passed, inside: np.ndarray) -> float:
    return float(np.mean(np.maximum(passed.red, passed.clarity)[inside] < 0.35))


def magenta_share(colours: np.ndarray) -> float:
    """Of (N, 3) colours. A gypsum plate turns what is extinct magenta; a red stain has less blue."""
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
