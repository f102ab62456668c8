"""Something in a frame that may be a scale bar."""

from typing import NamedTuple

import numpy as np

from ecpn_jax.boxes import Box
from ecpn_jax.markings.bar_shapes import Shape
from ecpn_jax.markings.inks import impurity
from ecpn_jax.markings.lettering import Text

_SHORTEST_CRISP_PX = 38
_ONE_EDGED = 0.3  # the least wobble of a box's margin, whose inner edge hardly shows


class Candidate(NamedTuple):
    """If it is upright, its shape lies in the frame with swapped axes."""

    shape: Shape
    is_upright: bool
    label: Text | None = None

    @property
    def box(self) -> Box:
        return self.in_frame(self.shape.box)

    @property
    def line(self) -> Box:
        """Without its ticks."""
        return self.in_frame(self.shape.stripe.box)

    @property
    def length_px(self) -> float:
        return self.shape.stop - self.shape.start

    @property
    def colour(self) -> np.ndarray:
        return self.shape.stripe.colour

    @property
    def is_crisp(self) -> bool:
        """Whether it is too straight and sharp for a lath or a crack. Pure ink earns it some leeway."""
        stripe = self.shape.stripe
        is_beam = self.shape.is_ticked and not self.shape.doubt and stripe.length > 30 * stripe.thickness
        leeway = 0.3 if is_beam or impurity(self.colour) < 8 else 0.12 if stripe.contrast > 70 else 0
        most = min(leeway * (1 + stripe.length / 300), _ONE_EDGED)
        return stripe.length >= _SHORTEST_CRISP_PX and self.shape.wobble < most

    def in_frame(self, box: Box) -> Box:
        """And back again."""
        return (box[1], box[0]) if self.is_upright else box

    def doubted(self, doubt: str) -> "Candidate":
        return self._replace(shape=self.shape._replace(doubt=self.shape.doubt or doubt))


def is_within(inner: tuple[slice, ...], outer: tuple[slice, ...], slack_px: float) -> bool:
    return all(
        a.start >= b.start - slack_px and a.stop <= b.stop + slack_px
        for a, b in zip(inner, outer, strict=True)
    )


def gaps(one: Box, other: Box) -> np.ndarray:
    """Between their rows, and between their columns. Negative where they overlap."""
    return np.array([max(a.start - b.stop, b.start - a.stop) for a, b in zip(one, other, strict=True)])
