"""Lines of burnt-in text: rows of blots that prove to be characters on one baseline."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, box_round_boxes, do_overlap, limits_of, shared_box, widened
from ecpn_jax.markings.blots import rows_of_blots
from ecpn_jax.markings.inks import distance, impurity
from ecpn_jax.markings.phrases import Glyph, evidence_of, glyphs_in, phrases_of

SURE_EVIDENCE = 1.6
_READING_HEIGHT_PX = 24


class Text(NamedTuple):
    """Attributes:
    turns: the quarter turns of `np.rot90` that set it upright.
    evidence: about the number of its characters that are beyond doubt.
    glyphs: in reading order, without points and commas.
    inked: the window in which their boxes lie, True on all ink.
    """

    box: Box
    turns: int
    height_px: float
    colour: np.ndarray
    evidence: float
    glyphs: list[Glyph]
    inked: np.ndarray


def find_texts(
    frame: np.ndarray, window: Box, *, step: int = 1, evidence: float = SURE_EVIDENCE, tries: int = 6
) -> list[Text]:
    """Looks at every `step`th pixel of the window, until `tries` rows of blots have proved to be no text."""
    texts: list[Text] = []
    origin = 2 * limits_of(window)[:2]
    for row in rows_of_blots(frame[window][::step, ::step], 3 if evidence >= SURE_EVIDENCE else 2, 8 * tries):
        box = shared_box([box_of(*np.multiply(limits_of(row.box), step) + origin), window])
        known = [text for text in texts if do_overlap(box, text.box)]
        if impurity(row.colour) > 110 or any(text.turns == 0 or text.turns == row.turns for text in known):
            continue
        found = _read(frame, box, row.turns, row.colour, evidence)
        for text in found:
            rivals = [other for other in texts if do_overlap(text.box, other.box)]
            if all(text.evidence > other.evidence for other in rivals):
                texts = [other for other in texts if not do_overlap(text.box, other.box)] + [text]
        tries -= not found
        if not tries:
            break
    return texts


def turned(box: Box, shape: tuple[int, ...], turns: int) -> Box:
    """Where it lies after `np.rot90` of an image of this shape."""
    height, width = shape[:2]
    for _ in range(turns % 4):
        box, height, width = (slice(width - box[1].stop, width - box[1].start), box[0]), width, height
    return box


def _read(frame: np.ndarray, seed: Box, turns: int, colour: np.ndarray, evidence: float) -> list[Text]:
    """The phrases on the line of a row of blots. Only a row that is text is followed far."""
    upright = np.rot90(frame, turns)
    top, left, bottom, right = limits_of(turned(seed, frame.shape, turns))
    height = bottom - top
    step = max(1, height // _READING_HEIGHT_PX)
    rows = slice(max(0, top - height * 3 // 4 - 1), bottom + height * 2 // 3 + 1, step)
    ground = np.percentile(distance(upright[top:bottom:step, left:right:step], colour), 75)
    if ground < 30:
        return []

    def phrases(reach: int, level: float, spread_px: int) -> list[Text]:
        columns = slice(max(0, left - reach * height), right + reach * height, step)
        apart = ndimage.minimum_filter(distance(upright[rows, columns], colour), spread_px)
        inked = apart < level
        found = []
        for glyphs in phrases_of(glyphs_in(apart, inked, level, height / step)):
            limits = np.multiply(limits_of(box_round_boxes(glyph.box for glyph in glyphs)), step)
            inside = widened(box_of(*limits + 2 * (rows.start, columns.start)), 0, upright.shape)
            box = turned(inside, upright.shape, -turns)
            height_px = step * float(np.percentile([glyph.height for glyph in glyphs], 75))
            found.append(Text(box, turns, height_px, colour, evidence_of(glyphs), glyphs, inked))
        return found

    def best(share: float, spread_px: int) -> tuple[float, float]:
        """The evidence at the seed, and how well its glyphs match."""
        near = [text for text in phrases(3, share * ground, spread_px) if do_overlap(text.box, seed)]
        scores = ((text.evidence, np.mean([glyph.scores.max() for glyph in text.glyphs])) for text in near)
        return max(scores, default=(0, 0))

    ways = {way: best(*way) for way in ((0.5, 1), (0.25, 1))}
    if ways[0.5, 1][0] > 0.5 and height < _READING_HEIGHT_PX:
        ways[0.68, 1] = best(0.68, 1)  # hairlines hold, and an m stays whole
    if colour[0] - colour[2] > 150 and max(ways.values())[0] < evidence:
        ways[0.5, 4] = best(0.5, 4)  # a date stamp's segments join
    most = max(ways.values())[0]
    if most < 0.6 * evidence:
        return []
    enough = max(0.7 * most, min(most, evidence))
    share, spread_px = max((way for way in ways if ways[way][0] >= enough), key=lambda way: ways[way][1])
    texts = phrases(40, share * ground, spread_px)
    is_text = any(text.evidence >= evidence for text in texts)
    return [text for text in texts if is_text and text.evidence >= min(evidence, 1.2)]
