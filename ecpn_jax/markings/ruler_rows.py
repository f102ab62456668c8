"""A row of like marks, traced outwards from a seed and fitted to a fraction of a pixel."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ecpn_jax.markings.ruler_sampling import Pyramid, run_round, squared_up, turned
from ecpn_jax.markings.ruler_seeds import Seed

_ALONG, _ACROSS = (np.arange(16) - 7.5) / 16, np.arange(-3, 4) / 16  # a patch, in periods
_LEAST_LIKENESS = 0.6
_FEWEST_FOR_PERSPECTIVE = 5
_MOST_REPEATS = 1500
_FINEST_PERIOD_PX = 2.8


@dataclass(frozen=True)
class Row:
    """Repeat n lies at `origin + step * n / (1 + n * shrinkage)`, as even marks do in perspective.

    Attributes:
      repeats: the numbers of those that were seen, ascending.
      likeness: their median correlation with their mean.
      scatter: of their places about the fit, in periods.
    """

    origin: np.ndarray
    step: np.ndarray
    shrinkage: float = 0.0
    repeats: np.ndarray = field(default_factory=lambda: np.arange(-1, 2))
    likeness: float = 0.0
    scatter: float = 0.0

    @property
    def period_px(self) -> float:
        return float(np.hypot(*self.step))

    @property
    def span(self) -> int:
        return int(self.repeats[-1] - self.repeats[0] + 1)

    @property
    def length_px(self) -> float:
        return self.span * self.period_px

    def points(self, along: ArrayLike, across: ArrayLike = 0.0) -> np.ndarray:
        """Of the frame, from places in periods that broadcast."""
        n, side = np.asarray(along)[..., np.newaxis], np.asarray(across)[..., np.newaxis]
        return self.origin + (self.step * n + turned(self.step) * side) / (1 + n * self.shrinkage)

    def places(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `points`."""
        along, across = (
            np.array([self.step, turned(self.step)]) @ (points - self.origin).T / self.period_px**2
        )
        depth = np.maximum(1 - along * self.shrinkage, 0.1)
        return along / depth, across / depth

    def turned_by(self, angle: float) -> "Row":
        """For marks that are square to the new direction."""
        cos, sin = np.cos(angle), np.sin(angle)
        return replace(self, step=cos * (cos * self.step + sin * turned(self.step)))

    def patches(self, pyramid: Pyramid, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """(repeats, across, along) grey values round each repeat."""
        points = self.points(self.repeats[:, np.newaxis, np.newaxis] + along, across[:, np.newaxis])
        return pyramid.at(points, self.period_px * (along[1] - along[0]))


def trace_row(pyramid: Pyramid, seed: Seed) -> Row | None:
    """Each round looks twice as far as the row is known, which leaps over hidden marks."""
    if seed.is_pair:
        return _pair(pyramid, seed.point - seed.step, seed.point)
    row = _square_to_marks(pyramid, _finest(pyramid, Row(seed.point, seed.step)))
    idle_rounds = 0
    for _ in range(14):
        reach = max(row.span * (1 + idle_rounds), 3)
        tried = np.arange(row.repeats[0] - reach, row.repeats[-1] + reach + 1)
        tried = tried[(np.abs(tried) < _MOST_REPEATS) & (np.abs(tried * row.shrinkage) < 0.5)]
        grown = _refitted(
            pyramid, row, tried[pyramid.holds(row.points(np.add.outer((-0.4, 0.4), tried))).all(axis=0)]
        )
        if grown is None:
            return None
        idle_rounds = 0 if len(grown.repeats) > len(row.repeats) else idle_rounds + 1
        row = grown
        if idle_rounds == 2 or (idle_rounds and row.likeness < 0.93 and len(row.repeats) < 5):
            break
    finer = _finest(pyramid, row)
    if finer.period_px < row.period_px:
        return trace_row(pyramid, Seed(0, finer.origin, finer.step))
    return _trimmed(pyramid, row)


def _trimmed(pyramid: Pyramid, row: Row) -> Row | None:
    """The ruler's own end may pass for one more mark, and would pull the fit."""
    for _ in range(2):
        if len(row.repeats) < 3:
            break
        is_inner = (row.repeats > row.repeats[0]) & (row.repeats < row.repeats[-1])
        unlikeness = 1 - _matched(row.patches(pyramid, _ALONG, _ACROSS), is_inner)[0]
        usual = np.sort(unlikeness)[len(unlikeness) // 2]
        kept = row.repeats[is_inner | (unlikeness < 3 * usual + 0.015)]
        if len(kept) == len(row.repeats):
            break
        if len(kept) == 2:
            return _pair(pyramid, *row.points(kept))
        if (refitted := _refitted(pyramid, replace(row, repeats=kept), kept)) is None:
            return None
        row = refitted
    return row


def _pair(pyramid: Pyramid, first: np.ndarray, second: np.ndarray) -> Row | None:
    """Five blocks hold only two whole repeats."""
    row = _square_to_marks(pyramid, Row(second, second - first, repeats=np.array([-1, 0])))
    for _ in range(3):
        likeness, shifts, _ = _matched(row.patches(pyramid, _ALONG, _ACROSS), np.ones(2, bool))
        if np.abs(shifts).max() > 0.15:
            return None
        first, second = row.points(row.repeats + shifts[:, 0], shifts[:, 1])
        row = Row(second, second - first, 0, row.repeats, float(likeness.min()))
    return row


def _finest(pyramid: Pyramid, row: Row) -> Row:
    """A seed's step may leap over marks."""
    line = row.patches(pyramid, np.arange(48) / 48, _ACROSS[2:5]).mean(axis=(0, 1))
    powers = np.abs(np.fft.rfft(line)[1:20]) ** 2
    for parts in range(min(8, int(row.period_px / _FINEST_PERIOD_PX)), 1, -1):
        if powers[parts - 1 :: parts].sum() > 0.78 * powers.sum():
            return replace(row, step=row.step / parts)
    return row


def _square_to_marks(pyramid: Pyramid, row: Row) -> Row:
    """Spots may lie anywhere on long marks, so there the marks' own direction is the better guide."""
    across, along = np.gradient(row.patches(pyramid, _ALONG, _ACROSS).mean(axis=0))
    slopes = along + 1j * across
    energy, doubled, quadrupled = np.sum(np.abs(slopes) ** 2), np.sum(slopes**2), squared_up(slopes)
    if abs(doubled) > 0.85 * energy:
        angle = np.angle(doubled) / 2
    elif abs(quadrupled) > 0.55:
        angle = np.angle(quadrupled) / 4
    else:
        return row
    return row.turned_by(angle) if abs(angle) > np.radians(2) else row


def _refitted(pyramid: Pyramid, row: Row, tried: np.ndarray) -> Row | None:
    patches = replace(row, repeats=tried).patches(pyramid, _ALONG, _ACROSS)
    # Thin marks have steps of a whole pixel.
    patches = ndimage.gaussian_filter(
        patches, (min(8 / row.period_px, 1.2), np.clip(14 / row.period_px, 0.6, 1.6)), axes=(1, 2)
    )
    is_known = np.isin(tried, row.repeats)
    if is_known.sum() < 3:
        return None
    likeness, shifts, gains = _matched(patches, is_known)
    is_seen = likeness > max(_LEAST_LIKENESS, 0.85 - 5 * (1 - np.median(likeness[is_known])))
    is_seen &= (np.abs(shifts).max(axis=1) < 0.2) & (gains > 0.25) & (gains < 4)
    # A lone match beyond a gap is chance.
    is_seen &= np.convolve(is_seen, [1, 0, 1], "same") > 0
    middle = int(np.searchsorted(tried, row.repeats[len(row.repeats) // 2]).clip(max=len(tried) - 1))
    first, last = run_round(is_seen, middle, longest_gap=max(2, int(is_seen.sum())))
    seen = first + np.flatnonzero(is_seen[first : last + 1])
    if len(seen) < 3:
        return None
    points = row.points(tried[seen] + shifts[seen, 0], shifts[seen, 1])
    fitted, misses = _fitted(tried[seen], points)
    is_near = misses < max(4 * np.median(misses), 0.03)
    if not is_near.all() and is_near.sum() >= 3:
        fitted, _ = _fitted(tried[seen][is_near], points[is_near])
    is_sane = 0.7 < fitted.period_px / row.period_px < 1.4 and abs(fitted.shrinkage) * fitted.span < 0.6
    return replace(fitted, likeness=float(np.median(likeness[seen]))) if is_sane else None


def _matched(patches: np.ndarray, is_known: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each patch's likeness to the known ones, its (along, across) shift in periods, and its contrast."""
    whole = patches[is_known].mean(axis=0)
    slope_across, slope_along = np.gradient(whole, 1 / 16)
    # Lines count less where they are not alike, as where they run over the stones beside the ruler.
    patches = patches - patches.mean(axis=2, keepdims=True)
    noise = patches[is_known].var(axis=0).mean(axis=1, keepdims=True)
    weights = 1 / np.sqrt(np.maximum(noise, np.median(noise)) + 1)
    basis = np.stack([whole, -slope_along, -slope_across])
    basis = ((basis - basis.mean(axis=2, keepdims=True)) * weights).reshape(3, -1)
    flat = (patches * weights).reshape(len(patches), -1)
    products = basis @ basis.T
    damping = np.diag([0, 1e-3, 3e-2]) * products[1, 1] + 1e-6 * np.eye(3)
    terms = np.linalg.solve(products + damping, basis @ flat.T).T
    shifts = terms[:, 1:] / np.maximum(terms[:, :1], 1e-3)
    models = np.column_stack([np.ones(len(flat)), shifts.clip(-0.11, 0.11)]) @ basis
    sizes = np.linalg.norm(models, axis=1) * np.linalg.norm(flat, axis=1)
    return (models * flat).sum(axis=1) / (sizes + 1e-6), shifts, terms[:, 0]


def _fitted(repeats: np.ndarray, points: np.ndarray) -> tuple[Row, np.ndarray]:
    """A row whose repeat 0 is in its middle, and how far along it each point misses, in periods."""
    repeats = repeats - (repeats[0] + repeats[-1]) // 2
    step, origin = np.linalg.lstsq(np.column_stack([repeats, np.ones(len(repeats))]), points)[0]
    along, _ = Row(origin, step).places(points)
    terms = [np.ones(len(repeats)), repeats, -repeats * along * (len(repeats) >= _FEWEST_FOR_PERSPECTIVE)]
    offset, stretch, shrinkage = np.linalg.lstsq(np.column_stack(terms), along)[0]
    row = Row(origin + offset * step, step * (stretch - offset * shrinkage), float(shrinkage), repeats)
    misses = np.abs(row.places(points)[0] - repeats)
    return replace(row, scatter=float(np.sqrt(np.mean(misses**2)))), misses
