"""Resampling, a piece at a time so that a whole slide needs no second copy to work in."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from ecpn_jax.machine import usable_cores
from ecpn_jax.registration.motion import Motion

_TILE_PX = 256


def cut_out(
    frame: np.ndarray, motion: Motion, corner: complex, shape: tuple[int, ...], *, cubic: bool = False
) -> np.ndarray:
    """The window of the reference grid at `corner`, as the uint8 frame sees it; zero outside the frame."""
    height, width = shape[:2]
    corners = motion(corner + np.array([0, width, 1j * height, width + 1j * height]))
    left, top = (max(math.floor(axis.min()) - 2, 0) for axis in (corners.real, corners.imag))
    right, bottom = (max(math.ceil(axis.max()) + 2, 0) for axis in (corners.real, corners.imag))
    source = frame[top:bottom, left:right]
    if not source.size:
        return np.zeros((height, width, *frame.shape[2:]), np.uint8)
    turn, origin = motion.turn, corners[0] - complex(left, top)
    smooth = Image.Resampling.BICUBIC if cubic else Image.Resampling.BILINEAR
    image, end = Image.fromarray(source), origin + turn * complex(width, height)
    if (
        turn.imag == 0
        and 0 <= origin.real < end.real <= image.width
        and 0 <= origin.imag < end.imag <= image.height
    ):
        box = (origin.real, origin.imag, end.real, end.imag)  # several times quicker than a transform
        return np.asarray(image.resize((width, height), smooth, box))
    matrix = (turn.real, -turn.imag, origin.real, turn.imag, turn.real, origin.imag)
    return np.asarray(image.transform((width, height), Image.Transform.AFFINE, matrix, smooth))


def warp(frame: np.ndarray, motion: Motion, shape: tuple[int, int]) -> np.ndarray:
    """A uint8 frame on the (H, W) reference grid. One that is there already is returned as it is."""
    if motion == Motion() and frame.shape[:2] == shape:
        return frame
    warped = np.empty((*shape, *frame.shape[2:]), np.uint8)

    def fill(top: int, left: int) -> None:
        tile = warped[top : top + _TILE_PX, left : left + _TILE_PX]
        tile[:] = cut_out(frame, motion, complex(left, top), tile.shape, cubic=True)

    with ThreadPoolExecutor(usable_cores()) as pool:
        corners = itertools.product(*(range(0, size, _TILE_PX) for size in shape))
        list(pool.map(lambda corner: fill(*corner), corners))
    return warped


def seen_by(frame_shape: tuple[int, ...], motion: Motion, shape: tuple[int, int]) -> np.ndarray:
    """(H, W) bool: the pixels of the reference grid that fall inside the frame."""
    row_starts = motion(0.5 + 1j * (np.arange(shape[0]) + 0.5))
    first, last = np.full(shape[0], -np.inf), np.full(shape[0], np.inf)
    for part, size in ((np.real, frame_shape[1]), (np.imag, frame_shape[0])):
        step = part(motion.turn) or 1e-30
        enters, leaves = np.sort([-part(row_starts) / step, (size - part(row_starts)) / step], axis=0)
        first, last = np.maximum(first, enters), np.minimum(last, leaves)
    columns = np.arange(shape[1])
    seen = columns >= first[:, np.newaxis]
    seen &= columns < last[:, np.newaxis]
    return seen


def reduce(frame: np.ndarray, factor: int) -> np.ndarray:
    """Means of `factor` x `factor` blocks of a uint8 frame."""
    if factor == 1:
        return frame
    rows = factor * 64
    strips = (Image.fromarray(frame[top : top + rows]) for top in range(0, len(frame), rows))
    return np.concatenate([np.asarray(strip.reduce(factor)) for strip in strips])
