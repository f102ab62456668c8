"""Drawn stripes that are no scale bar: strokes of text, parts of a bar, and margins and edges of boxes."""

from collections.abc import Callable

import numpy as np

from ecpn_jax.boxes import Box, box_round_boxes, widened
from ecpn_jax.markings.candidates import Candidate, gaps, is_within
from ecpn_jax.markings.inks import distance
from ecpn_jax.markings.lettering import Text


def without(found: list[Candidate], repeats: Callable[[Candidate, Candidate], bool]) -> list[Candidate]:
    """Longest first, and without those that repeat a longer one."""
    kept: list[Candidate] = []
    for one in sorted(found, key=lambda one: -one.length_px * (0.85 if one.shape.doubt else 1)):
        if not any(repeats(one, other) for other in kept):
            kept.append(one)
    return kept


def is_same(one: Candidate, other: Candidate) -> bool:
    is_alike = distance(one.colour, other.colour) < 80 and one.is_upright == other.is_upright
    is_piece = bool(one.shape.doubt) or one.length_px > 0.97 * other.length_px or not other.shape.doubt
    return bool(is_alike and is_piece and is_within(one.shape.stripe.box, other.shape.stripe.box, 2))


def is_part(frame: np.ndarray, one: Candidate, other: Candidate) -> bool:
    """A tick, a block, the other side of an outline, or the ground that shows within it."""
    if other.shape.doubt and not one.shape.doubt:
        return False
    is_margin = distance(one.colour, other.colour) > 80 and gaps(one.line, other.box).max() <= 1
    if not (is_margin or is_within(one.line, other.box, 3)):
        return False
    is_like = one.length_px > 0.8 * other.length_px and distance(one.colour, other.colour) > 80
    if not is_like or one.shape.doubt or one.length_px > 0.98 * other.length_px:
        return True
    around = frame[widened(other.box, 3, frame.shape)]
    return bool(np.median(distance(np.concatenate([around[0], around[-1]]), one.colour)) < 30)


def is_stroke(one: Candidate, text: Text) -> bool:
    """Of a character, or the ground between two."""
    slack = text.height_px * (0.2 if one.is_upright == (text.turns > 0) else 0.8)
    return is_within(one.box, text.box, slack)


def is_ground(frame: np.ndarray, one: Candidate, thing: Text | Candidate) -> bool:
    """Whether it is a margin of the box on which that thing is drawn."""
    if distance(thing.colour, one.colour) < 80 or gaps(thing.box, one.line).max() > one.length_px:
        return False
    joint = frame[box_round_boxes([thing.box, one.line])]
    step = 1 + max(joint.shape) // 200
    return bool(np.mean(distance(joint[::step, ::step], one.colour) < one.shape.stripe.tolerance) > 0.4)


def is_box(frame: np.ndarray, one: Candidate, found: list[Candidate], texts: list[Text]) -> bool:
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
    if any(2 * stripe.thickness >= bar.shape.stripe.thickness and is_ground(frame, one, bar) for bar in bars):
        return True
    contents = [one.in_frame(text.box) for text in texts]
    contents += [bar.shape.box for bar in bars if gaps(bar.line, one.line).max() > 1]
    rounded = [inside for other in found if (inside := _between_twins(one, other, 0.08 * stripe.length))]
    if any(is_within(box, inside, 0) for box in contents[len(texts) :] for inside in rounded):
        return True
    insides = [inside for other in found if (inside := _between_twins(one, other, 3))]
    if shape.is_ticked and (shape.hollow or shape.box[0].stop - shape.box[0].start > 0.4 * stripe.length):
        insides.append(shape.box)
    return any(is_within(box, inside, 2) for box in contents for inside in insides) or bool(
        shape.hollow and shape.hollow[0].stop - shape.hollow[0].start > 0.3 * stripe.length
    )


def _between_twins(one: Candidate, other: Candidate, slack_px: float) -> Box | None:
    a, b = one.shape.stripe, other.shape.stripe
    is_twin = (
        one.is_upright == other.is_upright and max(abs(a.left - b.left), abs(a.right - b.right)) <= slack_px
    )
    return box_round_boxes([a.box, b.box]) if is_twin and 3 < abs(a.top - b.top) < a.length else None
