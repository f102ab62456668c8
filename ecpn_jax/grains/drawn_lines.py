"""The lines and slivers that some tools, and people, leave between grains that touch.

Between grains that really part, gaps of each width are about equally common. Drawn lines show as a
surplus of narrow gaps, so a sample's own outlines say how near is touching. A fixed tolerance would
lengthen every contact into the wedges at its ends.
"""

from collections.abc import Iterator

import numpy as np

UNSEEN = -1
_TRAVERSES = 250
_WIDEST_LINE_LIMITS_PX = (3, 8)
_WIDEST_LINE_PER_CHORD = 0.1
_LEAST_LINES_PER_CONTACT, _LEAST_SLIVERS_PER_CONTACT = 2.0, 0.1
_FEW_WEDGES = 0.05
_BEYOND_CHANCE = 3.0  # standard deviations


def widest_drawn_gap(labels: np.ndarray, mask: np.ndarray | None, pores: np.ndarray | None) -> int:
    """How many pixels of a row or column a drawn line takes up; 0 if grains are drawn touching."""
    count, chord_px = _count_gaps(labels, mask, pores, _WIDEST_LINE_LIMITS_PX[1] + 5)
    widest_line_px = int(np.clip(_WIDEST_LINE_PER_CHORD * chord_px, *_WIDEST_LINE_LIMITS_PX))
    return _width_of_lines(count, widest_line_px) or _width_of_slivers(count)


def framed(labels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """A signed copy, one pixel wider on each side, that is `UNSEEN` there and outside the mask."""
    signed = np.promote_types(labels.dtype, np.int8) if labels.itemsize < 8 else np.int64
    copy = np.full((labels.shape[0] + 2, labels.shape[1] + 2), UNSEEN, signed)
    np.copyto(copy[1:-1, 1:-1], labels, casting="unsafe", where=True if mask is None else mask)
    return copy


def close_gaps(labels: np.ndarray, pores: np.ndarray | None, widest_px: int) -> None:
    """In `framed` labels, share out each narrow gap that holds no pore between the grains on its sides."""
    flat = labels.ravel()
    for step in (1, labels.shape[1]) if widest_px else ():
        for width, before in _gaps(flat, pores, step, widest_px):
            near, far = flat[before], flat[before + (width + 1) * step]
            for offset in range(1, width + 1):
                flat[before + offset * step] = far if 2 * offset > width else near


def _count_gaps(
    labels: np.ndarray, mask: np.ndarray | None, pores: np.ndarray | None, widest_px: int
) -> tuple[np.ndarray, float]:
    """Along some rows and columns: how many gaps have each width from 0 up, and the grains' mean chord."""
    spacing = max(1, round(np.sqrt(labels.size) / _TRAVERSES))
    lines = np.s_[spacing // 2 :: spacing]
    count, grain_px, chords = np.zeros(widest_px + 1), 0, 0
    for turned in (np.asarray, np.transpose):
        flat = framed(turned(labels)[lines], None if mask is None else turned(mask)[lines]).ravel()
        ends = np.flatnonzero((flat[:-1] > 0) & (flat[:-1] != flat[1:]))
        grain_px, chords = grain_px + int(np.count_nonzero(flat > 0)), chords + len(ends)
        count[0] += np.count_nonzero(flat[ends + 1] > 0)
        for width, before in _gaps(
            flat, None if pores is None else np.pad(turned(pores)[lines], 1), 1, widest_px
        ):
            count[width] += len(before)
    return count, grain_px / max(chords, 1)


def _width_of_lines(count: np.ndarray, widest_line_px: int) -> int:
    """Where most contacts are lines: the width up to which there are as many gaps as are in surplus."""
    narrow, wider = count[1 : widest_line_px + 2], count[widest_line_px + 2 : widest_line_px + 6]
    usual = wider.mean()
    surplus = np.maximum(narrow - usual, 0)
    total, least = surplus.sum(), _BEYOND_CHANCE * np.sqrt(usual * len(narrow))
    if total <= max(least, _LEAST_LINES_PER_CONTACT * count[0]):
        return 0
    if np.median(wider) < _FEW_WEDGES * total:  # so a wide margin costs nothing, and closes the junctions
        return widest_line_px + 2
    if surplus[-1] > 0.75 * total:  # that width is only for the lines that slant
        return 0
    return int(np.searchsorted(np.cumsum(narrow), total - usual / 2)) + 1


def _width_of_slivers(count: np.ndarray) -> int:
    """Where most grains touch outright: up to 2, while gaps are twice as common as those 2 px wider."""
    narrow, usual = count[1:3], count[3:5]
    least = np.maximum(_BEYOND_CHANCE * np.sqrt(narrow), _LEAST_SLIVERS_PER_CONTACT * count[0])
    return int(np.cumprod(narrow - usual > np.maximum(usual, least)).sum())


def _gaps(
    flat: np.ndarray, pores: np.ndarray | None, step: int, widest_px: int
) -> Iterator[tuple[int, np.ndarray]]:
    """For each width, the last pixels before the gaps of that width between two grains."""
    before = np.flatnonzero((flat[:-step] > 0) & (flat[step:] == 0))
    for width in range(1, widest_px + 1):
        if pores is not None:
            before = before[~pores.take(before + width * step)]
        beyond = flat[before + (width + 1) * step]
        ended = before[beyond > 0]
        yield width, ended[flat[ended] != beyond[beyond > 0]]
        before = before[beyond == 0]
