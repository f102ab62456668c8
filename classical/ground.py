"""What lies between grains and is known by its colour: dyed epoxy, and a plain backdrop."""

import numpy as np
from scipy import ndimage

from classical.regions import ellipse_fill, region_moments

_PLAIN_STRENGTH = 0.25
_SMALLEST_WINDING_AREA = 2  # in grain sizes squared
_LEAST_COVER = 0.3  # of the image
_LARGEST_SPREAD = 5  # the median L*a*b* distance from a backdrop's colour


def epoxy_share(lab: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """How much each pixel of a (3, H, W) plane-light frame looks like dyed epoxy, from 0 to 1.

    That is how much bluer it is than the brightest part of the frame, which cancels the lamp's colour.
    """
    lightness, yellowness = lab[0][mask], lab[2][mask]
    white = np.median(yellowness[lightness >= np.quantile(lightness, 0.7)])
    return np.clip((white - lab[2] - 10) / 25, 0, 1)


def find_backdrop(lab: np.ndarray, outline: np.ndarray, mask: np.ndarray, grain_size_px: float) -> np.ndarray:
    """The tray, paper or clear resin that loose grains lie on, if there is any. (H, W) bool.

    It is a large area of one colour, unbroken by outlines, that winds between grains or surrounds them all.
    `lab` is (C, H, W), and `outline` the (H, W) outline strength.
    """
    none = np.zeros_like(mask)
    plains, n_plains = ndimage.label(mask & (outline < _PLAIN_STRENGTH))
    moments = region_moments(plains)
    frame = mask & ~ndimage.binary_erosion(mask)
    surrounds = np.bincount(plains[frame], minlength=n_plains + 1)[1:] > 0.6 * np.count_nonzero(frame)
    winds = (ellipse_fill(moments) < 0.75) & (moments[0] > _SMALLEST_WINDING_AREA * grain_size_px**2)
    seen = np.pad(surrounds | winds, (1, 0))[plains]
    if not seen.any():
        return none
    colour = np.median(lab[:, seen], axis=1)
    distance = np.sqrt(sum((plane - level) ** 2 for plane, level in zip(lab, colour, strict=True)))
    spread = np.median(distance[seen])
    if spread > _LARGEST_SPREAD:
        return none
    alike, n_alike = ndimage.label(mask & (distance < 3 * spread + 3))
    reached = np.bincount(alike[seen], minlength=n_alike + 1) > 0
    backdrop = reached[alike] & (alike > 0)
    # Touching grains of one colour pass for it so far, but leave their own thin outlines, not whole grains.
    rest = mask & ~backdrop
    solid = np.count_nonzero(ndimage.maximum_filter(ndimage.minimum_filter(rest, 5), 5))
    wide = np.count_nonzero(backdrop) > _LEAST_COVER * np.count_nonzero(mask)
    return backdrop if wide and solid >= 0.85 * np.count_nonzero(rest) else none
