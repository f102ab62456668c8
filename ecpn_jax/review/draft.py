"""A sample's labels and mask while they are edited, and the patches that change them."""

import zlib
from typing import Literal, NamedTuple

import numpy as np

from ecpn_jax.boxes import Box, box_round_pixels, relative
from ecpn_jax.review.grain_table import GrainTable

Layer = Literal["labels", "mask"]


class Patch(NamedTuple):
    """What a box of one layer holds before an edit, and after it."""

    layer: Layer
    box: Box
    before: np.ndarray
    after: np.ndarray

    @property
    def reversed(self) -> "Patch":
        return self._replace(before=self.after, after=self.before)

    @property
    def losers(self) -> np.ndarray:
        """The labels of the grains that lose pixels by it."""
        return np.setdiff1d(self.before[self.before != self.after], [-1, 0])


class Draft:
    """The labels go on under the mask, as in a sample's folder, so that an area can be taken back in.

    Attributes:
      labels: (H, W) int32, positive in grains.
      mask: (H, W) bool, True on the sample; None when that is everywhere.
    """

    def __init__(
        self, labels: np.ndarray, mask: np.ndarray | None = None, *, with_ferets: bool = False
    ) -> None:
        self.labels, self.grains = labels, GrainTable(labels, with_ferets=with_ferets)
        self._set_mask(mask)

    @property
    def digest(self) -> str:
        """Tells one state of the labels and the mask from another."""
        ids, labels = (zlib.crc32(self.grains.columns[name].data) for name in ("id", "label"))
        return f"{ids:x}-{labels:x}-{self._mask_digest:x}"

    def is_on_sample(self, x: int, y: int) -> bool:
        height, width = self.labels.shape
        return 0 <= x < width and 0 <= y < height and (self.mask is None or bool(self.mask[y, x]))

    def mask_in(self, box: Box) -> np.ndarray:
        return np.ones(self.labels[box].shape, bool) if self.mask is None else self.mask[box]

    def labels_at(self, pixels: np.ndarray) -> np.ndarray:
        """At (N, 2) whole x and y. It is 0 off the picture and off the sample."""
        x, y = pixels.T
        is_on = (pixels >= 0).all(axis=1) & (pixels < self.labels.shape[::-1]).all(axis=1)
        if self.mask is not None:
            is_on &= self.mask[y * is_on, x * is_on]
        return self.labels[y * is_on, x * is_on].clip(0) * is_on

    def patch_to(self, layer: Layer, box: Box, after: np.ndarray) -> Patch | None:
        """The least patch that gives the box this content. None if it has it already."""
        before = self.labels[box] if layer == "labels" else self.mask_in(box)
        if not (differs := before != after).any():
            return None
        least = box_round_pixels(differs, box)
        return Patch(layer, least, *(each[relative(least, box)].copy() for each in (before, after)))

    def apply(self, patch: Patch) -> Box:
        """Returns a box round all the grains concerned."""
        if patch.layer == "labels":
            self.labels[patch.box] = patch.after
            return self.grains.update(patch.box)
        mask = np.ones(self.labels.shape, bool) if self.mask is None else self.mask.copy()
        mask[patch.box] = patch.after
        self._set_mask(mask)
        return self.grains.box_round_grains_in(patch.box)

    def _set_mask(self, mask: np.ndarray | None) -> None:
        self.mask = None if mask is None or mask.all() else mask
        self._mask_digest = 0 if self.mask is None else zlib.crc32(np.packbits(self.mask).data)
