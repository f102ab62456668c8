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
_LEAST_AGREEMENT, _LEAST_WIDESPREAD = 6.8, 5.5
_SAME_COLOUR, _MOST_STAMPED_SHARE = 24, 0.05
_COLOUR_BLOCK_PX, _SHADING_BLOCKS, _SAME_LIGHT_CORRELATION = 8, 9, 0.88


class Likeness(NamedTuple):
    """The motion from one look at a field to another, and whether their light is the same."""

    motion: Motion
    is_same_light: bool


def likeness(first: Look, second: Look) -> Likeness | None:
    """Of looks of `COMPARED_PX`. None if they show different fields, or overlap only in part."""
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
        agreement = (template * masked_field(moved).conj()).real / chance
        if _is_widespread(agreement) or (guess == Motion() and _is_unstamped(agreement, first, moved)):
            return Likeness(motion, _correlation(first, moved) > _SAME_LIGHT_CORRELATION)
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


def _is_widespread(agreement: np.ndarray) -> bool:
    """A scale bar, a caption or a crosshair makes any two pictures agree, but only in a few places."""
    blocks = agreement.reshape(_BLOCKS, -1, _BLOCKS, COMPARED_PX // _BLOCKS).sum(axis=(1, 3))
    return bool(np.sort(blocks, axis=None)[:-_STAMPED_BLOCKS].sum() > _LEAST_WIDESPREAD)


def _is_unstamped(agreement: np.ndarray, first: Look, second: Look) -> bool:
    """So do pictures of one grain; but its colour changes with the light, and a stamp's does not."""
    same_colour = np.abs(first.square.astype(np.int16) - second.square).max(axis=2) < _SAME_COLOUR
    stamped = agreement[ndimage.maximum_filter(same_colour, 3)].sum()
    return bool(stamped < _MOST_STAMPED_SHARE * agreement.sum())


def _correlation(first: Look, second: Look) -> float:
    """In blocks, since parallax changes the fine detail of overlapping photos; and without shading."""
    inside = reduce(np.minimum(first.seen, second.seen), _COLOUR_BLOCK_PX)[..., np.newaxis] == 255

    def around(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(np.float32(inside) * values, _SHADING_BLOCKS, axes=(0, 1))

    colours = (reduce(look.square, _COLOUR_BLOCK_PX) for look in (first, second))
    one, other = (inside * (each - around(each) / (around(inside) + 1e-6)) for each in colours)
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))
