"""Find each frame's motion: guess on thumbnails, then let patches vote from coarse to fine."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.registration.likeness import COMPARED_PX, likeness
from ecpn_jax.registration.motion import Motion
from ecpn_jax.registration.patches import PatchGrid, Vote
from ecpn_jax.registration.search import ANGLE_STEP_DEG, THUMBNAIL_PX, best_guess, moved, thumbnail
from ecpn_jax.registration.sketches import Look
from ecpn_jax.registration.warping import reduce

_SMALLEST_PX = 96
_COARSEST_PX = 640
_STATED_ANGLE_ERROR_DEG = 10
_CONVINCING_SHARE = 0.7
_SMALLEST_SHARE = 0.45
_LARGEST_WHOLE_FACTOR = 2.5


class Alignment(NamedTuple):
    """Each frame's motion from the first frame's grid, and the largest residual (None if unmeasurable)."""

    motions: tuple[Motion, ...]
    residual_px: float | None


class AlignmentError(EcpnError):
    """The frame at `index` does not show the same rock as the others."""

    def __init__(self, index: int) -> None:
        super().__init__(f"frame {index + 1} does not align with the others")
        self.index = index


def find_alignment(
    frames: Sequence[np.ndarray],
    *,
    angles_deg: Sequence[float | None] | None = None,
    first_is_plane: bool = False,
) -> Alignment:
    """Align (H, W, 3) uint8 frames of about one size, shifted or turned about any centre.

    Args:
      frames: the first sets the grid.
      angles_deg: each frame's stated angle, if known. It only makes the search quicker.
      first_is_plane: match the first frame last, against the boundaries of all the crossed frames together.
    """
    motions, residuals = [Motion()] * len(frames), []
    is_like_first = [np.allclose(frame.shape[:2], frames[0].shape[:2], rtol=0.05, atol=4) for frame in frames]
    if len(frames) == 1 or min(min(frame.shape[:2]) for frame in frames) < _SMALLEST_PX:
        if not all(is_like_first):
            raise AlignmentError(is_like_first.index(False))
        return Alignment(tuple(motions), None)
    order = [*range(1, len(frames)), 0] if first_is_plane else list(range(len(frames)))
    angles = [angle or 0.0 for angle in angles_deg or [0.0] * len(frames)]
    template = _Template(frames[0].shape)
    template.add(template.view(frames[order[0]]), Motion())
    for last, index in pairwise(order):
        view = template.view(frames[index])
        vote = template.match(view, motions[last].angle_deg, angles[index] - angles[last])
        if not vote.share and is_like_first[last] and is_like_first[index]:
            vote = _as_wholes(frames[last], frames[index], motions[last])
        if vote.share:
            motions[index] = vote.motion
            residuals.append(vote.residual_px)
        elif template.can_judge(view) or not (is_like_first[last] and is_like_first[index]):
            raise AlignmentError(1 if len(frames) == 2 else index)
        if index != order[-1]:
            template.add(view, motions[index])
    to_first = motions[0].inverse()
    return Alignment(
        (Motion(), *(motion.after(to_first) for motion in motions[1:])), max(residuals, default=None)
    )


def _as_wholes(placed: np.ndarray, frame: np.ndarray, motion: Motion) -> Vote:
    """A small picture of one grain has too few patches with boundaries to vote."""
    factor = min(frame.shape[:2]) / COMPARED_PX
    if factor > _LARGEST_WHOLE_FACTOR or placed.shape != frame.shape:
        return Vote(motion)
    if not (found := likeness(*(Look.at(each, None, COMPARED_PX) for each in (placed, frame)))):
        return Vote(motion)
    corner = (complex(*frame.shape[1::-1]) - factor * COMPARED_PX * (1 + 1j)) / 2
    to_look = Motion(1 / factor, -corner / factor)
    return Vote(to_look.inverse().after(found.motion).after(to_look).after(motion), 1.0, factor / 2)


class _View(NamedTuple):
    """A frame at each of the template's reductions, and the thumbnail of its boundaries."""

    levels: list[np.ndarray]
    thumbnail: np.ndarray


class _Template:
    """The boundaries of all frames aligned so far. One frame hides those between grains that look alike."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        side = math.sqrt(shape[0] * shape[1] * 4 / 3)
        self.factors = [min(math.ceil(side / _COARSEST_PX), min(shape[:2]) // _SMALLEST_PX)]
        while self.factors[-1] > 1:
            self.factors.append(math.ceil(self.factors[-1] / 4))
        self.pooling = max(1, round(side / self.factors[0] / THUMBNAIL_PX))
        self.grids = [PatchGrid((shape[0] // factor, shape[1] // factor)) for factor in self.factors]
        self.thumbnail = np.zeros(
            [size // (self.factors[0] * self.pooling) for size in shape[:2]], np.complex64
        )

    def view(self, frame: np.ndarray) -> _View:
        levels = [reduce(frame, factor) for factor in self.factors]
        return _View(levels, thumbnail(levels[0], self.pooling))

    def can_judge(self, view: _View) -> bool:
        """A blank frame cannot be placed, and has no outlines to double."""
        return any(grid.can_judge(image) for grid, image in zip(self.grids, view.levels, strict=True))

    def add(self, view: _View, motion: Motion) -> None:
        for grid, factor, image in zip(self.grids, self.factors, view.levels, strict=True):
            grid.add(image, motion.reduced(factor))
        small = motion.reduced(self.factors[0] * self.pooling)
        self.thumbnail += moved(view.thumbnail, small, self.thumbnail.shape)

    def match(self, view: _View, last_turn_deg: float, step_deg: float) -> Vote:
        """The first guess that convinces, or else the best, refined to full size."""
        votes = []
        for guess in self._guesses(view, last_turn_deg, step_deg):
            votes.append(self._refine(view, guess))
            if votes[-1].share >= _CONVINCING_SHARE:
                break
        return max(votes, key=lambda vote: vote.share)

    def _guesses(self, view: _View, last_turn_deg: float, step_deg: float) -> Iterator[Motion]:
        """The likeliest first: a stage that stood still, one that turned as stated either way, any turn."""
        around = np.arange(-_STATED_ANGLE_ERROR_DEG, _STATED_ANGLE_ERROR_DEG + 1, ANGLE_STEP_DEG)
        as_stated = np.unique([last_turn_deg + way * step_deg + around for way in (-1, 1)])
        searches = [np.zeros(1), as_stated, np.arange(-180, 180, ANGLE_STEP_DEG)]
        if abs(last_turn_deg) > ANGLE_STEP_DEG:
            searches[:2] = searches[1::-1]
        for angles_deg in searches:
            guess = best_guess(self.thumbnail, view.thumbnail, angles_deg)
            yield guess.reduced(1 / (self.factors[0] * self.pooling))
        yield Motion()

    def _refine(self, view: _View, guess: Motion) -> Vote:
        """The finest level at which patches agree sets the motion; the clearest sets the share."""
        best = Vote(guess)
        for grid, factor, image in zip(self.grids, self.factors, view.levels, strict=True):
            vote = grid.vote(image, best.motion.reduced(factor))
            if vote.share >= _SMALLEST_SHARE and factor == self.factors[0] and vote.motion != Motion():
                vote = grid.vote(image, vote.motion)
            if vote.share >= _SMALLEST_SHARE:
                clearest = max(best, vote, key=lambda vote: vote.share)
                best = clearest._replace(
                    motion=vote.motion.reduced(1 / factor), residual_px=vote.residual_px * factor
                )
        return best
