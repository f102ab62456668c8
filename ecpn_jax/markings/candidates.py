"""Everything in a frame that may be a scale bar, each with its label. Boxes and their edges are left out."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecpn_jax.boxes import Box, box_round_boxes, do_overlap, limits_of, widened
from ecpn_jax.markings.bar_shapes import BROKEN, Shape, shape_of
from ecpn_jax.markings.inks import distance, impurity
from ecpn_jax.markings.legends import is_length
from ecpn_jax.markings.lettering import Text, find_texts
from ecpn_jax.markings.stripes import find_stripes
from ecpn_jax.markings.tick_rows import tick_row_by

UNDERLINE = "the line under the label may be only its underline"
_LABEL_EVIDENCE, _MOST_PIXELS = 1.0, 1_000_000
_MOST_LABEL_SEARCHES, _MOST_TICK_SEARCHES = 6, 20
_SHORTEST_CRISP_PX = 38


class Candidate(NamedTuple):
    """If it is upright, its shape lies in the frame with swapped axes."""

    shape: Shape
    is_upright: bool
    label: Text | None = None

    @property
    def box(self) -> Box:
        return self.in_frame(self.shape.box)

    @property
    def line(self) -> Box:
        """Without its ticks."""
        return self.in_frame(self.shape.stripe.box)

    @property
    def length_px(self) -> float:
        return self.shape.stop - self.shape.start

    @property
    def colour(self) -> np.ndarray:
        return self.shape.stripe.colour

    @property
    def is_crisp(self) -> bool:
        """Whether it is too straight and sharp for a lath or a crack. Pure ink earns it some leeway."""
        stripe = self.shape.stripe
        leeway = 0.3 if impurity(self.colour) < 8 else 0.12 if stripe.contrast > 70 else 0
        return stripe.length >= _SHORTEST_CRISP_PX and self.shape.wobble < leeway * (1 + stripe.length / 300)

    def in_frame(self, box: Box) -> Box:
        """And back again."""
        return (box[1], box[0]) if self.is_upright else box

    def doubted(self, doubt: str) -> "Candidate":
        return self._replace(shape=self.shape._replace(doubt=self.shape.doubt or doubt))


def find_candidates(
    frame: np.ndarray, texts: list[Text], stride: int, tries: int
) -> tuple[list[Candidate], list[Text]]:
    """Also gives `texts` back, with the fainter ones that stand by a bar."""
    found: list[Candidate] = []
    views = (frame, False), (frame.swapaxes(0, 1), True)
    for view, is_upright in views:
        shapes = (shape_of(view, stripe) for stripe in find_stripes(view, stride, tries + 4 * min(len(texts), 4)))
        found += [Candidate(shape, is_upright) for shape in shapes if shape]
    found = _without([one for one in found if not any(_is_stroke(one, text) for text in texts)], _is_same)
    for one in [one for one in found if one.is_crisp][:_MOST_LABEL_SEARCHES]:
        if _label_of(one, texts) is None:
            texts = texts + [new for new in _texts_by(frame, one) if not any(do_overlap(new.box, t.box) for t in texts)]
    for text in texts[:_MOST_TICK_SEARCHES]:
        view, is_upright = views[text.turns > 0]
        if shape := tick_row_by(view, text._replace(box=text.box[::-1]) if is_upright else text):
            found.append(Candidate(shape, is_upright))
    found = [one for one in found if not any(_is_stroke(one, text) for text in texts)]
    found = [one for one in found if not any(_is_ground(frame, one, text) for text in texts)]
    found = [one for one in found if not _is_box(frame, one, found, texts)]
    found = _without(found, functools.partial(_is_part, frame))
    return [_labelled(frame, one, texts) for one in found], texts


def _without(found: list[Candidate], repeats: Callable[[Candidate, Candidate], bool]) -> list[Candidate]:
    """Longest first, and without those that repeat a longer one."""
    kept: list[Candidate] = []
    for one in sorted(found, key=lambda one: -one.length_px * (0.85 if one.shape.doubt else 1)):
        if not any(repeats(one, other) for other in kept):
            kept.append(one)
    return kept


def _is_within(inner: Box, outer: Box, slack_px: float) -> bool:
    return all(
        a.start >= b.start - slack_px and a.stop <= b.stop + slack_px for a, b in zip(inner, outer, strict=True)
    )


def _is_same(one: Candidate, other: Candidate) -> bool:
    is_alike = distance(one.colour, other.colour) < 80 and one.is_upright == other.is_upright
    is_piece = bool(one.shape.doubt) or one.length_px > 0.97 * other.length_px or not other.shape.doubt
    return bool(is_alike and is_piece and _is_within(one.shape.stripe.box, other.shape.stripe.box, 2))


def _is_part(frame: np.ndarray, one: Candidate, other: Candidate) -> bool:
    """A tick, a block, the other side of an outline, or the ground that shows within it."""
    if other.shape.doubt and not one.shape.doubt:
        return False
    is_ground = distance(one.colour, other.colour) > 80 and _gaps(one.line, other.box).max() <= 1
    if not (is_ground or _is_within(one.line, other.box, 3)):
        return False
    is_like = one.length_px > 0.8 * other.length_px and distance(one.colour, other.colour) > 80
    if not is_like or one.shape.doubt or one.length_px > 0.98 * other.length_px:
        return True
    around = frame[widened(other.box, 3, frame.shape)]
    return bool(np.median(distance(np.concatenate([around[0], around[-1]]), one.colour)) < 30)


def _is_stroke(one: Candidate, text: Text) -> bool:
    """Of a character, or the ground between two."""
    slack = text.height_px * (0.2 if one.is_upright == (text.turns > 0) else 0.8)
    return _is_within(one.box, text.box, slack)


def _texts_by(frame: np.ndarray, one: Candidate) -> list[Text]:
    window = widened(one.box, max(110, 0.6 * one.length_px), frame.shape)
    step = int(np.ceil(np.sqrt(frame[window].size / 3 / _MOST_PIXELS)))
    texts = find_texts(frame, window, step=step, evidence=_LABEL_EVIDENCE, tries=4)
    return [text for text in texts if _label_of(one, [text])]


def _gaps(one: Box, other: Box) -> np.ndarray:
    """Between their rows, and between their columns. Negative where they overlap."""
    return np.array([max(a.start - b.stop, b.start - a.stop) for a, b in zip(one, other, strict=True)])


def _label_of(one: Candidate, texts: list[Text]) -> Text | None:
    def remoteness(text: Text) -> float:
        across, along = np.maximum(_gaps(one.shape.box, one.in_frame(text.box)), 0) / text.height_px
        return float(np.hypot(across, 0.6 * along))

    def is_long_enough(text: Text) -> bool:
        return one.length_px > (1.2 if one.is_upright == (text.turns > 0) else 3) * text.height_px

    near = [text for text in texts if remoteness(text) < 2.5 and is_long_enough(text)]
    return min(near, key=lambda text: remoteness(text) - 1.5 * is_length(text), default=None)


def _labelled(frame: np.ndarray, one: Candidate, texts: list[Text]) -> Candidate:
    shape, label = one.shape, _label_of(one, texts)
    one = one._replace(label=label)
    box = one.in_frame(label.box) if label else None
    if shape.gap and not (box and do_overlap(box, shape.gap)):
        return one.doubted(BROKEN)
    if box and not shape.gap and _goes_on_beyond(frame, one, box):
        return one.doubted(BROKEN)
    if label and box and not shape.is_ticked and shape.stripe.thickness < 0.2 * label.height_px + 1:
        overhang = max(abs(box[1].start - shape.start), abs(box[1].stop - shape.stop))
        if overhang < 0.35 * label.height_px and _gaps(box, shape.box)[0] < 0.3 * label.height_px:
            return one.doubted(UNDERLINE)
    return one


def _goes_on_beyond(frame: np.ndarray, one: Candidate, label: Box) -> bool:
    """Whether a label that is in line with it may stand between two halves."""
    stripe = one.shape.stripe
    across, gap = _gaps(label, stripe.box)
    if across >= 0 or gap < 0:
        return False
    is_after = label[1].start > stripe.left
    left = label[1].stop + gap if is_after else label[1].start - gap - stripe.length
    view = frame.swapaxes(0, 1) if one.is_upright else frame
    beyond = view[(stripe.top + stripe.bottom) // 2, max(0, left) : max(0, left + stripe.length)]
    return np.count_nonzero(distance(beyond, stripe.colour) < stripe.tolerance) > 0.7 * stripe.length


def _is_ground(frame: np.ndarray, one: Candidate, thing: Text | Candidate) -> bool:
    """Whether it is a margin of the box on which that thing is drawn."""
    if distance(thing.colour, one.colour) < 80 or _gaps(thing.box, one.line).max() > one.length_px:
        return False
    joint = frame[box_round_boxes([thing.box, one.line])]
    step = 1 + max(joint.shape) // 200
    return bool(np.mean(distance(joint[::step, ::step], one.colour) < one.shape.stripe.tolerance) > 0.4)


def _is_box(frame: np.ndarray, one: Candidate, found: list[Candidate], texts: list[Text]) -> bool:
    """Whether it is the edge of a box round a text or a bar, or the margin beside a bar."""
    shape, stripe = one.shape, one.shape.stripe
    bars = [
        other
        for other in found
        if other.is_upright == one.is_upright
        and stripe.left + 1 < other.shape.stripe.left
        and other.shape.stripe.right < stripe.right - 1
        and other.length_px > 0.5 * one.length_px
        and not other.shape.doubt
    ]
    if any(2 * stripe.thickness >= bar.shape.stripe.thickness and _is_ground(frame, one, bar) for bar in bars):
        return True
    contents = [one.in_frame(text.box) for text in texts]
    contents += [bar.shape.box for bar in bars if _gaps(bar.line, one.line).max() > 1]
    insides = [inside for other in found if (inside := _between_twins(one, other))]
    if shape.is_ticked and (shape.hollow or shape.box[0].stop - shape.box[0].start > 0.4 * stripe.length):
        insides.append(shape.box)
    return any(_is_within(box, inside, 2) for box in contents for inside in insides) or bool(
        shape.hollow and shape.hollow[0].stop - shape.hollow[0].start > 0.3 * stripe.length
    )


def _between_twins(one: Candidate, other: Candidate) -> Box | None:
    a, b = one.shape.stripe, other.shape.stripe
    is_twin = one.is_upright == other.is_upright and max(abs(a.left - b.left), abs(a.right - b.right)) <= 3
    return box_round_boxes([a.box, b.box]) if is_twin and 3 < abs(a.top - b.top) < a.length else None
