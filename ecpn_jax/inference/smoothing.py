"""Takes the pixel noise off outlines, which would lengthen perimeters and make false corners."""

import numpy as np
from scipy import ndimage

from ecpn_jax.inference.maps import grain_areas
from ecpn_jax.inference.numbering import in_sequence, renumber

# The blur's standard deviation, as a share of the grain's diameter, and its limits.
_BLUR_SHARE, _BLUR_LIMITS_PX = 0.02, (0.8, 6.0)
_BLUR_REACH = 2.5
_FOUR_NEIGHBOURS = ndimage.generate_binary_structure(2, 1)


def smooth_outlines(labels: np.ndarray, mask: np.ndarray | None = None) -> None:
    """In place, each grain loses its spurs and then fills its nicks. Those left are one piece each, 1..N."""
    shapes, diameters_px = [], np.sqrt(4 / np.pi * grain_areas(labels))
    blurs_px = np.clip(_BLUR_SHARE * diameters_px, *_BLUR_LIMITS_PX).tolist()
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        box = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in box)
        grain = labels[box] == number
        shape = _blurred(grain, blurs_px[number]) > 0.5
        labels[box][grain > shape] = 0
        shapes.append((number, box, np.packbits(shape)))
    for number, box, packed in shapes:
        window = labels[box]
        shape = np.unpackbits(packed, count=window.size).reshape(window.shape).view(bool)
        own = window == number
        shape &= own | (window == 0)
        window[own] = 0
        window[_largest_piece(shape if mask is None else shape & mask[box])] = number
    renumber(labels, in_sequence(grain_areas(labels) > 0))


def _blurred(grain: np.ndarray, blur_px: float) -> np.ndarray:
    reach_px = int(_BLUR_REACH * blur_px + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach_px, reach_px + 1) / blur_px) ** 2)
    kernel /= kernel.sum()
    down = ndimage.correlate1d(grain.view(np.uint8), kernel, 0, np.float32, "nearest")
    return ndimage.correlate1d(down, kernel, 1, down, "nearest")


def _largest_piece(shape: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(shape, _FOUR_NEIGHBOURS)
    return shape if count < 2 else pieces == np.bincount(pieces.ravel())[1:].argmax() + 1
