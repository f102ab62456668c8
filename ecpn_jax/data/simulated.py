"""The simulator as a source of fields."""

import functools
import zlib
from collections.abc import Sequence

import numpy as np

from ecpn_jax.data.fields import Example, Field
from ecpn_jax.simulation import simulate
from ecpn_jax.truth import Truth

SIMULATED = "simulated"

_ANGLE_SETS_DEG = ((0, 30, 60), (0, 30, 60), (0, 18, 36, 54, 72), (0, 15, 30, 45, 60, 75, 90))


def simulated_field(seed: tuple[int, int], side_px: int, rocks: Sequence[str] = ()) -> Field:
    name, load = (
        f"{SIMULATED}-{seed[0]}-{seed[1]}",
        functools.partial(simulated_example, seed, side_px, rocks=rocks),
    )
    return Field(name, "", f"{name}-{zlib.crc32(repr(rocks).encode())}", load)


def simulated_example(
    seed: tuple[int, int] | np.random.Generator,
    side_px: int,
    grain_size_px: float | None = None,
    *,
    rocks: Sequence[str] = (),
) -> Example:
    """One of `rocks`, or any, at three to seven angles."""
    rng = np.random.default_rng(seed)
    angles_deg = _ANGLE_SETS_DEG[rng.integers(len(_ANGLE_SETS_DEG))]
    grain_size_px = grain_size_px or side_px * 2 ** rng.uniform(-3.2, -1.3)
    rock = rocks[int(rng.integers(len(rocks)))] if rocks else None
    section = simulate(
        rng, shape=(side_px,) * 2, rock=rock, grain_size_px=max(grain_size_px, 8), angles_deg=angles_deg
    )
    return Example(section.stack, Truth(section.labels))
