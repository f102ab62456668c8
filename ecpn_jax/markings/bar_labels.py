"""The label of a known bar, sought by the bar's own colour.

On rock no one level of ink suits a whole label: a speck joins one glyph where a hairline of the next breaks.
So each glyph is taken at the level at which it is most like a character.
"""

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import Box, box_of, box_round_boxes, do_overlap, limits_of, widened
from ecpn_jax.markings.blots import rows_in_planes
from ecpn_jax.markings.candidates import Candidate, gaps
from ecpn_jax.markings.inks import distance
from ecpn_jax.markings.lettering import Text, turned
from ecpn_jax.markings.phrases import Glyph, best_chain, evidence_of, glyphs_in, phrases_of

_LEVELS = (0.15, 0.25, 0.33, 0.41, 0.49, 0.57, 0.65, 0.73, 0.81)
_SEED_LEVELS = (100, 140, 180, 220)
_READING_HEIGHT_PX, _MOST_PIXELS, _LEAST_CONTRAST = 26, 300_000, 30


def texts_in_ink_of(frame: np.ndarray, bar: Candidate, tries: int) -> list[Text]:
    """Readings of what is written by it. They may overlap, and may be only rock."""
    seeds: list[tuple[Box, int]] = [(bar.label.box, bar.label.turns)] if bar.label else []
    for box, turns in _seeds(frame, bar):
        if len(seeds) < tries and not any(turns == way and _is_level(box, old, way) for old, way in seeds):
            seeds.append((box, turns))
    return [text for box, turns in seeds for text in _read(frame, box, turns, bar.colour)]


def _is_level(one: Box, other: Box, turns: int) -> bool:
    a, b = one[turns > 0], other[turns > 0]
    return do_overlap(one, other) and max(abs(a.start - b.start), abs(a.stop - b.stop)) <= 2


def _paleness(pixels: np.ndarray, colour: np.ndarray, stroke_px: int) -> np.ndarray:
    """0 on this ink and about 1 on the ground near by, whatever that is."""
    if np.ptp(colour) < 40:  # JPEG gives thin grey strokes the hue of their ground
        apart = np.abs((pixels - colour) @ np.array([0.3, 0.59, 0.11], np.float32))
    else:
        apart = distance(pixels, colour)
    ground = ndimage.uniform_filter(ndimage.grey_closing(apart, stroke_px), stroke_px)
    return apart / np.maximum(ground, _LEAST_CONTRAST)


def _seeds(frame: np.ndarray, bar: Candidate) -> list[tuple[Box, int]]:
    window = widened(bar.box, np.clip(0.6 * bar.length_px, 110, 400), frame.shape)
    step = int(np.ceil(np.sqrt(frame[window].size / 3 / _MOST_PIXELS)))
    pixels = frame[window][::step, ::step]
    plane = (255 * np.clip(1 - _paleness(pixels, bar.colour, 7), 0, 1)).astype(np.uint8)
    origin, seeds = 2 * limits_of(window)[:2], []
    for row in rows_in_planes(pixels, [(plane, _SEED_LEVELS)], 2, 200, (0, 1, 3) if bar.is_upright else (0,)):
        box = widened(box_of(*np.multiply(limits_of(row.box), step) + origin), 0, frame.shape)
        height = box[row.turns > 0].stop - box[row.turns > 0].start
        across, along = gaps(bar.in_frame(box), bar.shape.box) / height
        if across < 2 and along < (4 if across < 0 or bar.is_upright else 1):
            seeds.append((box, row.turns))
    return seeds


def _read(frame: np.ndarray, seed: Box, turns: int, colour: np.ndarray) -> list[Text]:
    upright = np.rot90(frame, turns)
    top, left, bottom, right = limits_of(turned(seed, frame.shape, turns))
    height = bottom - top
    window = box_of(top - height * 3 // 4, left - 6 * height, bottom + height * 2 // 3, right + 6 * height)
    window = widened(window, 0, upright.shape)
    step, zoom = max(1, height // _READING_HEIGHT_PX), int(np.clip(round(_READING_HEIGHT_PX / height), 1, 3))
    pale = _paleness(upright[window][::step, ::step], colour, 3 + height // step // 4)
    if zoom > 1:
        pale = ndimage.zoom(pale, zoom, order=2, mode="nearest", grid_mode=True)
    scale = step / zoom
    pool = [
        (glyph, level) for level in _LEVELS for glyph in glyphs_in(pale, pale < level, level, height / scale)
    ]
    levels = {id(glyph): level for glyph, level in pool}

    def text_of(glyphs: list[Glyph]) -> Text:
        limits = np.multiply(limits_of(box_round_boxes(glyph.box for glyph in glyphs)), scale).round()
        inside = widened(box_of(*limits.astype(int) + 2 * limits_of(window)[:2]), 0, upright.shape)
        height_px = scale * float(np.percentile([glyph.height for glyph in glyphs], 75))
        inked = pale < np.median([levels.get(id(glyph), 0.5) for glyph in glyphs])
        return Text(
            turned(inside, upright.shape, -turns),
            turns,
            height_px,
            colour,
            evidence_of(glyphs),
            glyphs,
            inked,
        )

    return [text_of(glyphs) for glyphs in phrases_of(best_chain([glyph for glyph, _ in pool]))]
