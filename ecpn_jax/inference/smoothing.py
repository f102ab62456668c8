"""Takes the pixel noise off outlines, which would lengthen perimeters and make false corners."""

import numpy as np
from scipy import ndimage
from skimage.measure import label

from ecpn_jax.inference.maps import grain_areas
from ecpn_jax.inference.numbering import in_sequence, renumber

# The blur's standard deviation, as a share of the grain's diameter, and its limits.
_BLUR_SHARE, _BLUR_LIMITS_PX = 0.02, (0.8, 6.0)


def smooth_outlines(labels: np.ndarray, mask: np.ndarray | None = None) -> None:
    """In place, each grain loses its spurs and then fills its nicks. Those left are one piece each, 1..N."""
    shapes = []
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        diameter_px = np.sqrt(4 / np.pi * np.count_nonzero(labels[box] == number))
        blur_px = np.clip(_BLUR_SHARE * diameter_px, *_BLUR_LIMITS_PX)
        box = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in box)
        grain = labels[box] == number
        shape = ndimage.gaussian_filter(grain.astype(np.float32), blur_px, mode="nearest", truncate=2.5) > 0.5
        labels[box][grain > shape] = 0
        shapes.append((number, box, np.packbits(shape)))
    for number, box, packed in shapes:
        window = labels[box]
        shape = np.unpackbits(packed, count=window.size).reshape(window.shape).view(bool)
        shape &= (window == 0) | (window == number)
        pieces = label(shape if mask is None else shape & mask[box], connectivity=1)
        window[window == number] = 0
        if pieces.any():
            window[pieces == np.bincount(pieces.ravel())[1:].argmax() + 1] = number
    renumber(labels, in_sequence(grain_areas(labels) > 0))
