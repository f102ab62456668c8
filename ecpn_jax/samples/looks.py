"""Small views of shots, and what they show of the light and the camera."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import read_preview
from ecpn_jax.machine import usable_cores
from ecpn_jax.registration.likeness import COMPARED_PX, Likeness, likeness
from ecpn_jax.registration.sketches import SKETCHED_PX, Look, sketch
from ecpn_jax.samples.shots import UNREAD, Shot
from ecpn_jax.samples.surround import find_field

Job = TypeVar("Job")
Done = TypeVar("Done")

_MOST_KEPT, _MOST_PIXELS_AT_ONCE = 100, 300_000_000
_MOST_FLAT_SHARE = 0.5
MOST_PAIRS_AHEAD = 32


class _Tone(NamedTuple):
    colouring: Literal["flat", "grey", "colour"]
    clearness: float


@lru_cache(maxsize=_MOST_KEPT)
def look_at(shot: Shot) -> Look:
    return _look(shot, COMPARED_PX)


def look_ahead(shots: Sequence[Shot]) -> None:
    """Read at once the looks that are about to be compared."""
    in_threads(look_at, shots[:_MOST_KEPT], shots)


def compare_ahead(pairs: Sequence[tuple[Shot, Shot]]) -> None:
    """Compare at once up to `MOST_PAIRS_AHEAD` pairs that are about to be asked for."""
    shots = list(dict.fromkeys(itertools.chain.from_iterable(pairs)))
    look_ahead(shots)
    in_threads(lambda pair: could_share_a_camera(*pair) and compare(*pair), pairs, shots)


@lru_cache(maxsize=_MOST_KEPT)
def compare(first: Shot, second: Shot) -> Likeness | None:
    return likeness(look_at(first), look_at(second))


def sketches_of(shots: Sequence[Shot]) -> np.ndarray:
    """A few shots' looks are kept for comparing. Of many, the smallest preview that will do is read.

    What many have in common is no field but a stamp, and is taken out.
    """
    is_few = len(shots) <= _MOST_KEPT
    look = look_at if is_few else partial(_look, side_px=SKETCHED_PX)
    sketches = np.stack(in_threads(lambda shot: sketch(look(shot)), shots, shots))
    return sketches if is_few else sketches - sketches.mean(axis=0)


def preview_of(shot: Shot, shortest_px: int) -> np.ndarray:
    try:
        return read_preview(shot.path, shot.part, shortest_px * max(shot.part.shape) // min(shot.part.shape))
    except EcpnError:
        UNREAD.add(shot)
        raise


def clearness(shot: Shot) -> float:
    """The logarithm of how bright and even a shot is. Crossed polars darken pores and some grains."""
    return _tone(shot).clearness


def could_share_a_camera(first: Shot, second: Shot) -> bool:
    """Not so a photo and a mask, an edge map or a height map of it."""
    return _tone(first).colouring == _tone(second).colouring != "flat"


def in_threads(work: Callable[[Job], Done], jobs: Iterable[Job], shots: Sequence[Shot] = ()) -> list[Done]:
    """As many at a time as there are cores, and as there is room to decode the largest of these shots."""
    room = _MOST_PIXELS_AT_ONCE // max((math.prod(shot.part.shape) for shot in shots), default=1)
    with ThreadPoolExecutor(max(min(usable_cores(), room), 1)) as pool:
        return list(pool.map(work, jobs))


def _look(shot: Shot, side_px: int) -> Look:
    try:
        picture = preview_of(shot, side_px)
    except EcpnError:  # reported when its sample is read
        return Look.at(np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), bool), side_px)
    return Look.at(picture, find_field([picture]), side_px)


@lru_cache(maxsize=1 << 12)
def _tone(shot: Shot) -> _Tone:
    """It outlasts the look, which would have to be decoded again."""
    square, seen = look_at(shot)
    planes = np.moveaxis(square, 2, 0).copy()
    level = planes.max(axis=0)[seen > 0] + 1.0
    return _Tone(
        "flat" if _is_flat(planes) else "grey" if (planes == planes[0]).all() else "colour",
        float(np.log(level.mean() ** 2 / (level.std() + 2))) if level.size else 0.0,
    )


def _is_flat(planes: np.ndarray) -> bool:
    """Whether most of its mid-tones and whites are painted in even colours. A camera's black can be even."""
    inner = planes[:, 1:, 1:]
    is_lit = inner.max(axis=0) > 64
    is_even = ((inner == planes[:, :-1, 1:]) & (inner == planes[:, 1:, :-1])).all(axis=0)
    return bool(np.count_nonzero(is_even & is_lit) > _MOST_FLAT_SHARE * np.count_nonzero(is_lit))
