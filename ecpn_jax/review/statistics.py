"""A draft's percentiles after every edit. They come from the functions that `ecpn measure` uses."""

from typing import Any, cast

import numpy as np

from ecpn_jax.boxes import Box, box_round_boxes, box_round_pixels
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.percentiles import weighted_percentiles
from ecpn_jax.grains.summary import CURVE_PERCENTS
from ecpn_jax.grains.surroundings import Border
from ecpn_jax.grains.table import sampling_columns, size_columns
from ecpn_jax.grains.weighting import weigh
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.review.draft import Draft, Patch
from ecpn_jax.review.grain_table import GrainTable
from ecpn_jax.strips import strips

WHOLE, CUT, TOO_SMALL = range(3)


class LiveStatistics:
    """Of the grains as they are measured: within the mask, and on the quadrat's plane if there is one.

    Attributes:
      table: those columns of grains.csv that the percentiles need.
      weight: (N,) what each grain counts for, under the conventions' weighting.
      kind: (N,) `WHOLE`, `CUT` or `TOO_SMALL`, which is also the kind of a region that is no grain.
      is_no_grain: (N,) bool.
    """

    def __init__(
        self,
        draft: Draft,
        conventions: Conventions,
        pixel_size_mm: float | None = None,
        quadrat: Quadrat | None = None,
    ) -> None:
        self._draft, self.conventions, self.quadrat = draft, conventions, quadrat
        self._grains, mask, self._non_grains = draft.grains, draft.mask, np.zeros(0, int)
        if quadrat:
            mask = quadrat.mask_on_plane(mask, draft.labels.shape)
            labels = quadrat.rectified(draft.labels) * (True if mask is None else mask)
            self._grains = GrainTable(labels, with_ferets=draft.grains.with_ferets)
        elif mask is not None:
            self._grains = draft.grains.caught_up_with(_masked(draft), _box_round_hidden(draft.labels, mask))
        self._border = Border(self._grains.labels.shape, mask)
        self.rescale(pixel_size_mm)

    def rescale(self, pixel_size_mm: float | None) -> None:
        self.pixel_size_mm, self.unit = pixel_size_mm, "px" if pixel_size_mm is None else "mm"
        self._weigh()

    @property
    def on_photo(self) -> GrainTable:
        """The grains on the photo's grid, within the mask unless there is a quadrat."""
        return self._draft.grains if self.quadrat else self._grains

    def leave_out(self, non_grains: np.ndarray) -> None:
        """These labels, in place of those before."""
        if not np.array_equal(non_grains, self._non_grains):
            self._non_grains = non_grains
            self._weigh()

    def follow(self, patch: Patch) -> None:
        """Catch up with a patch that the draft has had."""
        if self.quadrat:
            self._follow_on_plane(patch, self.quadrat)
        elif patch.layer == "mask":
            self._grains = self._grains.caught_up_with(_masked(self._draft), patch.box)
            self._border = Border(self._border.shape, self._draft.mask)
        elif self._grains is not self._draft.grains:
            self._grains.update(patch.box)
        self._weigh()

    def summary(self) -> dict[str, Any]:
        """`curve` is the size at every percent from 0 to 100, and empty if no grain counts."""
        curve = weighted_percentiles(self.size, self.weight, CURVE_PERCENTS)
        return {
            "grains": int(np.count_nonzero(~self.is_no_grain)),
            "curve": curve.tolist() if self.weight.any() else [],
            "unit": self.unit,
            "weighting": self.conventions.weighting,
        }

    def row_of(self, label: int) -> int | None:
        """None for a grain of which nothing is measured."""
        row = self._grains.row_of(label)
        return row if label in self.table["label"][row : row + 1] else None

    @property
    def size(self) -> np.ndarray:
        return self.table[f"{self.conventions.axis}_{self.unit}"]

    @property
    def area_px(self) -> np.ndarray:
        return self._grains.columns["area"]

    def _follow_on_plane(self, patch: Patch, quadrat: Quadrat) -> None:
        draft, box, mask = self._draft, quadrat.box_on_plane(patch.box), self._border.mask
        if not self._grains.labels[box].size:
            return
        if patch.layer == "mask":
            on_photo = np.broadcast_to(True, draft.labels.shape) if draft.mask is None else draft.mask
            mask = np.ones(quadrat.shape, bool) if mask is None else mask.copy()
            mask[box] = quadrat.rectified(on_photo, box)
            self._border = Border(quadrat.shape, mask)
        self._grains.labels[box] = quadrat.rectified(draft.labels, box) * (
            True if mask is None else mask[box]
        )
        self._grains.update(box)

    def _weigh(self) -> None:
        shapes, labels = self._grains.columns, self._grains.labels
        self.table = {"label": shapes["label"], **size_columns(shapes, self.pixel_size_mm)}
        self.table |= sampling_columns(shapes, labels, self._border)
        self.is_no_grain = np.isin(shapes["label"], self._non_grains)
        grains = {name: column[~self.is_no_grain] for name, column in self.table.items()}
        self.weight = np.zeros(len(self.is_no_grain))
        weight_by = weigh(grains, self.conventions, self.pixel_size_mm)
        self.weight[~self.is_no_grain] = weight_by[self.conventions.weighting]
        is_resolved = self.table[f"b_axis_{self.unit}"] >= self.conventions.cutoff(self.pixel_size_mm)
        self.kind = np.where(
            is_resolved & ~self.is_no_grain, np.where(self.table["cut_by_frame"], CUT, WHOLE), TOO_SMALL
        )


class _MaskedLabels:
    """Reads as `labels * mask` does, without a second copy of a slide's labels."""

    def __init__(self, labels: np.ndarray, mask: np.ndarray) -> None:
        self._labels, self._mask = labels, mask
        self.shape, self.size, self.dtype = labels.shape, labels.size, labels.dtype

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._labels[index] * self._mask[index]

    @property
    def T(self) -> "_MaskedLabels":
        return _MaskedLabels(self._labels.T, self._mask.T)


def _masked(draft: Draft) -> np.ndarray:
    return draft.labels if draft.mask is None else cast(np.ndarray, _MaskedLabels(draft.labels, draft.mask))


def _box_round_hidden(labels: np.ndarray, mask: np.ndarray) -> Box | None:
    """Round the pixels of grains that are outside the mask, if there are any."""
    hidden = ((rows, (labels[rows] > 0) > mask[rows]) for rows in strips(labels.shape))
    boxes = [box_round_pixels(pixels, (rows, slice(0, None))) for rows, pixels in hidden if pixels.any()]
    return box_round_boxes(boxes) if boxes else None
