"""Which grains touch, and along what length."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.grains.borders import Numbering, measure_borders, totals_by_pair
from ecpn_jax.grains.drawn_lines import UNSEEN, close_gaps, framed, widest_drawn_gap
from ecpn_jax.strips import strips

_SHORTEST_CONTACT_PX = 1.5
_FRAME_MARGIN_PX = 2


@dataclass(frozen=True, eq=False)
class Contacts:
    """The contacts of N grains, in order of label. Of a cut grain, only what shows is measured.

    Attributes:
      count: (N,) how many resolved grains each one touches.
      length_px: (N,) the total length of those contacts.
      resolved: (N,) bool, False for the grains that were taken for matrix.
      touching_px, outline_px: how much of the resolved grains' outlines is contact, and all of them.
      grain_area_px, area_px: of the resolved grains, and of the sample.
      closed_gap_px: gaps of up to this many pixels, along a row or column, were taken for drawn lines.
    """

    count: np.ndarray
    length_px: np.ndarray
    resolved: np.ndarray
    touching_px: float
    outline_px: float
    grain_area_px: int
    area_px: int
    closed_gap_px: int


def measure_contacts(
    labels: np.ndarray,
    label: np.ndarray,
    *,
    mask: np.ndarray | None = None,
    pores: np.ndarray | None = None,
    resolved: np.ndarray | None = None,
    closed_gap_px: int | None = None,
) -> Contacts:
    """Two grains touch where they share pixel sides, once any lines drawn between grains are closed.

    Args:
      labels: (H, W) integers. Negative ones are unknown, like what lies outside the mask.
      label: (N,) the positive labels present, ascending.
      mask: (H, W) bool, True on the sample.
      pores: (H, W) bool. No contact runs through a pore.
      resolved: (N,) bool. The other grains count as matrix: touching one is no contact.
      closed_gap_px: the widest gap to close. By default, `widest_drawn_gap` finds it.
    """
    gap_px = widest_drawn_gap(labels, mask, pores) if closed_gap_px is None else closed_gap_px
    numbering = Numbering(label)
    pairs, lengths, areas, seen_px = [], [], np.zeros(numbering.size), 0
    for rows in strips(labels.shape):
        strip, strip_pores = _closed_strip(labels, mask, pores, rows, gap_px)
        seen_px += int(np.count_nonzero(strip[:-1] >= 0))
        _hide_frame_margin(strip, rows.start, len(labels))
        pair, length, area = measure_borders(strip, strip_pores, numbering)
        pairs.append(pair)
        lengths.append(length)
        areas += area
    pair, length = totals_by_pair(np.concatenate(pairs), np.concatenate(lengths))
    low, high = np.divmod(pair, numbering.size)
    grain, other, length = np.append(low, high), np.append(high, low), np.tile(length, 2)
    is_grain = np.append(False, np.ones(len(label), bool) if resolved is None else resolved)
    # Where four grains meet at a point, the pixels give two that lie opposite a side or two in common.
    is_contact = is_grain[other] & (length > _SHORTEST_CONTACT_PX + gap_px / 2)
    return Contacts(
        count=np.bincount(grain[is_contact], minlength=numbering.size)[1:],
        length_px=np.bincount(grain, length * is_contact, numbering.size)[1:].astype(float),
        resolved=is_grain[1:],
        touching_px=float(length[is_grain[grain] & is_grain[other]].sum()),
        outline_px=float(length[is_grain[grain]].sum()),
        grain_area_px=int(areas[is_grain].sum()),
        area_px=seen_px,
        closed_gap_px=gap_px,
    )


def _closed_strip(
    labels: np.ndarray, mask: np.ndarray | None, pores: np.ndarray | None, rows: slice, gap_px: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The `framed` labels and pores of these rows and of the next one."""
    taller = slice(max(rows.start - gap_px, 0), rows.stop + gap_px + 1)
    strip = framed(labels[taller], None if mask is None else mask[taller])
    strip_pores = None if pores is None else np.pad(pores[taller], 1)
    close_gaps(strip, strip_pores, gap_px)
    own = slice(rows.start - taller.start + 1, rows.stop - taller.start + 2)
    return strip[own], None if strip_pores is None else strip_pores[own]


def _hide_frame_margin(strip: np.ndarray, top: int, height: int) -> None:
    """Traced outlines often stop a pixel or two short of the frame. That cut is no part of an outline."""
    above, below = max(_FRAME_MARGIN_PX - top, 0), max(height - _FRAME_MARGIN_PX - top, 0)
    side = _FRAME_MARGIN_PX + 1
    for margin in (strip[:above], strip[below:], strip[:, :side], strip[:, -side:]):
        margin[margin == 0] = UNSEEN
