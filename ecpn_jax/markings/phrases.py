"""From ink to glyphs, from glyphs to the phrases of a line, and how surely those are text."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, limits_of
from ecpn_jax.markings.glyphs import alphabet, likeness

_FAIR_SCORE, _GOOD_SCORE = 0.70, 0.85
# Rock often looks like these.
_WEAK_CHARACTERS = dict.fromkeys(["", *"IijlJ"], 0.0) | dict.fromkeys("1oO0DQrtfL7TvVYycC", 0.5)
_RINGS = (*"0oODQcCuUn", "00", "000")  # whole, or cut on one side
_STEMS = tuple("1IlitJ")  # taller than an m, whose pieces look like them
_DESCENDING = tuple("µgjpqy")


class Glyph(NamedTuple):
    """Its box is in a window in which the text is upright, and its scores follow `glyphs.alphabet`."""

    box: Box
    scores: np.ndarray

    @property
    def name(self) -> str:
        return alphabet()[self.scores.argmax()]

    @property
    def height(self) -> int:
        return self.box[0].stop - self.box[0].start


def glyphs_in(apart: np.ndarray, inked: np.ndarray, level: float, height: float) -> list[Glyph]:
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


def phrases_of(glyphs: list[Glyph]) -> list[list[Glyph]]:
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


def best_chain(pool: list[Glyph]) -> list[Glyph]:
    """Of rival glyphs, those side by side on one line that are most like characters."""
    if not pool:
        return []
    tops, lefts, bottoms, rights = np.array([limits_of(glyph.box) for glyph in pool]).T
    heights, worths = bottoms - tops, np.array([_worth(glyph) for glyph in pool])
    alike = np.maximum(np.abs(bottoms - bottoms[:, None]), np.abs(tops - tops[:, None])) <= heights / 12
    is_digit = np.array([glyph.name.isdigit() for glyph in pool])
    model = int(((alike @ (worths * (1 + is_digit))) * heights * (worths + 0.01)).argmax())
    rise, drop = (bottoms[model] - tops) / heights[model], (bottoms - bottoms[model]) / heights[model]
    hangs = np.array([glyph.name in _DESCENDING for glyph in pool]) & (drop > 0) & (drop < 0.5)
    fits = ((np.abs(drop) < 0.12) | hangs) & (rise > 0.55) & (rise < 1.5)
    scores = np.array([glyph.scores.max() - 0.1 * (not glyph.name) for glyph in pool])
    scores -= 0.15 * (rise < 0.88) * np.array([glyph.name in _STEMS for glyph in pool])
    # Width counts, so that an m beats its own stems, and score counts more, so that a speck adds nothing.
    merits = np.maximum(scores - 0.62, 0) ** 2 * np.minimum((rights - lefts) / heights[model], 2) ** 0.8
    chains: list[tuple[float, int, list[Glyph]]] = [(0, 0, [])]
    for n in sorted(np.flatnonzero(fits & (merits > 0)), key=lambda n: rights[n]):
        total, _, glyphs = next(chain for chain in reversed(chains) if chain[1] <= lefts[n] + 1)
        if total + merits[n] > chains[-1][0]:
            chains.append((total + merits[n], rights[n], [*glyphs, pool[n]]))
    return chains[-1][2]


def _trimmed(glyphs: list[Glyph], height: float) -> list[Glyph]:
    """Without the blots at either end that stand apart and are no characters."""
    spaces = [
        n for n in range(1, len(glyphs)) if glyphs[n].box[1].start - glyphs[n - 1].box[1].stop > height / 2
    ]
    words = [slice(*pair) for pair in zip([0, *spaces], [*spaces, len(glyphs)], strict=True)]
    legible = [
        word for word in words if np.mean([glyph.scores.max() for glyph in glyphs[word]]) > _FAIR_SCORE
    ]
    return glyphs[legible[0].start : legible[-1].stop] if legible else []


def _worth(glyph: Glyph) -> float:
    sureness = np.clip((glyph.scores.max() - _FAIR_SCORE) / (_GOOD_SCORE - _FAIR_SCORE), 0, 1)
    return float(sureness) * _WEAK_CHARACTERS.get(glyph.name, 1) * max(1, len(glyph.name))


def evidence_of(glyphs: list[Glyph]) -> float:
    """A pattern is no text: one shape counts twice at most, and rings less than the rest."""
    worths: dict[str, list[float]] = {}
    for glyph in glyphs:
        worths.setdefault("0" if glyph.name in _RINGS else glyph.name.lower(), []).append(_worth(glyph))
    rings = worths.pop("0", [])
    if len(rings) + len(worths.get("", [])) > 5 + 0.4 * len(glyphs):
        return 0
    total = sum(sum(sorted(values)[-2:]) for values in worths.values())
    total += min(0.7 * total, sum(sorted(rings)[-3:]))
    legible = np.mean([glyph.scores.max() > _FAIR_SCORE for glyph in glyphs])
    return float(total * min(1, legible / 0.6))
