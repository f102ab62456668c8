"""Checks on entry to public functions. They read only shapes and types, so they also run under `jit`."""

import math
from types import EllipsisType

import chex

Axes = tuple[int | str | EllipsisType, ...]
"""A shape to match: a number is a size, a name stands for any size, and `...` for any number of axes."""


def require_shape(axes: Axes, /, **arrays: chex.Array | None) -> None:
    """Raise a ValueError that names the first of these arrays that is given and has another shape."""
    sizes = [None if isinstance(axis, str) else axis for axis in axes]
    wanted = ", ".join("..." if axis is ... else str(axis) for axis in axes) + "," * (len(axes) == 1)
    for name, array in arrays.items():
        if array is not None:
            message = f"{name} must have shape ({wanted})"
            chex.assert_shape([array], [sizes], custom_message=message, exception_type=ValueError)


def require_mask_of(shape: tuple[int, ...], mask: chex.Array) -> None:
    """Raise a ValueError unless the mask has this shape, or holds as many pixels at another rank."""
    if mask.ndim == len(shape) or mask.size != math.prod(shape):
        require_shape(shape, mask=mask)
