"""What the marks of a row look like, and whether they are a ruler's."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.markings.ruler_rows import Row
from ecpn_jax.markings.ruler_sampling import Pyramid, run_round, squared_up

Kind = Literal["ticks", "blocks", "unclear"]

_FINEST_BLOCKS_PX = 10.5  # a dark and a light one
_MOST_SLANT = np.radians(7)
_SAMPLES = 24  # of a period
_MOST_REPEATS = 16
_LONGEST_MARK = 14  # periods


class Marks(NamedTuple):
    """Places are in the row's periods.

    Attributes:
      sides: where the marks begin and end, across the row.
      profile: grey values over one period, from half a period before a repeat, where it is clearest.
      clearest: the place of that line.
      purity: the share of its variance that repeats.
      squareness: 1 if all edges run along or across the row, and 0 for discs.
      slant: of those edges, in radians.
    """

    sides: tuple[float, float]
    profile: np.ndarray
    clearest: float
    purity: float
    squareness: float
    slant: float
    kind: Kind

    @property
    def length(self) -> float:
        return self.sides[1] - self.sides[0]

    @property
    def are_thin(self) -> bool:
        is_light = self.profile > (self.profile.min() + self.profile.max()) / 2
        return bool(min(is_light.mean(), 1 - is_light.mean()) < 0.2)

    @property
    def come_in_threes(self) -> bool:
        """No ruler's do. Pixels can make every third hairline bolder, and a row then leaps over the rest."""
        powers = np.abs(np.fft.rfft(self.profile)[1:]) ** 2
        return bool(powers[2::3].sum() > 0.6 * powers.sum())

    @property
    def is_on_light(self) -> bool:
        """Whether the paper is lighter than the ink."""
        low, high = self.profile.min(), self.profile.max()
        return bool(np.mean(self.profile > (low + high) / 2) > 0.4 and (high > 95 or self.kind == "blocks"))


def squared(pyramid: Pyramid, row: Row) -> tuple[Row, Marks]:
    """The row with its marks. It is turned if it was traced aslant through long ones."""
    marks = _look_at_marks(pyramid, row)
    if marks.squareness < 0.4 or abs(marks.slant) < np.radians(0.7) or marks.purity < 0.68:
        return row, marks
    other_row = row.turned_by(marks.slant)
    other = _look_at_marks(pyramid, other_row)
    is_better = other.purity > marks.purity - 0.12 and other.length > marks.length
    return (other_row, other) if is_better else (row, marks)


def _look_at_marks(pyramid: Pyramid, row: Row) -> Marks:
    for reach in 1.5, _LONGEST_MARK:
        across = np.linspace(-reach, reach, 73 if reach < 2 else 225)
        patches, waves = _patches_and_waves(pyramid, row, across)
        purities = np.square(waves.mean(axis=0)).mean(axis=1)
        mean = patches.mean(axis=0)
        contrasts = mean.std(axis=1)
        clearest = int(np.argmax(purities**2 * contrasts * (np.abs(across) < 0.26)))
        agreement = (mean - mean.mean(axis=1, keepdims=True)) @ waves[:, clearest].mean(axis=0)
        is_marked = (agreement > 0.3 * agreement[clearest]) & (purities > 0.5 * purities[clearest])
        first, last = run_round(is_marked, clearest, longest_gap=0 if reach < 2 else 2)
        if first > 0 and last < len(across) - 1:
            break
    kind = kind_of(mean[clearest], row.period_px)
    if kind == "blocks" and purities[clearest] < 0.85:  # numerals, perhaps
        kind = "unclear"
    pitch = across[1] - across[0]
    near = mean[max(first - 3, 0) : last + 4]
    edges = _edges(near, pitch * _SAMPLES, row.period_px)
    return Marks(
        (across[first] - pitch / 2, across[last] + pitch / 2),
        mean[clearest],
        float(across[clearest]),
        float(purities[clearest]),
        edges.real,
        float(np.angle(edges) / 4) if abs(edges) > 0.5 else 0.0,
        kind,
    )


