"""Where to look next: at the place whose being wrong would move the statistics most."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from ecpn_jax.grains.facts import Facts
from ecpn_jax.review.draft import Draft
from ecpn_jax.review.gaps import Gaps
from ecpn_jax.review.statistics import TOO_SMALL, LiveStatistics

UNKNOWN_DOUBT = 0.25
# A cut grain with no weight of its own still lends its area to others, so these follow the rest by size.
_WEIGHTLESS_SHARE = 1e-6


class Stop(NamedTuple):
    """A grain, or a gap in which one may have been missed.

    Attributes:
      key: a grain's identity, or a gap's place.
      label: 0 for a gap.
      point: the x and y at which to click in a gap.
      doubt: the chance that it is wrong.
      stake: its doubt times its share of the weight.
    """

    key: int
    label: int
    point: tuple[int, int] | None
    doubt: float
    stake: float


class Stops:
    """All those not yet seen, by stake."""

    def __init__(
        self, draft: Draft, statistics: LiveStatistics, facts: Facts, gaps: Gaps | None, seen: Collection[int]
    ) -> None:
        label, total = statistics.table["label"], statistics.weight.sum() or 1
        key = draft.grains.columns["id"][np.searchsorted(draft.grains.columns["label"], label)]
        doubt = np.nan_to_num(1 - confidence_of(key, facts), nan=UNKNOWN_DOUBT)
        least_weight = _WEIGHTLESS_SHARE * statistics.area_px / draft.labels.size
        share = np.maximum(statistics.weight / total, least_weight) * (statistics.kind != TOO_SMALL)
        columns = [key, label, doubt, share]
        if gaps is not None:
            gap_key = (gaps.y.astype(np.uint64) << np.uint64(32)) + gaps.x.astype(np.uint64)
            of_gaps = (gap_key, np.zeros_like(gaps.x), gaps.chance, _shares_of(gaps, draft, statistics))
            columns = [np.concatenate(pair) for pair in zip(columns, of_gaps, strict=True)]
        is_open = (columns[3] > 0) & ~np.isin(columns[0], np.fromiter(seen, np.uint64, len(seen)))
        self._key, self._label, self._doubt, share = (column[is_open] for column in columns)
        self._stake = self._doubt * share

    @property
    def total_stake(self) -> float:
        """The share of the weight that is expected to be wrong among them."""
        return float(self._stake.sum())

    def __len__(self) -> int:
        return len(self._key)

    def __iter__(self) -> Iterator[Stop]:
        for index in np.argsort(-self._stake, kind="stable"):
            key, label = int(self._key[index]), int(self._label[index])
            point = None if label else divmod(key, 1 << 32)[::-1]
            yield Stop(key, label, point, float(self._doubt[index]), float(self._stake[index]))


def confidence_of(ids: np.ndarray, facts: Facts) -> np.ndarray:
    """NaN for a grain that the model has not judged."""
    return facts.columns_of(ids).get("confidence", np.full(len(ids), np.nan))


def _shares_of(gaps: Gaps, draft: Draft, statistics: LiveStatistics) -> np.ndarray:
    """Of the weight, were each a grain. It is 0 where there is one by now, or where none would count."""
    conventions, pixel_size_mm = statistics.conventions, statistics.pixel_size_mm
    is_open = draft.labels[gaps.y, gaps.x] <= 0
    is_open &= gaps.b_axis_px * (pixel_size_mm or 1) >= conventions.cutoff(pixel_size_mm)
    if draft.mask is not None:
        is_open &= draft.mask[gaps.y, gaps.x]
    if statistics.quadrat:
        is_open &= shapely.contains_xy(shapely.Polygon(statistics.quadrat.corners), gaps.x, gaps.y)
    counts = statistics.kind != TOO_SMALL
    if conventions.weighting == "number":
        return is_open / (np.count_nonzero(counts) + 1)
    return is_open * gaps.area_px / (statistics.area_px[counts].sum() + gaps.area_px)
