"""The fitted numbers: logistic regressions for outlines and for grains, in single images and in stacks.

scripts/fit_classical.py prints them. Run it after any change to the terms or to the trees.
"""

from typing import NamedTuple

import numpy as np


class OutlineTerms(NamedTuple):
    """How much each map of `edges.outline_cues` counts towards an outline.

    Attributes:
      lightness_step, hue_step: the gradients of L*, and of a* and b*.
      wide_gap: how dark a line the pixel lies on, at sigma 2 px.
      thin_gaps: thin dark lines within 3 px.
      speckle: the same within 8 px, which is high all over a speckled grain.
      lightness: L*.
    """

    lightness_step: float
    hue_step: float
    wide_gap: float
    thin_gaps: float
    speckle: float
    lightness: float


class GrainTerms(NamedTuple):
    """What is known of each of P parts, as (P,) arrays; or how much each term counts towards a grain.

    Size is the log of the root of a part's area over the typical grain's diameter.

    Attributes:
      constant: 1.
      rim, log_rim, rim_by_size: the mean outline strength around it; its log; and its product with size.
      inside: the mean outline strength within it.
      shape, shape_by_size: how nearly it fills its ellipse; and the product of that with size.
      size_squared: how far it is from the typical size.
      ground: how much it looks like backdrop or dyed epoxy.
    """

    constant: np.ndarray | float
    rim: np.ndarray | float
    log_rim: np.ndarray | float
    rim_by_size: np.ndarray | float
    inside: np.ndarray | float
    shape: np.ndarray | float
    shape_by_size: np.ndarray | float
    size_squared: np.ndarray | float
    ground: np.ndarray | float


PHOTO_OUTLINE = OutlineTerms(
    lightness_step=1.97,
    hue_step=0.81,
    wide_gap=0.61,
    thin_gaps=2.26,
    speckle=-1.66,
    lightness=-1.11,
)
PHOTO_GRAIN = GrainTerms(
    constant=-4.9,
    rim=7.37,
    log_rim=0.03,
    rim_by_size=-5.11,
    inside=-10.2,
    shape=0.96,
    shape_by_size=1.03,
    size_squared=-1.16,
    ground=-4.71,
)
STACK_OUTLINE = OutlineTerms(
    lightness_step=3.87,
    hue_step=1.87,
    wide_gap=1.41,
    thin_gaps=-1.97,
    speckle=-2.5,
    lightness=-1.75,
)
STACK_GRAIN = GrainTerms(
    constant=-4.81,
    rim=7.94,
    log_rim=-0.12,
    rim_by_size=-6.37,
    inside=-11.36,
    shape=0.81,
    shape_by_size=1.32,
    size_squared=-1.24,
    ground=-4.3,
)
