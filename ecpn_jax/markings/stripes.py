"""Stripes of one colour that run exactly along the rows. For upright ones, swap the picture's axes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.markings.inks import distance, excess, impurity, runs_of
from ecpn_jax.strips import strips

SHORTEST_PX = 22
_LEAST_STEP, _MOST_RIPPLE = 36, 28
_THICKEST_PX, _REACH_PX = 200, 6000
_MOST_IMPURITY, _LONG_PX = 55, 50


class Stripe(NamedTuple):
    """Attributes:
    tolerance: the distance from `colour` within which a pixel is surely ink.
    contrast: the usual distance of what lies beside it.
    """

    top: int
    left: int
    bottom: int
    right: int
    colour: np.ndarray
    tolerance: float
    contrast: float

    @property
    def box(self) -> Box:
        return box_of(self.top, self.left, self.bottom, self.right)

    @property
    def length(self) -> int:
        return self.right - self.left

    @property
    def thickness(self) -> int:
        return self.bottom - self.top


class Track(NamedTuple):
    """Distances from a stripe's colour, on its rows and beside them, for the columns from `left`."""

    left: int
    on: np.ndarray
    above: np.ndarray
    below: np.ndarray
    inked: np.ndarray


def find_stripes(view: np.ndarray, stride: int, tries: int) -> list[Stripe]:
    """Follows the `tries` clearest straight edges that show in every `stride`th column."""
    stripes: list[Stripe] = []
    seen: list[Stripe] = []
    for _, row, inward, left, right in sorted(_edges(view, stride, 6 * tries), reverse=True)[: 6 * tries]:
        if any(s.top <= row < s.bottom and s.left <= (left + right) / 2 < s.right for s in seen):
            continue
        stripe = _stripe_at(view, row, inward, left, right)
        if stripe and not any(stripe[:4] == other[:4] for other in seen):
            seen.append(stripe)
            if stripe.length >= max(8, stripe.thickness):
                stripes.append(stripe)
        tries -= 1
        if not tries:
            break
    return stripes


def apart(view: np.ndarray, stripe: Stripe, rows: range, columns: range) -> np.ndarray:
    """Distances from its colour. Beyond the picture, the outermost pixels repeat."""
    if min(rows[0], rows[-1], columns[0], columns[-1]) >= 0 and rows.step > 0 and columns.step > 0:
        pixels = view[rows.start : rows.stop : rows.step, columns.start : columns.stop : columns.step]
        if pixels.shape[:2] == (len(rows), len(columns)):
            return distance(pixels, stripe.colour)
    inside = np.ix_(np.clip(rows, 0, view.shape[0] - 1), np.clip(columns, 0, view.shape[1] - 1))
    return distance(view[inside], stripe.colour)


