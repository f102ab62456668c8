"""The burnt-in scale bar of a frame, whose length the user knows."""

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.annotations import is_annotation
from ecpn_jax.markings.bar_search import UNDERLINE, find_candidates
from ecpn_jax.markings.candidates import Candidate, gaps
from ecpn_jax.markings.imprints import outline_of_bar, texts_of
from ecpn_jax.markings.inks import distance, impurity
from ecpn_jax.markings.legends import is_length, read_legend
from ecpn_jax.markings.sighting import Sighting

_REMEDY = "measure the bar yourself and give its length over its pixels, such as 0.2mm/266px"
_AGREEMENT = 0.015


class OtherLengthError(EcpnError):
    """The bar's label does not say what the user did."""


def find_bar(frame: np.ndarray, length_mm: float) -> Sighting | None:
    """None if this (H, W, 3) uint8 frame shows no bar. Raises an `EcpnError` when unsure."""
    if min(frame.shape[:2]) < 16:
        return None
    stride = 3 if frame.size < 10_000_000 else 5
    found, texts = find_candidates(frame, texts_of(frame, tries=16), stride, is_thorough=True)
    found = [bar for bar in found if _is_plausible(bar)]
    if not found:
        if any(map(read_legend, texts)):
            raise EcpnError(
                f"a length is written on the picture, but no scale bar was found by it: {_REMEDY}"
            )
        return None
    unsuspected = [bar for bar in found if not is_annotation(frame, bar, length_mm)]
    if len(unsuspected) < len(found):  # the true bar may be among the suspects, so another must be clear
        unsuspected = [bar for bar in unsuspected if bar.is_crisp or (bar.label and read_legend(bar.label))]
    bars = _agreeing(_likeliest(unsuspected or found))
    bar = bars[0]
    legend = bar.label and read_legend(bar.label)
    if legend and not legend.allows(length_mm):
        raise OtherLengthError(
            f"the scale bar's label reads as {legend}, not {length_mm:g} mm: give this picture's own length, "
            f"or if the label is misread give {length_mm:g}mm/{bar.length_px:.1f}px"
        )
    if not unsuspected:
        raise EcpnError(
            f"a line of {bar.length_px:.0f} px may be only an arrow, a pointer or a measurement: "
            f"if it is the scale bar, give {length_mm:g}mm/{bar.length_px:.1f}px"
        )
    middle = (bar.shape.stripe.top + bar.shape.stripe.bottom) / 2
    start, end = (
        (middle, at) if bar.is_upright else (at, middle) for at in (bar.shape.start, bar.shape.stop)
    )
    outlines = tuple(outline_of_bar(frame, one) for one in bars)
    return Sighting(start, end, length_mm, outlines, bool(legend and legend.length_mm))


def _is_plausible(bar: Candidate) -> bool:
    """Without a label, it must look drawn beyond doubt."""
    shape, stripe = bar.shape, bar.shape.stripe
    if bar.label and is_length(bar.label) and distance(bar.label.colour, bar.colour) < 100:
        return True
    if shape.doubt:
        return bar.is_crisp and stripe.length >= max(60, 6 * stripe.thickness) and impurity(bar.colour) < 25
    if shape.is_ticked and stripe.length < min(60, 12 * stripe.thickness):  # the ground between two letters
        return False
    if shape.is_ticked and shape.box[0].stop - shape.box[0].start > 0.4 * stripe.length:  # a box's margin
        return False
    is_marked = shape.is_ticked or stripe.length > 60 or bar.label is not None or impurity(bar.colour) < 25
    return bar.is_crisp and stripe.length >= 4 * stripe.thickness and is_marked


def _likeliest(found: list[Candidate]) -> list[Candidate]:
    """Those whose label fits best, and any clear one that has a label of its own."""

    def rank(bar: Candidate) -> tuple[bool, ...]:
        label, is_other = bar.label, bar.shape.doubt != UNDERLINE
        if label is None:
            return is_other, False
        is_along = bar.is_upright == (label.turns > 0)
        is_kin = bool(distance(label.colour, bar.colour) < 100)
        return is_other, True, is_kin, is_along, is_length(label), read_legend(label) is not None

    best = max(map(rank, found))
    bars = [bar for bar in found if rank(bar) == best]
    rivals = [bar for bar in found if bar.is_crisp and not bar.shape.doubt and rank(bar)[:4] == (True,) * 4]
    return bars + [bar for bar in rivals if not any(bar.label is other.label for other in bars)]


def _agreeing(bars: list[Candidate]) -> list[Candidate]:
    clear = [bar for bar in bars if not bar.shape.doubt]
    longest = max((bar.length_px for bar in clear), default=0)
    for bar in bars:
        is_explained = bar.label and any(  # as an edge of that one's box
            other.label is bar.label and gaps(bar.line, other.line).max() > 1 for other in clear
        )
        if bar.shape.doubt and bar.length_px > 0.5 * longest and not is_explained:
            raise EcpnError(f"{bar.shape.doubt}: {_REMEDY}")
    shortest = min(bar.length_px for bar in clear)
    if longest - shortest > _AGREEMENT * longest:
        raise EcpnError(
            f"lines of {shortest:.0f} and {longest:.0f} px could each be the scale bar: {_REMEDY}"
        )
    return clear
