"""Whether two pictures show one field, and whether in the same light."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ecpn_jax.registration.boundaries import correlate, peak_offsets
from ecpn_jax.registration.motion import Motion
from ecpn_jax.registration.sketches import CELLS, TURN_STEP_DEG, Look, best_turns, masked_field, sketch
from ecpn_jax.registration.warping import cut_out, reduce

COMPARED_PX = 256

_REACH_UNTURNED_PX, _REACH_TURNED_PX = 40, 8
_BLOCKS, _STAMPED_BLOCKS = 8, 14
# Agreement, in standard deviations of what unrelated pictures give: in all, and without the best blocks.
_LEAST_AGREEMENT, _LEAST_WIDESPREAD = 6.8, 3.2
_LEAST_WEAKEST_SHARE = 0.2  # half, if boundaries run every way alike
_SAME_COLOUR, _MOST_STAMPED_SHARE = 24, 0.05
_COLOUR_BLOCK_PX, _SHADING_PX, _SAME_LIGHT_CORRELATION = 4, 64, 0.83
_CHANGED_SHARE, _LEAST_OUTLASTING = 0.2, 0.25


class Likeness(NamedTuple):
    """The motion from one look at a field to another, and whether their light is the same."""

    motion: Motion
    is_same_light: bool


def likeness(first: Look, second: Look, *, may_be_striped: bool = False) -> Likeness | None:
    """Of looks of `COMPARED_PX`. None if they show different fields, or overlap only in part.

    Args:
      may_be_striped: take boundaries that all run one way for rock, as in slate, and not for a quadrat.
    """
    template = masked_field(first)
    spectrum = fft.fft2(template)
    shifts = np.abs(fft.fftfreq(COMPARED_PX, 1 / COMPARED_PX))
    for guess, reach_px in _guesses(first, second):
        surface = correlate(spectrum, masked_field(_moved(second, guess)))
        near = surface * (np.hypot(shifts, shifts[:, np.newaxis]) <= reach_px)
        chance = surface.std()
        if near.max() <= _LEAST_AGREEMENT * chance:
            continue
        motion = guess.after(Motion(shift=complex(peak_offsets(near[np.newaxis])[0])))
        moved = _moved(second, motion)
        if np.vdot(*_details(first, moved, 2 * _COLOUR_BLOCK_PX)) > _SAME_LIGHT_CORRELATION:
            return Likeness(motion, is_same_light=True)
        field = masked_field(moved) / chance
        agreement = (template * field.conj()).real
        weakest = agreement / 2 if may_be_striped else _in_weakest_directions(template, field)
        if (
            weakest.sum() > _LEAST_WEAKEST_SHARE * agreement.sum()
            and (_is_widespread(weakest) or (guess == Motion() and _is_unstamped(agreement, first, moved)))
            and _outlasts_change(agreement, np.subtract(*_details(first, moved, _COLOUR_BLOCK_PX)))
        ):
            return Likeness(motion, is_same_light=False)
    return None


def _guesses(first: Look, second: Look) -> Iterator[tuple[Motion, int]]:
    yield Motion(), _REACH_UNTURNED_PX
    ((_, motion),) = best_turns(sketch(first), [sketch(second)])
    centre, shift = COMPARED_PX * (0.5 + 0.5j), motion.shift * COMPARED_PX / CELLS
    for nudge in (0, -1 / 3, 1 / 3):
        turn = motion.turn * np.exp(1j * np.deg2rad(nudge * TURN_STEP_DEG))
        yield Motion(turn, centre - turn * centre + shift), _REACH_TURNED_PX
    for turn in np.exp(1j * np.deg2rad([-TURN_STEP_DEG / 2, TURN_STEP_DEG / 2])):
        yield Motion(turn, centre - turn * centre), _REACH_UNTURNED_PX


def _moved(look: Look, motion: Motion) -> Look:
    return look if motion == Motion() else Look(*(cut_out(layer, motion, 0j, layer.shape) for layer in look))


def _in_weakest_directions(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How two boundary fields agree along the pair of directions, at right angles, where they do least.

    A quadrat's strings make any two pictures agree, but only along one such pair.
    """
    axis = 1j * np.exp(-0.5j * np.angle((first * second).sum()))
    return (first * axis).real * (second * axis).real


def _is_widespread(agreement: np.ndarray) -> bool:
    """A scale bar or a caption makes any two pictures agree, but only in a few places."""
    blocks = agreement.reshape(_BLOCKS, -1, _BLOCKS, COMPARED_PX // _BLOCKS).sum(axis=(1, 3))
    return bool(np.sort(blocks, axis=None)[:-_STAMPED_BLOCKS].sum() > _LEAST_WIDESPREAD)


def _is_unstamped(agreement: np.ndarray, first: Look, second: Look) -> bool:
    """Pictures of one grain agree in few places too; but its colour changes, and a stamp's does not."""
    same_colour = np.abs(first.square.astype(np.int16) - second.square).max(axis=2) < _SAME_COLOUR
    stamped = agreement[ndimage.maximum_filter(same_colour, 3)].sum()
    return bool(stamped < _MOST_STAMPED_SHARE * agreement.sum())


def _outlasts_change(agreement: np.ndarray, difference: np.ndarray) -> bool:
    """Other light changes grains' colours and leaves their outlines. Other pebbles on one backdrop do not."""
    change = np.linalg.norm(difference, axis=2)
    blocks = agreement.reshape(len(change), -1, len(change), _COLOUR_BLOCK_PX).sum(axis=(1, 3))
    changed = change > np.quantile(change[change > 0], 1 - _CHANGED_SHARE)
    return bool(blocks[changed].sum() > _LEAST_OUTLASTING * _CHANGED_SHARE * blocks.sum())


def _details(first: Look, second: Look, block_px: int) -> Iterator[np.ndarray]:
    """Each one's colours without shading, of unit length. In blocks, as parallax changes fine detail."""
    inside = reduce(np.minimum(first.seen, second.seen), block_px)[..., np.newaxis] == 255

    def around(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(np.float32(inside) * values, _SHADING_PX // block_px + 1, axes=(0, 1))

    for colours in (reduce(look.square, block_px) for look in (first, second)):
        detail = inside * (colours - around(colours) / (around(inside) + 1e-6))
        yield detail / (np.linalg.norm(detail) + 1e-9)
