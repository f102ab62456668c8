"""The squares in which the page asks for a sample, and its outlines drawn on one."""

import io
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from ecpn_jax.config import require
from ecpn_jax.drawing.keys import COUNTED, LEFT_OUT
from ecpn_jax.drawing.pictures import border_pixels
from ecpn_jax.review.draft import Draft

TILE_PX, FINEST_LEVEL, WIDEST_LINE_PX = 512, -4, 4
# A cut grain may hold much weight, so it must not look like those that the report shows to have none.
KIND_COLOURS = {"whole": COUNTED, "cut by the frame, may count": "#ff8c1a", "too small or outside": LEFT_OUT}
CLASS_COLOURS = (
    *("#00b3ff", "#ff6b35", "#2ecc71", "#b266ff", "#ff3b5c", "#00e0c6"),
    *("#c6e000", "#3355ff", "#a0522d", "#ffffff", "#ffa8d9", "#007a5e"),
)

_LEFT_OUT, _FIRST_KIND, _HATCH_PX = 1, 3, 16
_FIRST_CLASS = _FIRST_KIND + len(KIND_COLOURS)
_COLOURS = [
    "#00000000",
    "#101418b0",
    "#8a929ab0",
    *KIND_COLOURS.values(),
    *(f"{colour}{opacity}" for opacity in ("90", "40") for colour in CLASS_COLOURS),
]
_PALETTE = bytes(part for colour in _COLOURS for part in np.array(ImageColor.getcolor(colour, "RGBA")))


class Tile(NamedTuple):
    """One of its pixels is 2**level of the sample's. Below level 0, that keeps lines thin when zoomed in."""

    level: int
    column: int
    row: int

    def ranges(self, shape: tuple[int, int]) -> tuple[range, range]:
        """Its rows and columns among those of the whole level."""
        require(FINEST_LEVEL <= self.level <= math.log2(max(shape)) + 1, "there is no such zoom")
        rows, columns = (
            range(index * TILE_PX, min((index + 1) * TILE_PX, math.ceil(side / 2**self.level)))
            for index, side in zip((self.row, self.column), shape, strict=True)
        )
        require(bool(rows and columns) and min(self.row, self.column) >= 0, "there is no such tile")
        return rows, columns


def sampled(draft: Draft, tile: Tile) -> np.ndarray:
    """The labels at the tile's pixels and a margin round them, with -1 off the sample."""
    shape = (draft.labels.shape[0], draft.labels.shape[1])
    rows, columns = (
        ((np.arange(places.start - WIDEST_LINE_PX, places.stop + WIDEST_LINE_PX) + 0.5) * 2.0**tile.level)
        .clip(0, side - 1)
        .astype(int)
        for places, side in zip(tile.ranges(shape), shape, strict=True)
    )
    labels = draft.labels[np.ix_(rows, columns)].clip(0)
    return labels if draft.mask is None else np.where(draft.mask[np.ix_(rows, columns)], labels, -1)


def tint_of(class_number: int, *, is_named: bool) -> int:
    """A predicted class is the paler."""
    return _FIRST_CLASS + class_number % len(CLASS_COLOURS) + len(CLASS_COLOURS) * (not is_named)


def outlines_png(
    labels: np.ndarray, label: np.ndarray, kind: np.ndarray, tints: Mapping[int, int], line_px: int
) -> bytes:
    """Lines inside each grain's border, over a tint for its class.

    Args:
      labels: from `sampled`.
      label, kind: (N,) the measured grains in ascending order, and the index of each in `KIND_COLOURS`.
      tints: by label, from `tint_of`, for each grain that has a class.
      line_px: the width of the lines. With 0, touching grains share one line.
    """
    is_hatch = np.add.outer(*(np.arange(side).astype(np.uint8) for side in labels.shape)) % _HATCH_PX < 2
    colours = (labels < 0) * (is_hatch + np.uint8(_LEFT_OUT))
    if tints:
        tinted, tint = np.array(sorted(tints.items())).T
        colours += _looked_up(labels, tinted, tint, missing=0)
    border = border_pixels(labels, 1, shared=not line_px)
    for depth in range(2, min(line_px, WIDEST_LINE_PX) + 1):
        border |= border_pixels(labels, depth, shared=False)
    colours[border] = _looked_up(labels[border], label, _FIRST_KIND + kind, missing=_FIRST_CLASS - 1)
    image = Image.fromarray(colours[WIDEST_LINE_PX:-WIDEST_LINE_PX, WIDEST_LINE_PX:-WIDEST_LINE_PX])
    image.putpalette(_PALETTE, "RGBA")
    image.save(buffer := io.BytesIO(), "PNG", compress_level=0)  # it goes no further than this machine
    return buffer.getvalue()


def _looked_up(labels: np.ndarray, keys: np.ndarray, values: np.ndarray, *, missing: int) -> np.ndarray:
    rows = np.searchsorted(keys, labels)
    return np.where(np.append(keys, -2)[rows] == labels, np.append(values, 0)[rows], missing).astype(np.uint8)
