"""The card or ruler on which a row of marks is printed: even colours, out to straight edges."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.markings.ruler_marks import Marks
from ecpn_jax.markings.ruler_rows import Row

_COLUMNS, _LINES = 160, 48
_WIDEST_BODY = 70  # periods, for millimetre ticks on a card
_SAME_COLOUR = 0.115  # in logarithms
_SLANTS = np.array([0, -1, 1, -2, 2, -3, 3, -4.5, 4.5, -6, 6])  # samples gained over half an edge


class Body(NamedTuple):
    """Places are in the row's periods. `plain_width` is that of the bare paper beside the marks."""

    ends: tuple[float, float]
    sides: tuple[float, float]
    has_straight_sides: bool
    plain_width: float

    @property
    def width(self) -> float:
        return self.sides[1] - self.sides[0]

    def holds(self, row: Row, point: np.ndarray) -> bool:
        along, across = row.places(point)
        return bool(self.ends[0] <= along <= self.ends[1] and self.sides[0] <= across <= self.sides[1])

    def outline(self, row: Row) -> np.ndarray:
        margin = 2 / row.period_px + 0.03 * self.width
        along, across = np.add(self.ends, (-margin, margin)), np.add(self.sides, (-margin, margin))
        return row.points(along[[0, 1, 1, 0]], across[[0, 0, 1, 1]])


def find_body(frame: np.ndarray, row: Row, marks: Marks) -> Body:
    seen = row.repeats[np.linspace(0, len(row.repeats) - 1, _COLUMNS).round().astype(int)]
    along = seen + (np.arange(_COLUMNS) * 0.618) % 1 - 0.5
    papers, inks = (
        _tones(frame, row, marks, seen, is_light) for is_light in (marks.is_on_light, not marks.is_on_light)
    )
    reach = min(1.2 * row.span, _WIDEST_BODY)
    pitch = max(0.75 / row.period_px, min(reach / 300, row.span / 400))
    sides, are_straight, plain_width = [], [], 0.0
    for side, outwards in zip(marks.sides, (-1, 1), strict=True):
        across = side + outwards * np.arange(-4 * pitch, reach, pitch)[:700]
        colours = _colours(frame, row.points(along, across[:, np.newaxis]))
        is_even = _is_even(colours - papers)
        is_ink = is_even | (_is_same((colours - inks) / 2) & (marks.kind == "blocks"))
        line, is_straight = _edge(colours, _is_same(colours - papers), is_ink, along, 0.42, edge_worth=7)
        sides.append(across[max(line, 4)])
        plain_width += pitch * np.count_nonzero(is_even[4:line].mean(axis=1) > 0.75)
        are_straight.append(is_straight)

    across = np.linspace(sides[0], sides[1], _LINES + 2)[1:-1]
    pitch = max(0.75 / row.period_px, (sides[1] - sides[0]) / 80)
    furthest = 0.6 / max(abs(row.shrinkage), 1e-9)
    ends = []
    for end, outwards in (0, -1), (-1, 1):
        along = row.repeats[end] + outwards * pitch * np.arange(1000)
        along = along[(np.abs(along) < furthest) | (np.arange(1000) < 8)]
        colours = _colours(frame, row.points(along[:, np.newaxis], across))
        inward = row.repeats[end] - outwards * np.linspace(0, 2, 17)[:, np.newaxis]
        light, dark = np.percentile(_colours(frame, row.points(inward, across)), [85, 15], axis=0)
        is_paper = _is_same(colours - papers[end]) | _is_same(
            colours - (light if marks.is_on_light else dark)
        )
        line, _ = _edge(colours, is_paper, _is_same(colours - light) | _is_same(colours - dark), across, 0.6)
        found = abs(along[line] - along[0])
        ends.append(along[0] + outwards * max(found, 0.8 if len(row.repeats) == 2 else 0.4))
    return Body((ends[0], ends[1]), (sides[0], sides[1]), all(are_straight), plain_width)


