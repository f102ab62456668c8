"""What a tile of one frame shows at each place: the shipped encoder's features, colour and texture."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from classical.texture import gabor_means, local_binary_patterns
from ecpn_jax.compilation import activation_dtype, keep_compiled_programs
from ecpn_jax.models import hiera
from ecpn_jax.weights import load_weights

CELL_PX = 8
# Later blocks have learnt to find outlines, and tell less of what lies within.
_STAGES = (*hiera.STAGES[:2], hiera.STAGES[2]._replace(repeats=3))
_DARKEST = 0.08  # of white; it keeps the noise of black out of logarithms
_SCALES = 4


class Looks(NamedTuple):
    """Maps of a tile, with the channels last.

    Attributes:
      cells: the encoder's three levels side by side, for each square of `CELL_PX`.
      colour: the logarithms of brightness, of red over blue, and of green over both.
      contrast: the logarithm of the Gabor magnitude at each wavelength.
      patterns: GLBP's uint8 code at each wavelength.
      slopes: at each scale, the gradient's length and the two parts of it at twice its angle.
    """

    cells: np.ndarray
    colour: np.ndarray
    contrast: np.ndarray
    patterns: np.ndarray
    slopes: np.ndarray


def look_at(frame: np.ndarray, white: np.ndarray) -> Looks:
    """A square uint8 frame, and the (3,) levels of what is brightest in its picture."""
    return Looks(*map(np.asarray, _maps(_encoder_parameters(), frame, white.astype(np.float32))))


@functools.cache
def _encoder_parameters() -> dict[str, Any]:
    """Each frame is shown as a picture of its own, so the kernels for further frames are left out."""
    keep_compiled_programs()
    parameters = dict(load_weights().variables["params"]["encoder"])
    used = sum(stage.repeats for stage in _STAGES)
    for number in range(used, sum(stage.repeats for stage in hiera.STAGES)):
        del parameters[f"blocks_{number}"]
    return dict(jax.device_put(parameters | {"kernel": parameters["kernel"][:, :, :3]}))


@jax.jit
def _maps(parameters: dict[str, Any], frame: jax.Array, white: jax.Array) -> tuple[jax.Array, ...]:
    picture = (frame[None] / 127.5 - 1).astype(activation_dtype())
    taps: Any = hiera.Hiera(_STAGES).apply({"params": parameters}, picture)
    fine, middle, coarse = (tap[0].astype(jnp.float32) for tap in taps)
    fine = fine.reshape(len(middle), 2, len(middle), 2, -1).mean(axis=(1, 3))
    cells = jnp.concatenate([fine, middle, coarse.repeat(2, axis=0).repeat(2, axis=1)], axis=-1)

    red, green, blue = jnp.unstack(jnp.log(frame / white + _DARKEST), axis=-1)
    brightness = (red + green + blue) / 3
    colour = [_blurred(plane, 1) for plane in (brightness, red - blue, green - (red + blue) / 2)]
    magnitudes = gabor_means(100 * brightness)
    planes = colour, jnp.log(magnitudes.clip(0) + 0.1), local_binary_patterns(magnitudes), _slopes(brightness)
    return cells, *(jnp.stack(list(group), axis=-1) for group in planes)


def _slopes(plane: jax.Array) -> list[jax.Array]:
    slopes = []
    for reach in (1 << scale for scale in range(_SCALES)):
        plane = _blurred(plane, reach)
        down, across = (after - before for before, _, after in (_shifts(plane, reach, a) for a in (0, 1)))
        length = jnp.sqrt(down**2 + across**2 + 1e-8)
        slopes += [length, (across**2 - down**2) / length, 2 * down * across / length]
    return slopes


def _blurred(plane: jax.Array, reach: int) -> jax.Array:
    for axis in (0, 1):
        before, here, after = _shifts(plane, reach, axis)
        plane = jax.lax.optimization_barrier((before + 2 * here + after) / 4)
    return plane


def _shifts(plane: jax.Array, reach: int, axis: int) -> list[jax.Array]:
    padded = jnp.pad(plane, [(reach, reach) if a == axis else (0, 0) for a in (0, 1)], "symmetric")
    return [jax.lax.slice_in_dim(padded, k * reach, k * reach + len(plane), axis=axis) for k in range(3)]
