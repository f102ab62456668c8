"""Lines of burnt-in text: rows of blots that prove to be characters on one baseline."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, box_round_boxes, do_overlap, limits_of
from ecpn_jax.markings.blots import rows_of_blots
from ecpn_jax.markings.glyphs import alphabet, likeness
from ecpn_jax.markings.inks import distance, impurity

SURE_EVIDENCE = 2.0
_READING_HEIGHT_PX = 24
_FAIR_SCORE, _GOOD_SCORE = 0.70, 0.85
# Rock often looks like these.
_WEAK_CHARACTERS = dict.fromkeys(["", *"IijlJ"], 0.0) | dict.fromkeys("1oO0DQrtfL7TvVYycC", 0.5)
_DESCENDING = tuple("µgjpqy")


class Glyph(NamedTuple):
    """Its box is in a window in which the text is upright, and its scores follow `glyphs.alphabet`."""

    box: Box
    scores: np.ndarray

    @property
    def name(self) -> str:
        return alphabet()[self.scores.argmax()]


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
        box = box_of(*np.multiply(limits_of(row.box), step) + origin)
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


def _turned(box: Box, shape: tuple[int, ...], turns: int) -> Box:
    """Where it lies after `np.rot90` of an image of this shape."""
    height, width = shape[:2]
    for _ in range(turns % 4):
        box, height, width = (slice(width - box[1].stop, width - box[1].start), box[0]), width, height
    return box


def _read(frame: np.ndarray, seed: Box, turns: int, colour: np.ndarray, evidence: float) -> list[Text]:
    """The phrases on the line of a row of blots. Only a row that is text is followed far."""
    upright = np.rot90(frame, turns)
    top, left, bottom, right = limits_of(_turned(seed, frame.shape, turns))
    height = bottom - top
    step = max(1, height // _READING_HEIGHT_PX)
    rows = slice(max(0, top - height * 3 // 4 - 1), bottom + height * 2 // 3 + 1, step)
    ground = np.percentile(distance(upright[top:bottom:step, left:right:step], colour), 75)
    if ground < 30:
        return []

    def phrases(reach: int, level: float) -> list[Text]:
        columns = slice(max(0, left - reach * height), right + reach * height, step)
        apart = distance(upright[rows, columns], colour)
        inked = apart < level
        found = []
        for glyphs in _phrases(_glyphs(apart, inked, level, height / step)):
            limits = np.multiply(limits_of(box_round_boxes(glyph.box for glyph in glyphs)), step)
            box = _turned(box_of(*limits + 2 * (rows.start, columns.start)), upright.shape, -turns)
            height_px = step * float(np.percentile([_height(glyph) for glyph in glyphs], 75))
            found.append(Text(box, turns, height_px, colour, _evidence(glyphs), glyphs, inked))
        return found

    def best(level: float) -> float:
        return max((text.evidence for text in phrases(3, level) if do_overlap(text.box, seed)), default=0)

    scores = {share * ground: best(share * ground) for share in (0.5, 0.25)}
    level = max(scores, key=lambda level: scores[level])
    if scores[level] < 0.6 * evidence:
        return []
    texts = phrases(40, level)
    is_text = any(text.evidence >= evidence for text in texts)
    return [text for text in texts if is_text and text.evidence >= min(evidence, 1.5)]


def _height(glyph: Glyph) -> int:
    return glyph.box[0].stop - glyph.box[0].start


def _glyphs(apart: np.ndarray, inked: np.ndarray, level: float, height: float) -> list[Glyph]:
    labels, _ = ndimage.label(inked, np.ones((3, 3)))
    boxes, blots = [], []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        top, left, bottom, right = limits_of(box)
        fits = max(4, 0.45 * height) <= bottom - top and right - left <= 4.5 * (bottom - top)
        if fits and top < 0.6 * len(inked) and 0.4 * len(inked) < bottom < len(inked) + (top > 0):
            cover = np.clip(1.5 - apart[box] / level, 0, 1) * ((labels[box] == label) | ~inked[box])
            boxes.append(box)
            blots.append((255 * cover).astype(np.uint8))
    glyphs = map(Glyph, boxes, likeness(blots)) if blots else []
    return sorted(glyphs, key=lambda glyph: glyph.box[1].start)


def _phrases(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Those that stand on the line of the clearest, split where they are further apart than words are."""
    if len(glyphs) < 2:
        return []
    tops, _, bottoms, _ = np.array([limits_of(glyph.box) for glyph in glyphs]).T
    level = np.abs(bottoms - bottoms[:, None]) <= 1 + (bottoms - tops) / 25
    worths = np.array([_worth(glyph) for glyph in glyphs])
    standing = level[(level @ (worths + 0.01)).argmax()]
    clear = standing & (worths >= 0.4 * worths[standing].max())
    base, height = int(np.sort(bottoms[clear])[clear.sum() // 2]), (bottoms - tops)[clear].max()
    hanging = (np.abs(bottoms - base - 0.25 * height) < 0.3 * height) & (tops < base - 0.45 * height)
    phrases: list[list[Glyph]] = []
    for glyph, stands, hangs in zip(glyphs, standing, hanging, strict=True):
        if (stands or hangs) and glyph.box[0].start > base - 1.55 * height:
            if not phrases or glyph.box[1].start - phrases[-1][-1].box[1].stop > 1.5 * height:
                phrases.append([])
            is_in_place = stands or glyph.name in _DESCENDING
            phrases[-1].append(glyph if is_in_place else glyph._replace(scores=np.minimum(glyph.scores, 0.6)))
    return [phrase for phrase in (_trimmed(phrase, height) for phrase in phrases) if len(phrase) > 1]


def _trimmed(glyphs: list[Glyph], height: float) -> list[Glyph]:
    """Without the blots at either end that stand apart and are no characters."""
    spaces = [n for n in range(1, len(glyphs)) if glyphs[n].box[1].start - glyphs[n - 1].box[1].stop > height / 2]
    words = [slice(*pair) for pair in zip([0, *spaces], [*spaces, len(glyphs)], strict=True)]
    legible = [word for word in words if np.mean([glyph.scores.max() for glyph in glyphs[word]]) > _FAIR_SCORE]
    return glyphs[legible[0].start : legible[-1].stop] if legible else []


def _worth(glyph: Glyph) -> float:
    sureness = np.clip((glyph.scores.max() - _FAIR_SCORE) / (_GOOD_SCORE - _FAIR_SCORE), 0, 1)
    return float(sureness) * _WEAK_CHARACTERS.get(glyph.name, 1) * max(1, len(glyph.name))


def _evidence(glyphs: list[Glyph]) -> float:
    """One shape counts twice at most, as a pattern is no text. So much the worse if most are no characters."""
    worths: dict[str, list[float]] = {}
    for glyph in glyphs:
        worths.setdefault(glyph.name.lower().translate(str.maketrans("odq", "000")), []).append(_worth(glyph))
    total = sum(sum(sorted(values)[-2:]) for values in worths.values())
    legible = np.mean([glyph.scores.max() > _FAIR_SCORE for glyph in glyphs])
    return float(total * min(1, legible / 0.6))
