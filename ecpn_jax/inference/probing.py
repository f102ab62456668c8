"""A cheap look for fine grains: small windows of the image, shown to the model nine to a tile."""

import itertools
import math
import operator
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageStat
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, limits_of, relative, widened
from ecpn_jax.inference.maps import DIAMETERS_PX, ZERO_LEVEL
from ecpn_jax.inference.mirroring import mirrored
from ecpn_jax.inference.tiling import Pass, Runner
from ecpn_jax.models.ecpn import EDGE, INSIDE, SIZE
from ecpn_jax.stack import Stack

# In a narrower window, the model can take fines for one rough grain.
_WINDOW_PX = 85
# Along a window's rim, the model sees outlines that the image lacks.
_RIM_PX = 4
# Fines are grains under this diameter, and a window holds some if they fill this share of it.
_FINE_GRAIN_PX, _FINE_SHARE = 40, 0.15
# Or if its edge map has this much detail. Windows of coarse real images stay just below.
_FAINT_EDGES = 1.15
# At half size, the width over which detail is averaged.
_SPOT_PX = 37


def is_fine(maps: np.ndarray) -> np.ndarray:
    """(H, W) bool: in a fine grain, by maps at full size."""
    return (maps[SIZE] < DIAMETERS_PX.searchsorted(_FINE_GRAIN_PX)) & (maps[INSIDE] > ZERO_LEVEL)


def most_granular_spot(stack: Stack, maps: np.ndarray, box: Box) -> np.ndarray | None:
    """The row and column where fines are likeliest, by a stack and its maps at half size.

    They are a mottled place with faint edges and one small expected size.
    None if the box is all masked.
    """
    if stack.mask is not None and not stack.mask[box].any():
        return None
    around = widened(box, _SPOT_PX // 2, stack.shape)
    grey = np.einsum("yxc->yx", stack.frames[0][around], dtype=np.float32) / 3
    edge, size = (maps[channel][around].astype(np.float32) for channel in (EDGE, SIZE))
    mottling = 2 * _detail(grey, blurs_px=(3, 9), most=16)
    faint_edges = 3 * _detail(edge, blurs_px=(1, 5), most=4)
    evenly_small = -5 * _detail(size, blurs_px=(1, 5), most=4) - size / 27
    granularity = ndimage.uniform_filter(mottling + faint_edges + evenly_small, _SPOT_PX)[
        relative(box, around)
    ]
    if stack.mask is not None:
        granularity[~stack.mask[box]] = -np.inf
    return np.add(np.unravel_index(granularity.argmax(), granularity.shape), limits_of(box)[:2])


def _detail(image: np.ndarray, blurs_px: tuple[int, int], most: float) -> np.ndarray:
    """Capped and as a logarithm, so that one strong outline counts for less than detail all over."""
    narrow, wide = (ndimage.uniform_filter(image, width) for width in blurs_px)
    return np.log(np.abs(narrow - wide).clip(max=most) + 0.5)


class Probes:
    """Windows round some spots of a stack. The network starts on them at once."""

    def __init__(self, runner: Runner, stack: Stack, spots: Sequence[np.ndarray]) -> None:
        side_px = min(_WINDOW_PX, runner.tile_px)
        corners = [np.clip(spot - side_px // 2, 0, np.subtract(stack.shape, side_px)) for spot in spots]
        self._boxes = [box_of(*corner, *corner + side_px) for corner in corners]
        self._places = _places(len(spots), side_px, runner.tile_px)
        self._pass = None
        if spots:
            windows = [mirrored(stack.map(operator.itemgetter(box))) for box in self._boxes]
            self._pass = Pass(runner, _mosaic(windows, self._places, runner.tile_px), overlap_px=0).start()

    def with_fines(self) -> list[Box]:
        """The windows, on the stack, in which the model sees fine grains."""
        if self._pass is None:
            return []
        maps = self._pass.maps()
        inner = (maps[:, *widened(place, -_RIM_PX, maps.shape[1:])] for place in self._places)
        return list(itertools.compress(self._boxes, map(_shows_fines, inner)))


def _shows_fines(maps: np.ndarray) -> bool:
    """Among smooth windows, the model may call one of fines a rock fragment. Its faint edges still tell."""
    faint_edges = _detail(maps[EDGE].astype(np.float32), blurs_px=(1, 5), most=4)
    return bool(is_fine(maps).mean() >= _FINE_SHARE or np.median(faint_edges) >= _FAINT_EDGES)


def _places(count: int, side_px: int, tile_px: int) -> list[Box]:
    """For so many windows, in a column of tiles."""
    starts = range(0, tile_px - side_px + 1, side_px)
    corners = ((top + y, x) for top in itertools.count(0, tile_px) for y in starts for x in starts)
    return [box_of(y, x, y + side_px, x + side_px) for y, x in itertools.islice(corners, count)]


def _mosaic(windows: Sequence[Stack], places: Sequence[Box], tile_px: int) -> Stack:
    """All windows are given one mean colour, or each would look like a grain."""
    shape = (math.ceil(places[-1][0].stop / tile_px) * tile_px, tile_px, 3)
    frames = []
    for pictures in zip(*(window.frames for window in windows), strict=True):
        colours = [ImageStat.Stat(Image.fromarray(picture)).mean for picture in pictures]
        ground = np.mean(colours, axis=0)
        frames.append(np.full(shape, ground, np.uint8))
        for picture, colour, place in zip(pictures, colours, places, strict=True):
            frames[-1][place] = (picture + np.int16(ground - colour)).clip(0, 255)
    plane = None if windows[0].plane is None else frames.pop(0)
    return Stack(plane, tuple(frames), windows[0].angles_deg)
