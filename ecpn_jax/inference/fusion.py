"""One pass's maps joined with those of the pass at half its size.

The larger the grain that the coarse pass expects at a place, the more its answer counts there. But it never
overrules confident fine grains where it found none, nor many of them with one of its own: from afar, a heap
looks like one rough grain.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage

from ecpn_jax.inference.closing import close_grains
from ecpn_jax.inference.confidence import confidence
from ecpn_jax.inference.maps import DIAMETERS_PX, grain_areas, on_grid
from ecpn_jax.metrics.overlaps import overlaps
from ecpn_jax.models.ecpn import SIZE
from ecpn_jax.resizing import resized, resized_labels

# The coarse answer's share rises from 0 to 1 between these diameters at the fine scale.
_HANDOVER_PX = (50, 170)
# So many confident grains outvote a coarse one, if they fill this share of it.
_MANY, _FILLED_SHARE = 12, 1 / 3
# So many that fill less of it still stand, where they fill this share of a square of this many coarse pixels.
_CROWD, _PACKED_SHARE, _PACKED_PX = 20, 1 / 4, 33
_CONFIDENT = 0.7


def fuse(coarse: np.ndarray, fine: np.ndarray, edge_threshold: float, mask: np.ndarray | None = None) -> None:
    """Blend `coarse` into `fine`, in place. The mask is on the fine grid."""
    by_size = np.rint(np.interp(np.log(2 * DIAMETERS_PX), np.log(_HANDOVER_PX), (0, 255))).astype(np.uint8)
    share = _spread(by_size.take(coarse[SIZE]))  # a large grain's outline goes with it
    share[_outvoted(coarse, fine, edge_threshold, mask)] = 0
    share = resized(ndimage.uniform_filter(share, 3), fine.shape[1:])
    for channel, levels in enumerate(fine):
        layers = (on_grid(coarse, channel, levels.shape), levels, share)
        fine[channel] = Image.composite(*map(Image.fromarray, layers))


def _outvoted(
    coarse: np.ndarray, fine: np.ndarray, edge_threshold: float, mask: np.ndarray | None
) -> np.ndarray:
    """Bool on the coarse grid: where the fine pass stands, whatever size the coarse one expects."""
    small = close_grains(fine, edge_threshold, mask, roughly=True)
    confident = np.pad(confidence(fine, small) > _CONFIDENT, (1, 0))
    small = resized_labels(small, coarse.shape[1:])
    coarse_mask = None if mask is None else resized(mask, small.shape)
    large = close_grains(coarse, edge_threshold, coarse_mask, roughly=True)
    host, grain, shared_px = overlaps(large, small)
    votes = confident[grain] & (2 * shared_px > grain_areas(small)[grain])
    count, filled_px = np.bincount(host, votes), np.bincount(host, votes * shared_px)
    is_heap = (count >= _MANY) & (filled_px > _FILLED_SHARE * grain_areas(large))
    is_heap[0] = False
    was_missed = np.bincount(grain, votes & (host == 0)) > 0
    stands = is_heap.take(large) | was_missed.take(small)
    is_crowded = (count >= _CROWD) & ~is_heap
    is_crowded[0] = False
    if is_crowded.any():
        in_crowd = np.bincount(grain, votes & is_crowded[host]) > 0
        stands |= _packed(in_crowd.take(small)) & is_crowded.take(large)
    return _spread(stands)


def _packed(grains: np.ndarray) -> np.ndarray:
    """Where they lie close together, unlike inclusions, and what lies between them."""
    cover = ndimage.uniform_filter(grains * np.uint8(255), _PACKED_PX)
    return ndimage.maximum_filter(cover > 255 * _PACKED_SHARE, _PACKED_PX // 2)


def _spread(image: np.ndarray) -> np.ndarray:
    """The greatest value within 5 x 5 pixels, several times quicker than by `ndimage.maximum_filter`."""
    return sliding_window_view(np.pad(image, 2), image.shape).max(axis=(0, 1))
