"""Lines that someone drew to point or to measure: arrows, leader lines and measurements."""

import itertools

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import box_round_boxes, limits_of
from ecpn_jax.markings.candidates import Candidate
from ecpn_jax.markings.inks import distance
from ecpn_jax.markings.legends import SURE_SCORE, figures_of, is_name, read_legend
from ecpn_jax.markings.lettering import Text
from ecpn_jax.markings.stripes import Stripe, apart

_BORDER = 0.15  # of the picture's side: where scale bars are put
_THICKEST_PEN_PX = 7


def is_annotation(frame: np.ndarray, line: Candidate, length_mm: float) -> bool:
    """A line that is labelled with the stated length gives the right scale, whoever drew it."""
    stripe, label = line.shape.stripe, line.label
    view = frame.swapaxes(0, 1) if line.is_upright else frame
    if not line.shape.is_ticked and _has_head(view, stripe, -1) != _has_head(view, stripe, 1):
        return True
    if label and _is_measurement(label, length_mm):
        return True
    if label and (legend := read_legend(label)):
        if not (legend.allows(length_mm) or legend.is_round):
            return True
        if not legend.is_partial:
            return False
    if stripe.thickness > max(_THICKEST_PEN_PX, max(frame.shape) / 200) or line.shape.hollow:
        return False
    if label and is_name(label) and distance(label.colour, line.colour) < 100:
        return True
    return all(
        _BORDER * size < span.start and span.stop < (1 - _BORDER) * size
        for span, size in zip(line.box, frame.shape, strict=False)
    )


def _is_measurement(text: Text, length_mm: float) -> bool:
    """Whether it gives some other length, with a name ("L = 34 µm") or more figures than a bar's."""
    tallest = np.percentile([glyph.height for glyph in text.glyphs], 75)
    names = "".join(
        glyph.name
        for glyph in text.glyphs
        if glyph.height > 0.85 * tallest and glyph.scores.max() > (0.88 if glyph.name == "1" else SURE_SCORE)
    )
    digits = "".join(filter(str.isdigit, names.replace("O", "0"))).strip("0")
    is_named = names.startswith(tuple("LDdWH")) and text.glyphs[0].scores.max() > 0.88
    return (len(digits) > 2 or is_named or _has_equals_sign(text)) and digits not in figures_of(length_mm)


def _has_equals_sign(text: Text) -> bool:
    rows, columns = box_round_boxes(glyph.box for glyph in text.glyphs)
    height = rows.stop - rows.start
    blots, _ = ndimage.label(text.inked[rows, max(0, columns.start - 2 * height) : columns.stop])
    dashes = [
        (left, right)
        for top, left, bottom, right in map(limits_of, ndimage.find_objects(blots))
        if right - left > max(0.35 * height, 2.5 * (bottom - top))
    ]
    return any(np.abs(np.subtract(*pair)).max() <= 1 for pair in itertools.combinations(dashes, 2))


def _has_head(view: np.ndarray, stripe: Stripe, way: int) -> bool:
    """Whether ink spreads alike to both sides near this end, for longer than a tick: barbs, or a dot."""
    pen, end = stripe.thickness, stripe.right if way > 0 else stripe.left
    within, reach = min(stripe.length // 3, 16 + 6 * pen), 6 + 2 * pen
    columns = range(end - way * within, end + way * (4 + pen), way)
    level = stripe.tolerance if pen > 3 else max(stripe.tolerance, 0.45 * stripe.contrast)  # thin ink blends
    above, below = (
        apart(view, stripe, rows, columns) < level
        for rows in (
            range(stripe.top - 2, stripe.top - 2 - reach, -1),
            range(stripe.bottom + 1, stripe.bottom + 1 + reach),
        )
    )
    both = above & below
    barbs = both[both.mean(axis=1) < 0.6]  # without the edges of a box
    is_even = (
        both.sum() > 0.4 * max(above.sum(), below.sum())
        or min(above.mean(), below.mean()) < 0.25 < both[0].mean()
    )
    return bool(
        is_even and both[0].any() and barbs.any(axis=0).sum() >= max(4, pen + 1) and both[-1].mean() < 0.2
    )
