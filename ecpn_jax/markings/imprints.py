"""What software burnt into a picture: scale bars, captions, date stamps and data strips."""

import numpy as np

from ecpn_jax.boxes import Box, box_of, box_round_boxes, do_overlap, limits_of, whole_box, widened
from ecpn_jax.markings.backings import corners_of, outline_of, strip_round
from ecpn_jax.markings.bar_search import find_candidates
from ecpn_jax.markings.candidates import Candidate
from ecpn_jax.markings.inks import distance, impurity
from ecpn_jax.markings.legends import is_length
from ecpn_jax.markings.lettering import SURE_EVIDENCE, Text, find_texts

_SMALLEST_PX, _BLOCK_PX = 32, 5
_TEXT_PIXELS, _STRIPE_PIXELS = 3_300_000, 450_000
_LARGEST_WHOLE_PX, _CORNER_PX = 30_000_000, (1000, 1600)


def find_imprints(frame: np.ndarray) -> list[np.ndarray]:
    """(N, 2) x, y polygons round them, for an (H, W, 3) uint8 frame. What is in doubt is left alone."""
    if min(frame.shape[:2]) < _SMALLEST_PX:
        return []
    pixels = frame.shape[0] * frame.shape[1]
    if pixels <= _LARGEST_WHOLE_PX:
        return _imprints(frame)
    step = int(np.ceil(np.sqrt(pixels / _TEXT_PIXELS)))
    outlines = [
        np.minimum(outline * step, frame.shape[1::-1]) for outline in _imprints(frame[::step, ::step])
    ]
    for rows, columns in _corners(frame.shape):
        outlines += [
            outline + np.array([columns.start, rows.start]) for outline in _imprints(frame[rows, columns])
        ]
    return outlines


def texts_of(frame: np.ndarray, tries: int) -> list[Text]:
    """A large frame is searched coarsely."""
    step = int(np.ceil(np.sqrt(frame.shape[0] * frame.shape[1] / _TEXT_PIXELS)))
    return find_texts(frame, whole_box(frame.shape), step=step, tries=tries)


def outline_of_bar(frame: np.ndarray, bar: Candidate) -> np.ndarray:
    """With its label and their backing."""
    if bar.label is None:
        return outline_of(frame, bar.box, min(max(8, 0.06 * bar.length_px), 30))
    return outline_of(frame, box_round_boxes([bar.box, bar.label.box]), bar.label.height_px)


def _corners(shape: tuple[int, ...]) -> list[Box]:
    height, width = np.minimum(_CORNER_PX, shape[:2])
    tops, lefts = {0, shape[0] - height}, {0, shape[1] - width}
    return [box_of(top, left, top + height, left + width) for top in sorted(tops) for left in sorted(lefts)]


def _imprints(frame: np.ndarray) -> list[np.ndarray]:
    stride = max(6, frame.shape[0] * frame.shape[1] // _STRIPE_PIXELS)
    found, texts = find_candidates(frame, texts_of(frame, tries=3), stride, is_thorough=False)
    bars = [bar for bar in found if _is_sure(frame, bar, sum(one.is_crisp for one in found))]
    labels = [bar.label for bar in bars if bar.label]
    texts = [text for text in texts if text.evidence >= SURE_EVIDENCE or _is_in_line(text, texts)]
    bands = {limits_of(band) for text in texts + labels if (band := strip_round(frame, text.box))}
    strips = [box_of(*limits) for limits in sorted(bands)]

    def is_free(box: Box) -> bool:
        return not any(do_overlap(box, strip) for strip in strips)

    captions = [text for text in texts if not any(text is label for label in labels)]
    return [
        *map(corners_of, strips),
        *(outline_of_bar(frame, bar) for bar in bars if is_free(bar.box)),
        *(outline_of(frame, text.box, text.height_px) for text in captions if is_free(text.box)),
    ]


def _is_in_line(text: Text, texts: list[Text]) -> bool:
    """With a text that is sure."""
    return any(other.evidence >= SURE_EVIDENCE and other.inked is text.inked for other in texts)


def _is_sure(frame: np.ndarray, bar: Candidate, count: int) -> bool:
    if label := bar.label:
        if bar.shape.doubt:
            is_kin = distance(label.colour, bar.colour) < 80
            return bool(
                is_kin and is_length(label) and label.evidence >= SURE_EVIDENCE and bar.shape.wobble < 0.3
            )
        if label.evidence >= SURE_EVIDENCE or (is_length(label) and bar.is_crisp):
            return True
    stripe = bar.shape.stripe
    is_exact = impurity(bar.colour) < 12 and stripe.contrast > 50 and bar.is_crisp and not bar.shape.doubt
    is_slender = stripe.length >= max(40, 6 * stripe.thickness)
    return is_exact and is_slender and count <= 3 and _lies_on_photo(frame, bar)


def _lies_on_photo(frame: np.ndarray, bar: Candidate) -> bool:
    """In a drawing, a plain stripe may be a grain. A photo has shading, which flat ground and noise lack."""
    around = frame[widened(bar.box, max(40, bar.length_px / 2), frame.shape)][..., 1]
    height, width = (side // _BLOCK_PX for side in around.shape)
    blocks = around[: height * _BLOCK_PX, : width * _BLOCK_PX].reshape(height, _BLOCK_PX, width, _BLOCK_PX)
    means = blocks.mean(axis=(1, 3))
    changes = np.abs(means[2:, 2:] - means[:-2, :-2])
    return bool(np.mean((changes > 6) & (changes < 50)) > 0.3)
