"""The levels of regular marks on a ruler, such as its millimetres, half centimetres and inches."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ecpn_jax.markings.ruler_bodies import Body
from ecpn_jax.markings.ruler_marks import Kind, Marks, kind_of
from ecpn_jax.markings.ruler_rows import Row
from ecpn_jax.markings.ruler_sampling import Pyramid

_MOST_SAMPLES, _MOST_LINES = 2400, 60
_FINEST_PERIOD_PX = 2.4
_SAME_PERIOD = 0.025
_SMALL_BLOCKS_PX = 60  # a dark and a light one, of 5 cm each at 6 px a centimetre


class Level(NamedTuple):
    """Its period is in the row's periods, and holds two blocks or one tick. A firm one is no chance."""

    period: float
    kind: Kind
    clarity: float
    lines: int
    is_firm: bool = True

    @property
    def spacing(self) -> float:
        return self.period / 2 if self.kind == "blocks" else self.period


@dataclass(frozen=True)
class Face:
    """A ruler's face, straightened and evenly lit: (lines, samples) grey values, and which samples count."""

    grey: np.ndarray
    along: np.ndarray
    is_seen: np.ndarray
    period_px: float
    is_light: bool

    @property
    def pitch(self) -> float:
        return float(self.along[1] - self.along[0])

    def half(self, which: int) -> "Face":
        part = np.array_split(np.arange(len(self.along)), 2)[which]
        return replace(self, grey=self.grey[:, part], along=self.along[part], is_seen=self.is_seen[part])

    def folded(self, line: int, period: float) -> np.ndarray:
        count = int(np.clip(period / self.pitch, 4, 32))
        starts = np.arange(self.along[0], self.along[-1], period)[:, np.newaxis]
        places = starts + period * np.arange(count) / count
        weights = np.interp(places, self.along, self.is_seen, right=0) + 1e-6
        return np.average(np.interp(places, self.along, self.grey[line]), axis=0, weights=weights)

    def alternation(self, spacing: float) -> tuple[float, float]:
        """How much longer or bolder every other mark surely is, from 0 to about 1, and the noise in that."""
        along, grey = self.along[self.is_seen], self.grey[:, self.is_seen]
        if len(along) * self.pitch < 5 * spacing:
            return 0, 1
        taper = np.hanning(len(along)) ** 0.5
        waves = (grey - np.average(grey, axis=1, weights=taper)[:, np.newaxis]) * taper
        rates = np.array([1, 0.5, 0.27, 0.31, 0.35, 0.38, 0.63, 0.66, 0.69, 0.73]) / spacing
        terms = waves @ np.exp(2j * np.pi * (along[:, np.newaxis] - self.along[0]) * rates)
        line = int(np.argmax(np.abs(terms[:, 0])))
        terms /= np.abs(terms[line, 0]) + 1e-9
        # Marks that are rounded to whole pixels alternate too, but out of phase with themselves.
        phase = np.angle(-terms[line, 0] if self.is_light else terms[line, 0]) / 2
        sizes = np.abs((terms[:, 1] * np.exp(-1j * phase)).real)
        sizes = np.where(np.abs(terms[:, 1]) > 1.2 * np.abs(terms[:, 0]), np.abs(terms[:, 1]), sizes)
        noise = np.sqrt(np.square(np.abs(terms[:, 2:])).mean(axis=1))
        return float(np.max(sizes * (sizes > np.maximum(3.5 * noise, 0.5 * np.abs(terms[:, 0]))))), float(
            np.median(noise)
        )


def straighten(pyramid: Pyramid, row: Row, body: Body, marks: Marks) -> Face:
    pitch = max(0.5 / row.period_px, row.span / _MOST_SAMPLES)
    along = np.arange(row.repeats[0] - 0.5, row.repeats[-1] + 0.5, pitch)
    # On a clear ruler, longer marks reach beyond what passes for its body.
    spare = 0 if body.has_straight_sides else 1.5 * marks.length
    if marks.kind == "blocks" and row.period_px < _SMALL_BLOCKS_PX:
        spare = max(spare, 1)  # a row of finer ones may pass for the ground
    sides = min(body.sides[0], marks.sides[0] - spare), max(body.sides[1], marks.sides[1] + spare)
    count = int(np.clip((sides[1] - sides[0]) * row.period_px, 3, _MOST_LINES))
    across = np.r_[marks.clearest, np.linspace(*sides, count + 2)[1:-1]]
    # Three lines in one even out the steps of thin marks.
    lines = across[:, np.newaxis] + np.reshape((-0.9, 0, 0.9), (3, 1, 1)) / row.period_px
    grey = pyramid.at(row.points(along, lines), pitch * row.period_px).mean(axis=0)
    is_seen = np.isin(np.round(along), row.repeats)
    repeats = (np.round(along) - row.repeats[0]).astype(int).clip(0, row.span - 1)
    light = (np.bincount(repeats, grey[0]) / np.bincount(repeats))[row.repeats - row.repeats[0]] + 10
    reach = 1 + 20 / row.period_px
    light = ndimage.gaussian_filter1d(ndimage.median_filter(light, 2 * int(reach) + 1), reach / 2)
    light = np.interp(along, row.repeats, light)
    return Face(grey * (np.median(light) / light), along, is_seen, row.period_px, marks.is_on_light)