def core_rows(stripe: Stripe) -> range:
    """A few that are not blended with the ground."""
    inset = (stripe.thickness > 2) + (stripe.thickness > 6)
    return range(stripe.top + inset, stripe.bottom - inset, max(1, stripe.thickness // 5))


def track_of(view: np.ndarray, stripe: Stripe, reach: int) -> Track:
    columns = range(max(0, stripe.left - reach), min(view.shape[1], stripe.right + reach))
    core = apart(view, stripe, core_rows(stripe), columns)
    on = core.min(axis=0) if stripe.thickness == 2 else (core.max(axis=0) + core.mean(axis=0)) / 2
    above, below = apart(
        view, stripe, range(stripe.top - 2, stripe.bottom + 2, stripe.thickness + 3), columns
    )
    beside = ndimage.median_filter(np.minimum(above, below), 15)
    return Track(columns.start, on, above, below, on < np.maximum(stripe.tolerance, 0.45 * beside))


def wobble(view: np.ndarray, stripe: Stripe) -> float:
    """Near 0 if its edges are straight and sharp, as drawn ones are, and 1 if they stray by a pixel."""
    columns = range(stripe.left, stripe.right, max(1, stripe.length // 200))
    sides = range(stripe.top, stripe.top - 6, -1), range(stripe.bottom - 1, stripe.bottom + 5)
    return sum(_wobble_of_edge(apart(view, stripe, rows, columns), stripe) for rows in sides) / 2


def _wobble_of_edge(outwards: np.ndarray, stripe: Stripe) -> float:
    shows = outwards[2:4].min(axis=0) > max(stripe.tolerance, 0.3 * stripe.contrast)
    if shows.mean() < 0.3 or shows.sum() < 6:
        return 0.6
    inner, outer, near, far = outwards[:4, shows]
    covers = np.minimum(np.stack([inner, outer]) / near, 1)
    parts = np.array_split(covers, min(max(3, len(near) // 12), 8), axis=1)
    wander = np.ptp([np.sort(part)[:, part.shape[1] // 2] for part in parts], axis=0).sum()
    blur = max(0, 0.85 - np.median(near / far))
    bulge = np.mean(outwards[2] < 0.25 * outwards[3:].max(axis=0))
    return float(wander + 2 * blur + max(0, bulge - 0.1))


def _edges(view: np.ndarray, stride: int, most: int) -> Iterator[tuple[float, int, int, int, int]]:
    """Strength, row, the way into the stripe, left and right, of even stretches beside a step."""
    sampled = view[:, ::stride]
    if sampled.shape[1] < 4:
        return
    for rows in strips(sampled.shape):
        top = max(0, rows.start - 2)
        part = sampled[top : rows.stop + 2]
        planes = [np.ascontiguousarray(part[..., channel]) for channel in range(3)]
        step = np.maximum.reduce([_difference(plane[2:], plane[:-2]) for plane in planes])
        ripple = np.maximum.reduce([_difference(plane[:, 1:], plane[:, :-1]) for plane in planes])
        least = np.minimum(step[:, 1:], step[:, :-1])
        extremity = np.minimum(np.minimum.reduce(planes), ~np.maximum.reduce(planes))[:, 1:]
        for inward, inner in ((1, slice(2, None)), (-1, slice(None, -2))):
            even = (least >= _LEAST_STEP) & (ripple[inner] <= np.minimum(least // 3, _MOST_RIPPLE))
            even[:, -1] = False
            flat = even.ravel()
            starts, stops = runs_of(flat[2:] & flat[1:-1] & flat[:-2]).T
            counts = stops - starts + 2
            row, column = np.divmod(starts, even.shape[1])
            middle = row, column + counts // 2
            strengths = counts * (least[middle] + 60.0) / (extremity[inner][middle] + 25.0)
            for n in np.argsort(-strengths)[:most].tolist():
                left, right = column[n] * stride, (column[n] + counts[n]) * stride + 1
                yield strengths[n], int(top + row[n] + 1 + inward), inward, int(left), int(right)


def _difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return excess(one, other) | excess(other, one)


def _stripe_at(view: np.ndarray, row: int, inward: int, left: int, right: int) -> Stripe | None:
    columns = slice(left, right, max(1, (right - left) // 32))
    near = view[np.clip(row + inward * np.array([-3, -1, 0, 1]), 0, len(view) - 1), columns]
    colours = np.sort(near, axis=1)[:, near.shape[1] // 2].astype(np.float32)
    purest = int(distance(colours[1:], colours[0]).argmax())
    row, colour = int(np.clip(row + inward * (purest - 1), 0, len(view) - 1)), colours[1 + purest]
    is_long = right - left >= _LONG_PX
    if impurity(colour) > 110 and not is_long:
        return None
    reach = min(_THICKEST_PX, max(12, right - left))
    first = max(0, row - reach)
    across = np.sort(distance(view[first : row + reach + 1, columns], colour), axis=1)
    profile = across[:, across.shape[1] * 2 // 3]
    contrast = float(profile[max(0, row - first - 3) : row - first + 4].max())
    noise = float(profile[row - first])
    if contrast < max(20, 4 * noise):
        return None
    bands = runs_of(profile <= max(noise, min(0.45 * contrast, 70))) + first
    top, bottom = bands[np.searchsorted(bands[:, 1], row, "right")].tolist()
    if top < first + 2 or bottom > first + len(profile) - 2:
        return None
    # A thin line blends with its ground, but is still purer than that. Any other colour must be quite even.
    is_pure = impurity(colour) <= max(_MOST_IMPURITY, 0.7 * contrast * (bottom - top <= 2))
    if not (is_pure or (is_long and noise < 0.03 * contrast)):
        return None
    above, below = np.median(view[[top - 1, bottom], columns], axis=1) - colour
    if bottom - top <= 2 and above @ below < -(_LEAST_STEP**2):  # only the blend at an edge
        return None
    tolerance = min(0.5 * contrast, max(14, 4 * noise, 0.2 * contrast))
    stripe = Stripe(top, left, bottom, right, colour, tolerance, contrast)
    for reach in (100, _REACH_PX):
        track = track_of(view, stripe, reach)
        runs = runs_of(track.inked) + track.left
        if not len(runs):
            return None
        start, stop = runs[(np.minimum(runs[:, 1], right) - np.maximum(runs[:, 0], left)).argmax()].tolist()
        if start > left - reach and stop < right + reach:
            break
    return stripe._replace(left=start, right=stop)
