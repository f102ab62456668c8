"""The fitted numbers: logistic regressions for outlines and for grains, in single images and in stacks."""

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
    lightness_step=1.55,
    hue_step=1.3,
    wide_gap=0.5,
    thin_gaps=2.55,
    speckle=-2.35,
    lightness=-1.35,
)
PHOTO_GRAIN = GrainTerms(
    constant=-4.1,
    rim=5.7,
    log_rim=1.0,
    rim_by_size=-5.6,
    inside=-9.7,
    shape=1.05,
    shape_by_size=1.1,
    size_squared=-1.1,
    ground=-3.8,
)
STACK_OUTLINE = OutlineTerms(
    lightness_step=2.65,
    hue_step=1.7,
    wide_gap=1.05,
    thin_gaps=-0.6,
    speckle=-2.2,
    lightness=-1.1,
)
STACK_GRAIN = GrainTerms(
    constant=-0.95,
    rim=1.85,
    log_rim=2.3,
    rim_by_size=-4.2,
    inside=-7.5,
    shape=1.3,
    shape_by_size=0.85,
    size_squared=-1.05,
    ground=-6.05,
)