def find_levels(face: Face) -> list[Level]:
    """The best supported first."""
    # A stone on one half of the ruler need not hide a level.
    parts = [face, *(half for half in (face.half(0), face.half(1)) if half.is_seen.mean() > 0.5)]
    found = np.array([[_period(line, part) for line in _unlikeness(part)] for part in parts])
    repeats = np.array([[part.is_seen.sum() * part.pitch] for part in parts]) / found[..., 0]
    found[1:, :, 1] = (found[1:, :, 1] - 0.1) * (repeats[1:] > 3.5)
    chosen, lines = found[..., 1].argmax(axis=0), np.arange(len(face.grey))
    periods, clarities = found[chosen, lines].T
    evidence = (repeats[chosen, lines] - 1) * -np.log(1.02 - clarities)
    contrasts = face.grey[:, face.is_seen].std(axis=1)
    is_left = (clarities > 0.5) & (contrasts > max(2, 0.12 * contrasts[0]))
    levels = []
    while is_left.any():
        merits = clarities**3 * contrasts * is_left
        best = int(np.argmax(merits))
        tolerance = _SAME_PERIOD + 0.15 / (periods[best] * face.period_px)
        is_same = is_left & (np.abs(periods / periods[best] - 1) < tolerance)
        is_left &= ~is_same
        part = parts[chosen[best]]
        period = _sharpened(part, best, periods[best])
        kind = kind_of(part.folded(best, period), period * face.period_px)
        clarity, count = float(clarities[is_same].max()), int(is_same.sum())
        is_firm = clarity > 0.65 and evidence[is_same].max() > (3 if count > 3 and clarity > 0.85 else 7)
        levels.append(Level(period, kind, clarity, count, bool(is_firm)))
    return sorted(levels, key=lambda level: -level.lines * level.clarity**2)


def _unlikeness(face: Face) -> np.ndarray:
    """Of each line and itself shifted, over its mean at smaller shifts (YIN: de Cheveigné, Kawahara 2002)."""
    grey = ndimage.gaussian_filter1d(face.grey - face.grey.mean(axis=1, keepdims=True), 1.0)
    count, size = int(0.6 * len(face.along)), fft.next_fast_len(int(1.6 * len(face.along)), real=True)
    seen, plain = fft.rfft(face.is_seen.astype(float), size), fft.rfft(grey * face.is_seen, size)
    squares = fft.rfft(grey**2 * face.is_seen, size)
    sums = fft.irfft(2 * (squares * seen.conj()).real - 2 * np.abs(plain) ** 2, size)[:, :count]
    pairs = fft.irfft(np.abs(seen) ** 2, size)[:count]
    differences = np.maximum(sums, 0) / np.maximum(pairs, 1) + 1e-3
    relative = differences * np.arange(1, count + 1) / np.cumsum(differences, axis=1)
    return np.where(pairs > 0.3 * pairs[0], relative, 1)


def _period(unlikeness: np.ndarray, face: Face) -> tuple[float, float]:
    """The first dip that is nearly as deep as any, and its clarity from 0 to 1."""
    before, at, after = unlikeness[:-2], unlikeness[1:-1], unlikeness[2:]
    dips = np.flatnonzero((at < before) & (at <= after) & (at < 0.7))
    dips = dips[(dips + 1.5) * face.pitch * face.period_px >= _FINEST_PERIOD_PX]
    if not len(dips):
        return 1, 0
    first = dips[np.argmax(at[dips] < max(0.3, at[dips].min() + 0.2))]
    near = dips[(dips >= first) & (dips <= 1.2 * first)]
    dip = near[np.argmin(at[near])]
    shift = (before[dip] - after[dip]) / (2 * (before[dip] + after[dip] - 2 * at[dip]))
    return (dip + 1 + shift) * face.pitch, 1 - at[dip]


def _sharpened(face: Face, line: int, period: float) -> float:
    """Many repeats tell their period better than one shift does."""
    along, grey = face.along[face.is_seen], face.grey[line, face.is_seen]
    repeats = np.ptp(along) / period
    if repeats < 12:
        return period
    size = fft.next_fast_len(8 * len(face.along), real=True)
    spectrum = np.abs(fft.rfft((face.grey[line] - grey.mean()) * face.is_seen, size))
    middle, spread = size * face.pitch / period, 0.01 + 0.25 / (period * face.period_px)
    first = int(middle * (1 - spread))
    return size * face.pitch / (first + int(np.argmax(spectrum[first : int(middle * (1 + spread)) + 2])))