def _tones(frame: np.ndarray, row: Row, marks: Marks, repeats: np.ndarray, is_light: bool) -> np.ndarray:
    """The light or the dark colour at each repeat, so in the light that falls there."""
    smooth = ndimage.uniform_filter1d(marks.profile, len(marks.profile) // 4, mode="wrap")
    gap = ((np.argmax(smooth) if is_light else np.argmin(smooth)) + 0.5) / len(smooth) - 0.5
    colours = _colours(frame, row.points(repeats + gap + np.array([[-0.08], [0], [0.08]]), marks.clearest))
    return ndimage.median_filter(np.nan_to_num(np.median(colours, axis=0), nan=5), (9, 1), mode="mirror")


def _colours(frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Logarithms, so that a shadow is an offset. They are NaN off the frame."""
    x, y = np.floor(points[..., 0]).astype(np.intp), np.floor(points[..., 1]).astype(np.intp)
    inside_x, inside_y = x.clip(0, frame.shape[1] - 1), y.clip(0, frame.shape[0] - 1)
    colours = np.log(frame[inside_y, inside_x] + np.float32(60))
    colours[(x != inside_x) | (y != inside_y)] = np.nan
    return colours


def _is_same(differences: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(differences, -1, 0)
    return np.abs(green) + 0.7 * np.abs(red - green) + 0.4 * np.abs(blue - green) < _SAME_COLOUR


def _is_even(colours: np.ndarray) -> np.ndarray:
    """Of (lines, columns, 3) colours relative to the paper's. Bars and blurred ticks are even lines."""
    usual = np.median(np.nan_to_num(colours), axis=1, keepdims=True)
    is_usual = _is_same(colours - usual)
    return is_usual & (is_usual.mean(axis=1, keepdims=True) > 0.5)


def _edge(
    colours: np.ndarray,
    is_paper: np.ndarray,
    is_ink: np.ndarray,
    places: np.ndarray,
    least_print: float,
    edge_worth: float = 0,
) -> tuple[int, bool]:
    """The line that has most print and least else before it, and whether a straight edge lies there.

    Lines run outwards, and `places` says where their columns lie. What seems ink may be plain ground, so
    it counts only before a straight edge.
    """
    is_off = np.isnan(colours[..., 0])
    gains = np.cumsum(np.where(is_off, 0, (is_paper | is_ink) - least_print).mean(axis=1))
    paper_gains = np.cumsum(np.where(is_off | (is_ink & ~is_paper), -0.01, is_paper - 0.7).mean(axis=1))
    # Nothing is of use that lies far beyond the last print.
    count = min(int(np.argmax(gains)) + 40, len(colours))
    colours, is_off = colours[:count], is_off[:count]
    lines, columns = np.arange(count), np.arange(len(places))
    steps = np.abs(colours[np.minimum(lines + 1, count - 1)] - colours[np.maximum(lines - 2, 0)])
    steps = np.maximum(np.maximum(steps[..., 0], steps[..., 1]), steps[..., 2])
    is_step = steps > np.maximum(0.07, 0.7 * ndimage.maximum_filter1d(np.nan_to_num(steps), 7, axis=0))
    centred = 2 * (places - places.min()) / np.ptp(places) - 1
    shifts = np.round(_SLANTS[:, np.newaxis, np.newaxis] * centred).astype(int)
    slanted = (lines[:, np.newaxis] + shifts).clip(0, count - 1)
    shown = np.maximum((~is_off)[slanted, columns].sum(axis=2), len(columns) / 3)
    shares = is_step[slanted, columns].sum(axis=2) / shown - 0.01 * np.abs(_SLANTS[:, np.newaxis])
    straightness = shares.max(axis=0)
    # Bars and frames too fine to have a colour of their own still have straight edges.
    gains = gains[:count] + edge_worth * np.cumsum(np.maximum(straightness - 0.68, 0))
    merits = np.where(straightness > 0.55, gains + 20 * (straightness - 0.55), -np.inf)
    best, last_paper = int(np.argmax(merits)), int(np.argmax(paper_gains))
    if merits[best] < 0:
        best = 0
    if (
        best < last_paper < len(gains) - 5
        and paper_gains[last_paper] - paper_gains[best] > 2 + 0.03 * last_paper
    ):
        return last_paper + 1, False
    slant = abs(_SLANTS[np.argmax(shares[:, best])])
    return min(best + int(slant / 2), count - 1), bool(merits[best] >= 0)
