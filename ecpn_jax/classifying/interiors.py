"""Each grain's interior on tiles of the picture, at the zoom that suits the grain.

The tiles are fixed to the picture, so what is seen of one grain does not depend on any other.
"""

import dataclasses
import operator
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.stack import Stack

TILE_PX = 256

_LARGEST_DIAMETER_PX = 180
_RIM_SHARE = 0.2  # of the greatest depth; a rim shows coatings and neighbours, and frames fit least there


class Tile(NamedTuple):
    """A square of `TILE_PX` pixels, each the mean of `step` by `step` of the picture's."""

    step: int
    row: int
    column: int

    def cut_from(self, stack: Stack) -> Stack:
        """Pixels beyond the frame or the mask are mirror images of those within."""
        from ecpn_jax.inference.mirroring import mirrored
        from ecpn_jax.inference.zooms import zoomed

        side = TILE_PX * self.step
        box = box_of(*side * np.array([self.row, self.column, self.row + 1, self.column + 1]))
        part = stack.map(operator.itemgetter(box))
        if self.step > 1:
            part = zoomed(part.map(lambda image: _padded(image, self.step)), 1 / self.step)
        if part.mask is not None and part.mask.any():
            part = mirrored(part)
        return dataclasses.replace(part, mask=None).map(lambda image: _padded(image, TILE_PX))


class Piece(NamedTuple):
    """What a tile holds of one grain: its place in the list of grains, and flat indices into the tile."""

    grain: int
    pixels: np.ndarray


def interior_pieces(
    labels: np.ndarray, mask: np.ndarray | None, chosen: np.ndarray, boxes: Sequence[Box]
) -> dict[Tile, list[Piece]]:
    """Every grain has a piece."""
    pieces = defaultdict(list)
    for grain, (label, box) in enumerate(zip(chosen, boxes, strict=True)):
        inside = labels[box] == label
        if mask is not None and (shown := inside & mask[box]).any():
            inside = shown
        step, rows, columns = _interior(inside, box)
        (tile_rows, rows), (tile_columns, columns) = np.divmod(rows, TILE_PX), np.divmod(columns, TILE_PX)
        pixels, tiles = (rows * TILE_PX + columns).astype(np.uint16), tile_rows << 32 | tile_columns
        for tile in np.unique(tiles).tolist():
            pieces[Tile(step, *divmod(tile, 1 << 32))].append(Piece(grain, pixels[tiles == tile]))
    return pieces


def _interior(inside: np.ndarray, box: Box) -> tuple[int, np.ndarray, np.ndarray]:
    """The step, and rows and columns in the picture reduced by it."""
    diameter_px = np.sqrt(4 / np.pi * np.count_nonzero(inside))
    step = 1 << max(0, int(np.ceil(np.log2(diameter_px / _LARGEST_DIAMETER_PX))))
    top, left = ((step // 2 - span.start) % step for span in box)
    if not (reduced := inside[top::step, left::step]).any():  # a thread that passes between the samples
        step, top, left, reduced = 1, 0, 0, inside
    depth = ndimage.distance_transform_edt(np.pad(reduced, 1))[1:-1, 1:-1]
    rows, columns = np.nonzero(depth > _RIM_SHARE * depth.max())
    return step, rows + (box[0].start + top) // step, columns + (box[1].start + left) // step


def _padded(image: np.ndarray, multiple: int) -> np.ndarray:
    padding = [(0, -side % multiple) for side in image.shape[:2]]
    return np.pad(image, padding + [(0, 0)] * (image.ndim - 2), "symmetric")
