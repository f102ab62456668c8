"""Colour spaces. Each takes sRGB planes (3, H, W), of unsigned integers or of floats in [0, 1]."""

import jax
import jax.numpy as jnp
import numpy as np

from classical.tiles import Array, tiled

_RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_D65_WHITE = np.array([0.95047, 1.0, 1.08883])
_ROOTS_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])
_RGB_TO_YCBCR = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]])


def white_level(rgb: Array) -> int:
    return np.iinfo(rgb.dtype).max if rgb.dtype.kind == "u" else 1


def unit_range(rgb: Array) -> Array:
    """float32 in [0, 1]."""
    return rgb.astype(np.float32) * np.float32(1 / white_level(rgb))


def joined(planes: list[Array]) -> Array:
    """The (C, ...) planes of F frames as (F C, ...), scaled so that a distance is the RMS over the frames."""
    if len(planes) == 1:
        return planes[0]
    together = planes[0].__array_namespace__().concatenate(planes)
    together *= len(planes) ** -0.5
    return together


@tiled()
def to_lab(rgb: Array) -> Array:
    """CIE L*a*b* under D65, (3, H, W)."""
    linear = (
        _decode(np.arange(256, dtype=np.uint8)).take(rgb, mode="clip")
        if rgb.dtype == np.uint8
        else _decode(rgb)
    )
    # The barriers stop XLA from computing each stage again for every plane of the next.
    share = _mix(_RGB_TO_XYZ / _D65_WHITE[:, None], jax.lax.optimization_barrier(linear))
    root = jnp.where(share > 0.008856, _cube_root(share.clip(1e-6)), 7.787 * share + 16 / 116)
    return _mix(_ROOTS_TO_LAB, jax.lax.optimization_barrier(root) - 16 / 116)


def to_ycbcr(rgb: Array) -> Array:
    """BT.601 YCbCr on the 8-bit scale, (3, H, W). It is linear, so it also converts mean colours."""
    return _mix(_RGB_TO_YCBCR, unit_range(rgb)) + np.array([16, 128, 128], np.float32)[:, None, None]


@tiled(rgb=(3, ..., "H", "W"))
def to_hsv_cone(rgb: Array) -> Array:
    """Wang et al.'s equation 7: (v, v s sin h, v s cos h), (3, H, W)."""
    red, green, blue = unit_range(rgb)
    value = jnp.maximum(jnp.maximum(red, green), blue)
    chroma = value - jnp.minimum(jnp.minimum(red, green), blue)  # v s
    sixths = jnp.select(
        [value == red, value == green], [green - blue, 2 * chroma + blue - red], 4 * chroma + red - green
    )
    hue = jnp.pi / 3 * sixths / jnp.maximum(chroma, 1e-12)
    return jnp.stack([value, chroma * jnp.sin(hue), chroma * jnp.cos(hue)])


def _decode(rgb: Array) -> Array:
    coded = unit_range(rgb)
    return jax.lax.optimization_barrier(
        jnp.where(coded > 0.04045, _power((coded + 0.055) / 1.055, 2.4), coded / 12.92)
    )


def _mix(matrix: np.ndarray, planes: Array) -> Array:
    columns = matrix.T.astype(np.float32).reshape(3, -1, 1, 1)
    terms = [columns[k] * planes[k] for k in range(3)]
    return terms[0] + terms[1] + terms[2]


def _power(base: Array, exponent: float) -> Array:
    # XLA vectorises exp and log on a CPU, but not pow or cbrt.
    return jnp.exp(exponent * jnp.log(jnp.maximum(base, 1e-6)))


def _cube_root(value: Array) -> Array:
    """Of positive float32, by Newton's method for its inverse, which is quicker than `_power`."""
    # A float's bits, read as an integer, are roughly its logarithm. That gives a start within 4%.
    bits = jax.lax.bitcast_convert_type(value, jnp.int32)
    inverse = jax.lax.bitcast_convert_type(0x54A21D2A - (bits / 3).astype(jnp.int32), jnp.float32)
    for _ in range(3):
        inverse *= (4 - value * inverse * inverse * inverse) / 3
    return value * inverse * inverse
