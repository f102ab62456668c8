"""Check and refine a motion on a grid of patches, each of which finds its own match and votes.

A scale bar, a crosshair or dust that stays put while the rock moves is outvoted.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ecpn_jax.registration.boundaries import MARGIN_PX, boundary_field, correlate, peak_offsets
from ecpn_jax.registration.motion import Motion, fit_motion, largest_consensus
from ecpn_jax.registration.warping import cut_out

_PATCHES = 48
_PATCH_SIDES_PX = (24, 32, 48, 64, 80)
_TOLERANCE_PX = 1.5
_FAINTEST_FIELD = 0.01
_FEWEST_VOTES = 5
# A boundary is a dark line in plane light, with a slope on either side, and one step between crossed polars.
# This much blur merges the two matches into one, in the middle.
_BLUR_PX = 1.6


class Vote(NamedTuple):
    """The motion that most patches agree on, their share of the votes, and their median miss."""

    motion: Motion
    share: float = 0.0
    residual_px: float = 0.0


class PatchGrid:
    """The summed boundaries of the frames aligned so far, in patches of one reduced reference grid."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        height, width = shape[:2]
        self.side = max(side for side in _PATCH_SIDES_PX if side <= max(24, min(height, width) / 4))
        spacing = max(np.sqrt(height * width / _PATCHES), 0.6 * self.side)
        tops, lefts = (self._starts(size, spacing) for size in (height, width))
        self.corners = (lefts + 1j * tops[:, np.newaxis]).ravel()
        self.fields = np.zeros((len(self.corners), self.side, self.side), np.complex64)
        gaussian = np.exp(-2 * (np.pi * _BLUR_PX * fft.fftfreq(self.side)) ** 2).astype(np.float32)
        self.blur = np.outer(gaussian, gaussian)

    def add(self, image: np.ndarray, motion: Motion) -> None:
        inside, fields = self._look(image, motion)
        self.fields[inside] += fields

    def can_judge(self, image: np.ndarray) -> bool:
        """Whether the image, as it lies, and the template both have boundaries in enough patches."""
        inside, fields = self._look(image, Motion())
        return int(np.count_nonzero(_weights(self.fields[inside], fields))) >= 2 * _FEWEST_VOTES

    def vote(self, image: np.ndarray, guess: Motion) -> Vote:
        inside, fields = self._look(image, guess)
        templates = self.fields[inside]
        weights = _weights(templates, fields)
        voting = weights > 0
        if voting.sum() < _FEWEST_VOTES:
            return Vote(guess)
        points = self.corners[inside][voting] + self.side * (0.5 + 0.5j)
        spectra = fft.fft2(templates[voting]) * self.blur
        matches = guess(points + peak_offsets(correlate(spectra, fields[voting])))
        agree = largest_consensus(points, matches, _TOLERANCE_PX)
        if agree.sum() < max(_FEWEST_VOTES, len(points) / 6):
            return Vote(guess)
        motion = fit_motion(points[agree], matches[agree])
        residual_px = np.median(np.abs(motion(points[agree]) - matches[agree]))
        return Vote(motion, float(weights[voting][agree].sum() / weights.sum()), float(residual_px))

    def _starts(self, size: int, spacing: float) -> np.ndarray:
        room = size - self.side - 2 * MARGIN_PX
        inset = MARGIN_PX + min(room // 8, self.side // 8)
        count = max(1, min(round(size / spacing), 1 + round(room / (0.6 * self.side))))
        return np.linspace(inset, size - self.side - inset, count).round()

    def _look(self, image: np.ndarray, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
        """Which patches the image holds, and their boundary fields."""
        side = self.side + 2 * MARGIN_PX
        corners = self.corners - MARGIN_PX * (1 + 1j)
        reach = motion(corners[:, np.newaxis] + side * np.array([0, 1, 1j, 1 + 1j]))
        height, width = image.shape[:2]
        outside = (reach.real < 0) | (reach.real > width) | (reach.imag < 0) | (reach.imag > height)
        inside = ~outside.any(axis=1)
        patches = [cut_out(image, motion, corner, (side, side)) for corner in corners[inside]]
        fields = boundary_field(np.array(patches, np.uint8).reshape(-1, side, side, 3))
        for axis in (1, 2):  # a crosshair or a bar that runs right through the patch vanishes
            fields -= fields.mean(axis=axis, keepdims=True)
        return inside, fields


def _weights(templates: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Each patch's vote: small where one side shows only noise, and none where it is blank."""
    first, second = (np.mean(side.real**2 + side.imag**2, axis=(1, 2)) for side in (templates, fields))
    return first * second * (np.minimum(first, second) > _FAINTEST_FIELD)
