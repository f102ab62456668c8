"""Dense stages on tiles of one shape: any image size compiles once, and memory stays near the image's."""

import functools
import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from classical.checks import Axes, require_shape

Array = Any  # a NumPy or JAX array

_THREADS = min(os.cpu_count() or 1, 4)


def tile_corners(shape: tuple[int, ...], side: int) -> Iterator[tuple[int, int]]:
    """The top left corners of the squares that cover the last two axes."""
    return itertools.product(range(0, shape[-2], side), range(0, shape[-1], side))


def crop(array: np.ndarray, top: int, left: int, side: int, mode: Any = "symmetric") -> np.ndarray:
    """A square of the last two axes, completed as `np.pad` would where it overhangs."""
    height, width = array.shape[-2:]
    inside = array[..., max(top, 0) : top + side, max(left, 0) : left + side]
    overhang = [
        (max(-start, 0), max(start + side - size, 0)) for start, size in ((top, height), (left, width))
    ]
    if inside.shape[-2:] == (side, side):
        return inside
    return np.pad(inside, [(0, 0)] * (array.ndim - 2) + overhang, mode)


def trimmed(planes: Array, width: int) -> Array:
    """(..., H, W) planes cut to `width`, by taking the same border off all four sides."""
    border = (planes.shape[-1] - width) // 2
    return planes[..., border : planes.shape[-2] - border, border : border + width]


def neighbours(planes: Array) -> dict[tuple[int, int], Array]:
    """(..., H, W) planes without their border, displaced by each (dy, dx) of -1, 0 and 1."""
    height, width = planes.shape[-2:]
    steps = (-1, 0, 1)
    return {(y, x): planes[..., 1 + y : height - 1 + y, 1 + x : width - 1 + x] for y in steps for x in steps}


def tiled(
    *, side: int = 256, halo: int = 0, mode: str = "symmetric", **shapes: Axes
) -> Callable[[Callable], Callable]:
    """Decorate a JAX function of (..., H, W) arrays whose result at a pixel depends on `halo` pixels around.

    NumPy arrays go through it in tiles, `side` square with the halo, and give a NumPy array. JAX arrays go
    through it whole, so it also works under `jit` and `vmap`. Keyword options are traced, not compiled in.
    The function may leave out some or all of the halo from its result. `shapes` names the arrays in order,
    each with the shape that it must have before it is cut into tiles.
    """
    core = side - 2 * halo

    def decorate(function: Callable) -> Callable:
        @jax.jit
        def without_halo(*arrays: Array, **options: Any) -> Array:
            result = function(*arrays, **options)
            return trimmed(result, arrays[0].shape[-1] - 2 * halo)

        @functools.wraps(function)
        def apply(*arrays: Array, **options: Any) -> Array:
            for (name, axes), array in zip(shapes.items(), arrays, strict=False):
                require_shape(axes, **{name: array})
            if isinstance(arrays[0], jax.Array):
                padded = (
                    jax.numpy.pad(a, [(0, 0)] * (a.ndim - 2) + [(halo, halo)] * 2, mode) for a in arrays
                )
                return without_halo(*padded, **options)
            shape = arrays[0].shape[-2:]
            return assemble(
                lambda top, left: without_halo(
                    *(crop(array, top - halo, left - halo, side, mode) for array in arrays), **options
                ),
                shape,
                core,
            )

        return apply

    return decorate


def assemble(tile_at: Callable[[int, int], Array], shape: tuple[int, ...], side: int) -> np.ndarray:
    """Join the (..., side, side) results of `tile_at(top, left)` into one (..., *shape) array."""
    first, *others = tile_corners(shape, side)
    tile = tile_at(*first)
    whole = np.empty((*tile.shape[:-2], *shape), tile.dtype)

    def place(tile: Array, top: int, left: int) -> None:
        target = whole[..., top : top + side, left : left + side]
        target[...] = np.asarray(tile)[..., : target.shape[-2], : target.shape[-1]]

    # A tile is too small for XLA to share it well among the cores, so several are under way at once.
    with ThreadPoolExecutor(_THREADS) as pool:
        placed = pool.map(lambda corner: place(tile_at(*corner), *corner), others)
        place(tile, *first)
        list(placed)
    return whole
