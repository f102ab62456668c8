"""Everything in a frame that may be a scale bar, each with its label. Boxes and their edges are left out."""

import functools

import numpy as np

from ecpn_jax.boxes import Box, do_overlap, widened
from ecpn_jax.markings.bar_labels import texts_in_ink_of
from ecpn_jax.markings.bar_shapes import BROKEN, shape_of
from ecpn_jax.markings.candidates import Candidate, gaps, is_within
from ecpn_jax.markings.inks import distance, impurity
from ecpn_jax.markings.legends import is_length, is_name, read_legend
from ecpn_jax.markings.lettering import Text, find_texts
from ecpn_jax.markings.lookalikes import is_box, is_ground, is_part, is_same, is_stroke, without
from ecpn_jax.markings.stripes import find_stripes
from ecpn_jax.markings.tick_rows import tick_row_by

UNDERLINE = "the line under the label may be only its underline"
_LABEL_EVIDENCE, _INK_EVIDENCE, _MOST_PIXELS = 1.0, 2.0, 1_000_000
_MOST_LABEL_SEARCHES, _MOST_TICK_SEARCHES = 6, 20


def find_candidates(
    frame: np.ndarray, texts: list[Text], stride: int, *, is_thorough: bool
) -> tuple[list[Candidate], list[Text]]:
    """Also gives `texts` back, with the fainter ones that stand by a bar."""
    found: list[Candidate] = []
    tries = 60 if is_thorough else 4 + 4 * min(len(texts), 4)
    views = (frame, False), (frame.swapaxes(0, 1), True)
    for view, is_upright in views:
        shapes = (shape_of(view, stripe) for stripe in find_stripes(view, stride, tries))
        found += [Candidate(shape, is_upright) for shape in shapes if shape]
    found = without([one for one in found if not any(is_stroke(one, text) for text in texts)], is_same)
    likely = [
        one
        for one in found
        if one.is_crisp or (is_thorough and one.shape.wobble < 0.3 and not one.shape.doubt)
    ]
    for one in likely[:_MOST_LABEL_SEARCHES]:
        if _label_of(one, texts) is None:
            texts = texts + [
                new for new in _texts_by(frame, one) if not any(do_overlap(new.box, t.box) for t in texts)
            ]
    pure = [one for one in found if _is_pure(one) and not any(one is other for other in likely)]
    for one in (likely + pure)[:_MOST_LABEL_SEARCHES]:
        texts = _with_label_in_ink(frame, one._replace(label=_label_of(one, texts)), texts, is_thorough)
    for text in texts[:_MOST_TICK_SEARCHES]:
        view, is_upright = views[text.turns > 0]
        if shape := tick_row_by(view, text._replace(box=text.box[::-1]) if is_upright else text):
            found.append(Candidate(shape, is_upright))
    found = [one for one in found if not any(is_stroke(one, text) for text in texts)]
    found = [
        one
        for one in found
        if _has_own_length(one, texts) or not any(is_ground(frame, one, text) for text in texts)
    ]
    found = [one for one in found if not is_box(frame, one, found, texts)]
    found = without(found, functools.partial(is_part, frame))
    return [_labelled(frame, one, texts) for one in found], texts


def _is_pure(one: Candidate) -> bool:
    """Whether its ink and its ends are a bar's, though rock frays its edges."""
    return impurity(one.colour) < 25 and one.length_px >= 38 and not one.shape.doubt


def _has_own_length(one: Candidate, texts: list[Text]) -> bool:
    """Written in its colour, which a box's label never is."""
    label = _label_of(one, texts) if one.is_crisp and not one.shape.doubt else None
    return bool(label and distance(label.colour, one.colour) < 80 and is_length(label))


def _texts_by(frame: np.ndarray, one: Candidate) -> list[Text]:
    window = widened(one.box, max(110, 0.6 * one.length_px), frame.shape)
    step = int(np.ceil(np.sqrt(frame[window].size / 3 / _MOST_PIXELS)))
    texts = find_texts(frame, window, step=step, evidence=_LABEL_EVIDENCE, tries=4)
    return [text for text in texts if _label_of(one, [text])]


