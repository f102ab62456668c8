"""Tiny sketches of pictures' boundaries, cheap enough to tell which of hundreds may show one field."""

import functools
import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage, sparse

from ecpn_jax.registration.boundaries import MARGIN_PX, boundary_field, peak_offsets
from ecpn_jax.registration.motion import Motion, pixel_centres

SKETCHED_PX, CELLS = 120, 40
TURN_STEP_DEG = 5

_TURNS = np.exp(1j * np.deg2rad(np.arange(TURN_STEP_DEG, 360, TURN_STEP_DEG)))
_PADDED = 48
_REACH_UNTURNED, _REACH_TURNED = 2, 12  # in cells
_ROWS_AT_ONCE = 250


class Look(NamedTuple):
    """The largest square in the middle of a picture, uint8; and 255 where that shows the sample, else 0."""

    square: np.ndarray
    seen: np.ndarray

    @classmethod
    def at(cls, picture: np.ndarray, mask: np.ndarray | None, side_px: int) -> "Look":
        seen = np.full((1, 1), 255, np.uint8) if mask is None else mask * np.uint8(255)
        return cls(_central_square(picture, side_px), _central_square(seen, side_px))


def masked_field(look: Look) -> np.ndarray:
    """The boundaries on the sample, without its rim, and without lines that run right across."""
    inside = ndimage.minimum_filter(look.seen, 2 * MARGIN_PX + 3, mode="constant") == 255
    field = np.pad(boundary_field(look.square), MARGIN_PX) * inside
    for axis in (0, 1):
        count = np.maximum(inside.sum(axis=axis, keepdims=True, dtype=np.float32), 1)
        field -= inside * (field.sum(axis=axis, keepdims=True) / count)
    return field


def sketch(look: Look) -> np.ndarray:
    """(CELLS, CELLS) complex64 of unit length, or zero for a blank image."""
    field = masked_field(Look(*(_central_square(layer, SKETCHED_PX) for layer in look)))
    pooled = field.reshape(CELLS, -1, CELLS, SKETCHED_PX // CELLS).mean(axis=(1, 3))
    return pooled / np.float32(np.linalg.norm(pooled) + 1e-9)


def unturned_scores(sketches: np.ndarray, window: int) -> sparse.coo_array:
    """For each sketch and the `window` after it, how well they agree at a small shift, if better than chance.

    Scores here and below are in standard deviations of what unrelated pictures give.
    """
    count, reach = len(sketches), range(-_REACH_UNTURNED, _REACH_UNTURNED + 1)
    flat, bands = sketches.reshape(count, -1).view(np.float32), []
    for start in range(0, count, _ROWS_AT_ONCE):
        own, others = sketches[start : start + _ROWS_AT_ONCE], flat[start : start + _ROWS_AT_ONCE + window]
        shifted = (np.roll(own, shift, (1, 2)) for shift in itertools.product(reach, reach))
        products = (each.reshape(len(own), -1).view(np.float32) @ others.T for each in shifted)
        scores = np.triu(functools.reduce(np.maximum, products), 1) * np.sqrt(flat.shape[1])
        rows, columns = np.nonzero(scores > 3)
        bands.append(sparse.coo_array((scores[rows, columns], (rows, start + columns)), (len(own), count)))
    return sparse.vstack(bands, format="coo")


def best_turns(sketch: np.ndarray, others: Iterable[np.ndarray]) -> list[tuple[float, Motion]]:
    """For each other sketch, the best score at any turn, and that motion to it, in cells about the centre."""
    turned = (_turning() @ sketch.ravel()).reshape(-1, CELLS, CELLS)
    spectra = fft.fft2(turned, (_PADDED, _PADDED)).conj()
    shifts = np.abs(fft.fftfreq(_PADDED, 1 / _PADDED))
    near = np.hypot(shifts, shifts[:, np.newaxis]) <= _REACH_TURNED
    found = []
    for other in others:
        surfaces = fft.ifft2(spectra * fft.fft2(other, (_PADDED, _PADDED)), overwrite_x=True).real
        within_reach = surfaces[:, near]
        best = within_reach.max(axis=1).argmax()
        shift = peak_offsets((surfaces[best] * near)[np.newaxis])[0]
        score = within_reach[best].max() / (within_reach.std() + 1e-9)
        found.append((float(score), Motion(complex(_TURNS[best]), complex(shift))))
    return found


def _central_square(image: np.ndarray, side_px: int) -> np.ndarray:
    height, width = image.shape[:2]
    left, top = max(width - height, 0) / 2, max(height - width, 0) / 2
    box = (left, top, width - left, height - top)
    return np.asarray(Image.fromarray(image).resize((side_px, side_px), Image.Resampling.BILINEAR, box))


@functools.cache
def _turning() -> sparse.csr_array:
    """The matrix that turns a sketch by every angle, its directions with it."""
    centre = CELLS * (0.5 + 0.5j)
    points = (
        (pixel_centres(slice(0, CELLS), CELLS) - centre).ravel() / _TURNS[:, np.newaxis]
    ).ravel() + centre
    x, y = points.real - 0.5, points.imag - 0.5
    down, across = np.indices((2, 2)).reshape(2, 4, 1)
    column, row = np.floor(x).astype(int) + across, np.floor(y).astype(int) + down
    weights = (1 - np.abs(x - column)) * (1 - np.abs(y - row)) * np.repeat(_TURNS**2, CELLS**2)
    inside = (np.minimum(column, row) >= 0) & (np.maximum(column, row) < CELLS)
    places = np.nonzero(inside)[1], (row * CELLS + column)[inside]
    return sparse.csr_array((weights[inside].astype(np.complex64), places), (len(points), CELLS**2))