def is_on_a_mesh(pyramid: Pyramid, row: Row, marks: Marks) -> bool:
    """Whether the pattern goes on far to the sides, as on a sieve or on cloth."""
    if marks.kind == "ticks" and _has_crossing_threads(pyramid, row, marks):
        return True
    across = marks.clearest + np.arange(-6 * _LONGEST_MARK, 6 * _LONGEST_MARK + 1) / 6
    patches, waves = _patches_and_waves(pyramid, row, across)
    is_marked = np.square(waves.mean(axis=0)).mean(axis=1) > (marks.purity + 1.4 / len(patches)) / 2
    is_marked &= patches.mean(axis=0).std(axis=1) > 0.4 * marks.profile.std()
    first, last = run_round(is_marked, len(across) // 2, longest_gap=7)
    return bool(
        across[last] - across[first]
        > np.clip(0.5 * row.span, 3 if marks.kind == "blocks" else 5, 0.8 * _LONGEST_MARK)
    )


def are_regular(row: Row, marks: Marks) -> bool:
    """Few marks must be very alike, even and square. Many may be less so."""
    count, length = len(row.repeats), marks.length
    if length > min(0.6 * row.span, 0.8 * _LONGEST_MARK) or np.ptp(marks.profile) < 10:
        return False
    if abs(marks.slant) > _MOST_SLANT or marks.come_in_threes or (count < 5 and marks.kind != "blocks"):
        return False
    is_whole = count >= row.span - 1 or (count >= 9 and count > 0.75 * row.span and row.likeness > 0.98)
    if marks.kind != "blocks" and count < 12 and (not is_whole or row.period_px < 5.5):
        return False  # the stems of letters
    is_uneven = row.scatter > max(0.045, 0.4 / row.period_px)
    if marks.kind != "blocks" and count < min(25, 0.85 * row.span) and is_uneven:
        return False  # or of whole words, such as "minimum"
    if marks.kind != "blocks" and row.length_px < 55:
        return False  # one pixel would matter
    if count < 8 and length < 0.2:
        return False  # the steps of a slanted line
    if count < 5 and (length > 1.3 or row.likeness < 0.98):
        return False
    purity = purity_of(row, marks)
    if count == 2:
        return marks.purity > 0.94 and row.likeness > 0.99 and marks.squareness > 0.58
    evidence = (count - 1) * -np.log(1.01 - purity)
    if evidence < 11:
        return evidence > 4.5 and purity > 0.88 and marks.squareness > 0.55 and row.scatter < 0.02
    most_scatter = 0.015 + (0.45 if count >= 15 else 0.15) / row.period_px
    return purity > 0.68 and row.scatter < most_scatter and count > 0.55 * row.span


def purity_of(row: Row, marks: Marks) -> float:
    """Hairlines differ by their steps, which the row's likeness forgives."""
    return max(marks.purity, row.likeness - 0.08) if marks.squareness > 0.8 else marks.purity


def kind_of(profile: np.ndarray, period_px: float) -> Kind:
    """Blocks are as wide as their gaps. So do blurred ticks seem, but blur leaves those faint."""
    fine = np.interp(np.arange(200) / 200, np.arange(len(profile)) / len(profile), profile, period=1)
    low, high = fine.min(), fine.max()
    is_light = fine > (low + high) / 2
    share = min(is_light.mean(), 1 - is_light.mean())
    is_faint = low > 0.55 * high or high - low < 45
    is_strong = low < 0.5 * high and high - low > 60
    is_crisp = np.mean(np.abs(fine - (low + high) / 2) > 0.35 * (high - low)) > 0.68
    if share < 0.36 or (is_faint and not is_crisp):
        return "ticks"
    if np.count_nonzero(is_light != np.roll(is_light, 1)) > 2:
        return "unclear"
    if period_px < _FINEST_BLOCKS_PX:
        return "ticks" if share < 0.42 else "unclear"
    if is_crisp and (is_strong or period_px > 2 * _FINEST_BLOCKS_PX):
        return "blocks" if share > 0.44 else "ticks" if share < 0.41 else "unclear"
    return "blocks" if is_strong and share > 0.41 else "unclear"


def _has_crossing_threads(pyramid: Pyramid, row: Row, marks: Marks) -> bool:
    """Whether four lines like the marks, and as far apart, run along the row, one of them close by."""
    patches, _ = _patches_and_waves(pyramid, row, marks.clearest + np.arange(-64, 64) / 16)
    inkiness = np.median(patches, axis=(0, 2)) * (-1 if marks.is_on_light else 1)
    threads = ndimage.maximum_filter1d(ndimage.white_tophat(inkiness, 9), 3).reshape(8, 16)
    is_thread = threads > 0.3 * np.ptp(marks.profile)
    return bool(np.any((is_thread.sum(axis=0) >= 4) & (is_thread[3] | is_thread[4])))


def _patches_and_waves(pyramid: Pyramid, row: Row, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grey values at some of the repeats, and the same with each line's mean 0 and contrast 1."""
    some = np.unique(np.linspace(0, len(row.repeats) - 1, _MOST_REPEATS).round().astype(int))
    along = (np.arange(_SAMPLES) + 0.5) / _SAMPLES - 0.5
    patches = replace(row, repeats=row.repeats[some]).patches(pyramid, along, across)
    waves = patches - patches.mean(axis=2, keepdims=True)
    return patches, waves / (waves.std(axis=2, keepdims=True) + 1)


def _edges(cell: np.ndarray, pitch_across: float, period_px: float) -> complex:
    blur = max(0.8, 0.4 * _SAMPLES / period_px)
    blurs, modes = (blur / pitch_across, blur), ("nearest", "wrap")
    smooth = ndimage.gaussian_filter(cell, blurs, mode=modes)
    along = (np.roll(smooth, -1, axis=1) - np.roll(smooth, 1, axis=1)) / 2
    return squared_up(along + 1j * np.gradient(smooth, pitch_across, axis=0))