def _with_label_in_ink(frame: np.ndarray, one: Candidate, texts: list[Text], is_thorough: bool) -> list[Text]:
    """A better reading of its label takes the place of those that it overlaps."""

    def merit(text: Text) -> tuple[bool, bool, bool, float]:
        legend = read_legend(text)
        return bool(legend and legend.length_mm), bool(legend), is_length(text), text.evidence

    if one.label and (merit(one.label)[0] if is_thorough else is_length(one.label)):
        return texts
    readings = [
        text
        for text in texts_in_ink_of(frame, one, tries=4 if is_thorough else 2)
        if _label_of(one, [text]) and (one.shape.gap or not do_overlap(text.box, one.line))
        if text.evidence >= (_LABEL_EVIDENCE if is_length(text) else _INK_EVIDENCE)
        or (is_thorough and _is_pointed_from(one, text))
    ]
    if not readings:
        return texts
    best = max(readings, key=merit)
    rivals = [text for text in texts if do_overlap(text.box, best.box)]
    if any(merit(text) >= merit(best) for text in rivals):
        return texts
    if rivals:  # it was found twice
        best = best._replace(evidence=max(best.evidence, *(text.evidence for text in rivals)))
    return [best, *(text for text in texts if not do_overlap(text.box, best.box))]


def _is_pointed_from(one: Candidate, text: Text) -> bool:
    """Whether it is a name, however short, at the end of this line."""
    is_clear = min(glyph.scores.max() for glyph in text.glyphs) > 0.8 and text.height_px >= 8
    return is_clear and is_name(text) and gaps(one.shape.box, one.in_frame(text.box))[0] < 0


def _label_of(one: Candidate, texts: list[Text]) -> Text | None:
    def remoteness(text: Text) -> float:
        across, along = np.maximum(gaps(one.shape.box, one.in_frame(text.box)), 0) / text.height_px
        return float(np.hypot(across, 0.6 * along))

    def is_long_enough(text: Text) -> bool:
        return one.length_px > (1.2 if one.is_upright == (text.turns > 0) else 3) * text.height_px

    near = [text for text in texts if remoteness(text) < 2.5 and is_long_enough(text)]
    return min(near, key=lambda text: remoteness(text) - 1.5 * is_length(text), default=None)


def _labelled(frame: np.ndarray, one: Candidate, texts: list[Text]) -> Candidate:
    shape, label = one.shape, _label_of(one, texts)
    one = one._replace(label=label)
    box = one.in_frame(label.box) if label else None
    if shape.gap and not (box and do_overlap(box, shape.gap) and is_within(box[1:], shape.gap[1:], 3)):
        return one.doubted(BROKEN)
    if box and not shape.gap and _goes_on_beyond(frame, one, box):
        return one.doubted(BROKEN)
    if label and box and not shape.is_ticked and shape.stripe.thickness < 0.2 * label.height_px + 1:
        overhang = max(abs(box[1].start - shape.start), abs(box[1].stop - shape.stop))
        if overhang < 0.35 * label.height_px and gaps(box, shape.box)[0] < 0.3 * label.height_px:
            return one.doubted(UNDERLINE)
    return one


def _goes_on_beyond(frame: np.ndarray, one: Candidate, label: Box) -> bool:
    """Whether a label that is in line with it may stand between two halves."""
    stripe = one.shape.stripe
    across, gap = gaps(label, stripe.box)
    if across >= 0 or gap < 0:
        return False
    is_after = label[1].start > stripe.left
    left = label[1].stop + gap if is_after else label[1].start - gap - stripe.length
    view = frame.swapaxes(0, 1) if one.is_upright else frame
    beyond = view[(stripe.top + stripe.bottom) // 2, max(0, left) : max(0, left + stripe.length)]
    return bool(np.sum(distance(beyond, stripe.colour) < stripe.tolerance) > 0.7 * stripe.length)
