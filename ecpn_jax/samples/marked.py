"""Rulers and burnt-in marks in a sample's frames: the pixels that they hide, and the scale that they give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.imprints import find_imprints
from ecpn_jax.markings.sighting import Sighting
from ecpn_jax.registration.motion import Motion
from ecpn_jax.scale import Clue, Gauge, NoScaleError, Scale

_MOST_DISAGREEMENT = 0.01


class Markings(NamedTuple):
    """In each frame as it was taken.

    Attributes:
      outlines: for each frame, polygons round what is no sample.
      sightings: of what the clue names, by frame.
      has_imprints: whether a bar or text is burnt into any frame.
    """

    outlines: list[list[np.ndarray]]
    clue: Clue | None
    sightings: dict[int, Sighting]
    has_imprints: bool

    def hidden_in(self, index: int, mask: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray | None:
        """That frame's mask, without its markings."""
        if not self.outlines[index]:
            return mask
        keep = np.ones(shape[:2], bool) if mask is None else mask.copy()
        for outline in self.outlines[index]:
            corner = np.floor(outline.min(axis=0)).astype(int).clip(0)
            right, bottom = np.ceil(outline.max(axis=0)).astype(int).clip(0)
            window = keep[corner[1] : bottom, corner[0] : right]
            drawn = Image.new("1", window.shape[::-1])
            ImageDraw.Draw(drawn).polygon((outline - corner).ravel().tolist(), fill=1)
            window &= ~np.asarray(drawn).reshape(window.shape)
        return keep

    def scale(self, motions: Sequence[Motion]) -> Scale | None:
        """On the first frame's grid, from which the motions lead to each frame."""
        if self.clue is None:
            return None
        gauges = [_on_grid(sighting, motions[index]) for index, sighting in self.sightings.items()]
        gauges.sort(key=lambda gauge: gauge.is_on_trust)
        sizes_mm = [gauge.length_mm / np.hypot(*np.subtract(gauge.end, gauge.start)) for gauge in gauges]
        if max(sizes_mm) > (1 + _MOST_DISAGREEMENT) * min(sizes_mm):
            raise NoScaleError("its frames have scale bars of different lengths")
        return Scale(float(f"{sizes_mm[0]:.6g}"), self.clue.source, gauge=gauges[0])


def find_markings(frames: Sequence[np.ndarray], clue: Clue | None, *, imprints: bool) -> Markings:
    """What a bar's or ruler's clue names, and if `imprints` is set, all that is burnt in."""
    outlines = [find_imprints(frame) if imprints else [] for frame in frames]
    has_imprints = any(outlines)
    sightings = _sightings(frames, clue) if clue else {}
    for index, sighting in sightings.items():
        outlines[index].extend(sighting.outlines)
    return Markings(outlines, clue, sightings, has_imprints)


def _sightings(frames: Sequence[np.ndarray], clue: Clue) -> dict[int, Sighting]:
    try:
        if clue.kind == "bar":
            return _bars(frames, clue.length_mm)
        from ecpn_jax.markings.rulers import find_ruler

        return {0: find_ruler(frames[0], clue.length_mm)}
    except EcpnError as error:
        raise NoScaleError(str(error)) from None


def _bars(frames: Sequence[np.ndarray], length_mm: float) -> dict[int, Sighting]:
    """A bar that is lost against the rock in one light may be plain in another."""
    from ecpn_jax.markings.bars import OtherLengthError, find_bar

    bars, doubt = {}, "no scale bar was found; give its scale another way, as in 0.2mm/266px"
    for index, frame in enumerate(frames):
        try:
            if bar := find_bar(frame, length_mm):
                bars[index] = bar
        except OtherLengthError:
            raise
        except EcpnError as error:
            doubt = str(error)
    if not bars:
        raise EcpnError(doubt)
    return bars


def _on_grid(sighting: Sighting, motion: Motion) -> Gauge:
    ends = (motion.inverse()(complex(*point)) for point in (sighting.start, sighting.end))
    start, end = ((round(point.real, 3), round(point.imag, 3)) for point in ends)
    return Gauge(start, end, float(sighting.length_mm), not sighting.is_label_read)
