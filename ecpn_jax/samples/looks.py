"""Small views of shots, and what they show of the light and the camera."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import read_preview
from ecpn_jax.registration.likeness import COMPARED_PX, Likeness, likeness
from ecpn_jax.registration.sketches import SKETCHED_PX, Look, sketch
from ecpn_jax.samples.shots import Shot
from ecpn_jax.samples.surround import find_field

Done = TypeVar("Done")

_MOST_KEPT, _MOST_PIXELS_AT_ONCE = 100, 300_000_000
_MOST_FLAT_SHARE = 0.5


@lru_cache(maxsize=_MOST_KEPT)
def look_at(shot: Shot) -> Look:
    return _look(shot, COMPARED_PX)


def look_ahead(shots: Sequence[Shot]) -> None:
    """Read at once the looks that are about to be compared."""
    _in_threads(look_at, shots[:_MOST_KEPT])


def compare(first: Shot, second: Shot) -> Likeness | None:
    return likeness(look_at(first), look_at(second))


def sketches_of(shots: Sequence[Shot]) -> np.ndarray:
    """A few shots' looks are kept for comparing. Of many, the smallest preview that will do is read.

    What many have in common is no field but a stamp, and is taken out.
    """
    is_few = len(shots) <= _MOST_KEPT
    look = look_at if is_few else partial(_look, side_px=SKETCHED_PX)
    sketches = np.stack(_in_threads(lambda shot: sketch(look(shot)), shots))
    return sketches if is_few else sketches - sketches.mean(axis=0)


def preview_of(shot: Shot, shortest_px: int) -> np.ndarray:
    return read_preview(shot.path, shot.part, shortest_px * max(shot.part.shape) // min(shot.part.shape))


def clearness(shot: Shot) -> float:
    """The logarithm of how bright and even a shot is. Crossed polars darken pores and some grains."""
    square, seen = look_at(shot)
    if not seen.any():
        return 0.0
    level = square[seen > 0].max(axis=1) + 1.0
    return float(np.log(level.mean() ** 2 / (level.std() + 2)))


def could_share_a_camera(first: Shot, second: Shot) -> bool:
    """Not so a photo and a mask, an edge map or a height map of it."""
    squares = look_at(first).square, look_at(second).square
    return _is_grey(squares[0]) == _is_grey(squares[1]) and not any(map(_is_flat, squares))


def _in_threads(work: Callable[[Shot], Done], shots: Sequence[Shot]) -> list[Done]:
    room = _MOST_PIXELS_AT_ONCE // max((math.prod(shot.part.shape) for shot in shots), default=1)
    with ThreadPoolExecutor(max(min(os.cpu_count() or 1, room), 1)) as pool:
        return list(pool.map(work, shots))


def _look(shot: Shot, side_px: int) -> Look:
    try:
        picture = preview_of(shot, side_px)
    except EcpnError:  # reported when its sample is read
        return Look.at(np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), bool), side_px)
    return Look.at(picture, find_field([picture]), side_px)


def _is_grey(square: np.ndarray) -> bool:
    return bool((square == square[..., :1]).all())


def _is_flat(square: np.ndarray) -> bool:
    """Whether most of its mid-tones and whites are painted in even colours. A camera's black can be even."""
    is_lit = square[1:, 1:].max(axis=2) > 64
    is_even = ((square[1:, 1:] == square[:-1, 1:]) & (square[1:, 1:] == square[1:, :-1])).all(axis=2)
    return bool(np.count_nonzero(is_even & is_lit) > _MOST_FLAT_SHARE * np.count_nonzero(is_lit))
