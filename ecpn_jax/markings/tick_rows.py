"""A scale that is only a row of ticks, as some electron microscopes draw by its label."""

import numpy as np

from ecpn_jax.boxes import box_of
from ecpn_jax.markings.bar_shapes import BROKEN, Shape
from ecpn_jax.markings.inks import distance, runs_of
from ecpn_jax.markings.lettering import Text
from ecpn_jax.markings.stripes import Stripe

_FEWEST_TICKS, _REACH_PX = 5, 2500


def tick_row_by(view: np.ndarray, text: Text) -> Shape | None:
    """Above or below a text whose box is given in this view."""
    rows, columns = text.box
    reach, left = int(2.5 * text.height_px), max(0, columns.start - _REACH_PX)
    for band in (slice(max(0, rows.start - reach), rows.start), slice(rows.stop, rows.stop + reach)):
        across = distance(view[band, left : columns.stop + _REACH_PX], text.colour)
        if len(across) < 3:
            continue
        contrast = float(np.median(across[:, columns.start - left : columns.stop - left]))
        inked = across < 0.6 * contrast
        near = columns.start - left - reach, columns.stop - left + reach
        series = [_even_runs(line, contrast, *near) for line in across]
        counts = np.array([len(ticks) for ticks in series])
        most = int(np.sort(counts)[-3])
        found = np.flatnonzero(counts == most).tolist()
        if not most or len(found) < 3:
            continue
        top, row, last = found[0], found[len(found) // 2], found[-1]
        ticks = series[row]
        start, stop = int(ticks[0, 0]), int(ticks[-1, 1])
        if inked[max(0, top - 3) : last + 4, start:stop].mean(axis=1).max() > 0.8:  # they stand on a line
            continue
        cover = np.maximum(contrast - across[row], 0)
        spans = [np.arange(max(0, a - 1), min(len(cover), b + 1)) for a, b in ticks[[0, -1]]]
        first, final = (left + 0.5 + np.average(span, weights=cover[span]) for span in spans)
        limits = band.start + top, left + start, band.start + last + 1, left + stop
        pitch = round((stop - start) / (most - 1))
        beyond = np.concatenate(
            [across[row, max(0, start - pitch - 2) : start - 2], across[row, stop + 2 :][:pitch]]
        )
        is_whole = most in (5, 6, 11, 21) and (most == 11 or beyond.min(initial=255) > 0.8 * contrast)
        stripe = Stripe(*limits, text.colour, 0.3 * contrast, contrast)
        return Shape(stripe, first, final, box_of(*limits), True, "" if is_whole else BROKEN)
    return None


def _even_runs(line: np.ndarray, contrast: float, left: int, right: int) -> np.ndarray:
    """The longest series of narrow runs at one pitch that reaches between these columns."""
    runs = runs_of(line < 0.6 * contrast)
    beside = line[np.clip(runs + np.array([-2, 1]), 0, len(line) - 1)]
    runs = runs[(np.abs(beside - contrast) < 0.25 * contrast).all(axis=1)]
    pitches, widths = np.diff(runs.mean(axis=1)), runs[:, 1] - runs[:, 0]
    alike = (np.abs(np.diff(pitches)) <= 1.5) & (pitches[1:] >= np.maximum(4, 2 * widths[1:-1]))
    alike &= (np.abs(widths[2:] - widths[1:-1]) <= 1) & (np.abs(widths[:-2] - widths[1:-1]) <= 1)
    series = [runs[start : stop + 2] for start, stop in runs_of(alike) if stop - start + 2 >= _FEWEST_TICKS]
    return max(
        (ticks for ticks in series if ticks[0, 0] < right and ticks[-1, 1] > left), key=len, default=runs[:0]
    )
