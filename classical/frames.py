"""Images as callers give them, and as the stages take them."""

import math

import chex
import jax
import numpy as np

from classical.tiles import Array


def as_frames(image: Array, mask: Array | None = None) -> Array:
    """Check an image and its mask, and view the image as sRGB planes (frames, 3, H, W).

    Takes grey (H, W), RGB (H, W, 3) or several aligned frames (F, H, W, 3): uint8 or uint16 over the type's
    range, or floats in [0, 1].
    """
    xp, shape = image.__array_namespace__(), image.shape
    message = f"an image must have shape (H, W), (H, W, 3) or (frames, H, W, 3), not {shape}"
    chex.assert_rank(image, {2, 3, 4}, custom_message=message, exception_type=ValueError)
    if image.ndim == 2:
        image = xp.broadcast_to(image[..., None], (*shape, 3))
    chex.assert_axis_dimension(image, -1, 3, custom_message=message, exception_type=ValueError)
    if not image.size:
        raise ValueError(message)
    if image.dtype.kind == "f":
        if not isinstance(image, jax.core.Tracer) and not 0 <= image.min() <= image.max() <= 1:
            raise ValueError(f"a float image must lie in [0, 1], not [{image.min():g}, {image.max():g}]")
        image = image.astype(np.float32, copy=False)
    elif image.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"an image must be uint8, uint16 or float, not {image.dtype}")
    if mask is not None:
        size = image.shape[-3:-1]
        message = f"the mask must be bool of shape {size}, not {mask.dtype} of {mask.shape}"
        chex.assert_type(mask, bool, custom_message=message, exception_type=ValueError)
        chex.assert_shape(mask, size, custom_message=message, exception_type=ValueError)
    return xp.moveaxis(image if image.ndim == 4 else image[None], -1, 1)


def on_host(image: Array, mask: Array | None) -> tuple[np.ndarray, np.ndarray | None]:
    """An image and its mask as NumPy arrays, for the functions whose work depends on the pixels' values."""
    if isinstance(image, jax.core.Tracer) or isinstance(mask, jax.core.Tracer):
        raise TypeError(
            "the number of regions depends on the image, so this cannot run under jit, vmap or grad; "
            "slic_clusters, glbp and pixel_affinities can"
        )
    if mask is not None and not np.any(mask):
        raise ValueError("the mask leaves nothing; it should be True over what to segment")
    return np.asarray(image), None if mask is None else np.asarray(mask)


def require_positive(**values: float | None) -> None:
    """Refuse any of these options that is given and is not a finite number above 0."""
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"{name} must be above 0 and finite, not {value}")


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
