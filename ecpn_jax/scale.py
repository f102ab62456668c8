"""How large a sample's pixels are, and how that is known."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.quadrats import Quadrat

TYPED = "typed"
"""The source of a size that is given for all samples."""
_SOURCES = {"bar": "scale bar", "ruler": "ruler", "height": "camera height"}


def plain_source(source: str) -> str:
    """Results of formats 1 and 2 name the option."""
    return TYPED if source == "--pixel-size" else source


class NoScaleError(EcpnError):
    """A picture does not surely show the scale that it was said to."""


class Clue(NamedTuple):
    """How to get a scale from the picture: by a bar's length, a ruler's spacing or the camera's height."""

    kind: Literal["bar", "ruler", "height"]
    length_mm: float

    @property
    def source(self) -> str:
        return _SOURCES[self.kind]


class Gauge(NamedTuple):
    """The stretch of a scale bar or ruler that gave the scale. Its ends are (x, y) on the labels' grid.

    A bar's length is taken on trust if its label could not be read.
    """

    start: tuple[float, float]
    end: tuple[float, float]
    length_mm: float
    is_on_trust: bool = False

    @classmethod
    def from_json(cls, entry: Sequence[Any]) -> "Gauge":
        start, end, *others = entry
        return cls(tuple(start), tuple(end), *others)


class Scale(NamedTuple):
    """A pixel's size, and where that came from. With a quadrat, it is a pixel of the corrected view."""

    pixel_size_mm: float | None = None
    source: str = "none"
    quadrat: Quadrat | None = None
    gauge: Gauge | None = None

    def in_words(self) -> str:
        if self.pixel_size_mm is None:
            return "no scale, so sizes are in pixels"
        whence = "as typed" if self.source == TYPED else f"from {self.source}"
        doubt = " (check its label, which was not read)" if self.gauge and self.gauge.is_on_trust else ""
        return f"{self.pixel_size_mm:g} mm a pixel, {whence}{doubt}"

    def as_json(self) -> list[Any]:
        return [self.pixel_size_mm, self.source, self.quadrat and asdict(self.quadrat), self.gauge]

    @classmethod
    def from_json(cls, entry: Sequence[Any]) -> "Scale":
        size_mm, source, *others = entry
        quadrat, gauge = others or (None, None)
        return cls(size_mm, source, quadrat and Quadrat(**quadrat), gauge and Gauge.from_json(gauge))
