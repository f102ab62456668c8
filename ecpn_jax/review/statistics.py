"""A draft's percentiles after every edit. They come from the functions that `ecpn measure` uses."""

from typing import Any

import numpy as np

from ecpn_jax.boxes import Box, box_round_pixels, whole_box
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.percentiles import weighted_percentiles
from ecpn_jax.grains.quadrats import Quadrat
from ecpn_jax.grains.summary import CURVE_PERCENTS
from ecpn_jax.grains.surroundings import Border
from ecpn_jax.grains.table import sampling_columns, size_columns
from ecpn_jax.grains.weighting import weigh
from ecpn_jax.review.draft import Draft, Patch
from ecpn_jax.review.grain_table import GrainTable

WHOLE, CUT, TOO_SMALL = range(3)


class LiveStatistics:
    """Of the grains as they are measured: within the mask, and on the quadrat's plane if there is one.

    Attributes:
      table: those columns of grains.csv that the percentiles need.
      weight: (N,) what each grain counts for, under the conventions' weighting.
      kind: (N,) `WHOLE`, `CUT` or `TOO_SMALL`.
    """

    def __init__(
        self,
        draft: Draft,
        conventions: Conventions,
        pixel_size_mm: float | None = None,
        quadrat: Quadrat | None = None,
    ) -> None:
        self._draft, self.conventions, self.quadrat = draft, conventions, quadrat
        self._grains, mask = draft.grains, draft.mask
        if quadrat:
            mask = quadrat.mask_on_plane(mask, draft.labels.shape)
            labels = quadrat.rectified(draft.labels) * (True if mask is None else mask)
            self._grains = GrainTable(labels, with_ferets=draft.grains.with_ferets)
        elif mask is not None:
            self._grains = draft.grains.copy()
            if (hidden := (draft.labels > 0) > mask).any():
                self._grains.labels[hidden] = 0
                self._grains.update(box_round_pixels(hidden, whole_box(mask.shape)))
        self._border = Border(self._grains.labels.shape, mask)
        self.rescale(pixel_size_mm)

    def rescale(self, pixel_size_mm: float | None) -> None:
        self.pixel_size_mm, self.unit = pixel_size_mm, "px" if pixel_size_mm is None else "mm"
        self._weigh()

    def follow(self, patch: Patch) -> None:
        """Catch up with a patch that the draft has had."""
        draft, quadrat = self._draft, self.quadrat
        box = quadrat.box_on_plane(patch.box) if quadrat else patch.box
        if patch.layer == "mask":
            self._follow_mask(box)
        if self._grains is not draft.grains and self._grains.labels[box].size:
            mask = True if self._border.mask is None else self._border.mask[box]
            self._grains.labels[box] = mask * (
                quadrat.rectified(draft.labels, box) if quadrat else draft.labels[box]
            )
            self._grains.update(box)
        self._weigh()

    def summary(self) -> dict[str, Any]:
        """`curve` is the size at every percent from 0 to 100, and empty if no grain counts."""
        curve = weighted_percentiles(self.size, self.weight, CURVE_PERCENTS)
        return {
            "grains": len(self.weight),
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

    def _follow_mask(self, box: Box) -> None:
        mask, shape = self._draft.mask, self._border.shape
        if self.quadrat:
            on_photo = np.broadcast_to(True, self._draft.labels.shape) if mask is None else mask
            mask = np.ones(shape, bool) if self._border.mask is None else self._border.mask.copy()
            mask[box] = self.quadrat.rectified(on_photo, box)
        elif self._grains is self._draft.grains:
            self._grains = self._grains.copy()
        self._border = Border(shape, mask)

    def _weigh(self) -> None:
        shapes, labels = self._grains.columns, self._grains.labels
        self.table = {"label": shapes["label"], **size_columns(shapes, self.pixel_size_mm)}
        self.table |= sampling_columns(shapes, labels, self._border)
        self.weight = weigh(self.table, self.conventions, self.pixel_size_mm)[self.conventions.weighting]
        is_resolved = self.table[f"b_axis_{self.unit}"] >= self.conventions.cutoff(self.pixel_size_mm)
        self.kind = np.where(is_resolved, np.where(self.table["cut_by_frame"], CUT, WHOLE), TOO_SMALL)
