"""What the label of a scale bar says, where that is beyond doubt."""

import math
import re
import string
from typing import NamedTuple

import numpy as np

from ecpn_jax.boxes import box_round_boxes, limits_of
from ecpn_jax.markings.glyphs import alphabet
from ecpn_jax.markings.lettering import Text
from ecpn_jax.markings.phrases import Glyph

_LOWEST_PX, _LEAST_SCORE, SURE_SCORE, _LEAST_LEAD = 9, 0.78, 0.8, 0.04
_DIGITS = (*string.digits, "00", "000")
_LIKE_ZERO = ("6", "8", "9")  # rare in a bar's length, and what a dotted or blotted 0 looks like
_UNITS = {"um": 1e-3, "mm": 1, "cm": 10, "nm": 1e-6}
_UNIT_LETTERS = ("u", "m", "c", "n", "mm", "um")


class Legend(NamedTuple):
    """`digits` are the significant ones. `length_mm` is None if the point or the unit is unclear.

    If it `is_partial`, more digits may stand before these.
    """

    digits: str
    length_mm: float | None
    is_partial: bool = False

    def allows(self, length_mm: float) -> bool:
        if self.is_partial:
            return figures_of(length_mm).endswith(self.digits)
        if self.length_mm is not None:
            return math.isclose(self.length_mm, length_mm, rel_tol=0.01)
        mantissa = float(f"{self.digits[0]}.{self.digits[1:]}")
        return math.isclose(mantissa, float(f"{length_mm:e}".partition("e")[0]), rel_tol=0.01)

    @property
    def is_round(self) -> bool:
        return len(self.digits) == 1 or self.digits in ("15", "25", "75", "125")

    def __str__(self) -> str:
        if self.length_mm is None:
            return f"a length with the digits {self.digits}"
        return f"{self.length_mm:g} mm" if self.length_mm >= 1 else f"{1000 * self.length_mm:g} µm"


def is_length(text: Text) -> bool:
    """Whether it ends in a metric unit."""
    name, score, _ = _best(text.glyphs[-1], _UNIT_LETTERS)
    return name.endswith("m") and score > max(0.7, text.glyphs[-1].scores.max() - 0.05)


def is_name(text: Text) -> bool:
    """Whether it is letters, such as a mineral's, with neither a clear number nor a unit."""
    clear = [glyph.name for glyph in text.glyphs if glyph.scores.max() >= _LEAST_SCORE]
    letters = [name for name in clear if name.isalpha() and name not in "oOlIiµm"]
    return bool(letters) and 2 * len(clear) > len(text.glyphs) and not any(map(str.isdigit, clear))


def figures_of(length_mm: float) -> str:
    return f"{length_mm:e}".partition("e")[0].replace(".", "").rstrip("0")


def read_legend(text: Text) -> Legend | None:
    """None unless clear digits stand before a metric unit."""
    return _whole_legend(text) or _last_digits(text)


def _clear_digit(glyph: Glyph) -> str:
    """Empty if it is none."""
    name, score, lead = _best(glyph, _DIGITS)
    is_clear = score >= max(_LEAST_SCORE, glyph.scores.max() - 0.06)
    return name if is_clear and lead >= _LEAST_LEAD * (3 if name in _LIKE_ZERO else 1) else ""


def _last_digits(text: Text) -> Legend | None:
    """Those next to the unit, where rock spoils the rest of the label."""
    glyphs = text.glyphs
    units = [n for n, glyph in enumerate(glyphs) if glyph.name == "µ" and glyph.scores.max() > SURE_SCORE]
    if not units and is_length(text) and _best(glyphs[-2], ("m", "u", "n"))[1] > SURE_SCORE:
        units = [len(glyphs) - 2]
    if not units or not units[0] or text.height_px < _LOWEST_PX:
        return None
    written, height = "", glyphs[units[0] - 1].height
    for n in reversed(range(units[0])):
        glyph, name = glyphs[n], _clear_digit(glyphs[n])
        space = text.inked[glyph.box[0], glyph.box[1].stop : glyphs[n + 1].box[1].start]
        is_blank = space.any(axis=1).mean() < 0.4
        is_next = space.shape[1] < height * (0.45 if not is_blank else 0.95 if written else 1.25)
        is_stray = name == "1" and written.strip("0")  # any crack looks like a 1
        if not (name and is_next) or is_stray or abs(glyph.height - height) > 1 + 0.1 * height:
            break
        if name != "0" and glyph.scores.max() < SURE_SCORE:
            break
        written = name + written
    return Legend(written.strip("0"), None, True) if written.strip("0") else None


def _whole_legend(text: Text) -> Legend | None:
    """None unless it is one clear number and a metric unit, with no other ink among or before them."""
    if not is_length(text):
        return None
    is_joined = len(_best(text.glyphs[-1], _UNIT_LETTERS)[0]) == 2
    number, unit = text.glyphs[: is_joined - 2], text.glyphs[is_joined - 2 :]
    if not number:
        return None
    limits = np.array([limits_of(glyph.box) for glyph in number])
    heights = limits[:, 2] - limits[:, 0]
    height = int(heights.max())
    names = [_clear_digit(glyph) for glyph in number]
    letter, letter_score, letter_lead = _best(unit[0], _UNIT_LETTERS)
    is_letter = letter_score > max(0.65, _best(unit[0], _DIGITS)[1])
    is_letter &= unit[0].box[0].start > limits[:, 0].min() + 0.1 * height
    is_letter &= not _is_dotted(text.inked, unit, int(limits[:, 0].min()))  # the "in" of inches
    if not (all(names) and is_letter) or text.height_px < _LOWEST_PX or np.ptp(heights) > 1 + 0.08 * height:
        return None
    point = _points(text.inked, limits, unit[0].box[1].start, height, names[0] == "0")
    digits = "".join(names).strip("0")
    if point is None or not digits:
        return None
    written = "".join(
        name + "." * has_point for name, has_point in zip(names, [*point.tolist(), False], strict=True)
    )
    gaps = limits[1:, 1] - limits[:-1, 3]
    widths = [glyph.box[1].stop - glyph.box[1].start for glyph in unit]
    is_exact = (
        letter_score >= _LEAST_SCORE
        and letter_lead >= _LEAST_LEAD
        and all(len(name) == 1 for name in names)
        and letter != "n"  # too like an m
        and (letter != "m" or widths[0] > 0.83 * widths[1])
        and ((gaps >= 0.28 * height) == point).all()
        and re.fullmatch(r"(0\.\d+|[1-9]\d*(\.\d\d?)?)", written)
    )
    return Legend(digits, float(written) * _UNITS[(letter + "m")[:2]] if is_exact else None)


def _best(glyph: Glyph, names: tuple[str, ...]) -> tuple[str, float, float]:
    """The likeliest of these, its score, and its lead over the next."""
    kinds = np.array([name.replace("µ", "u") for name in alphabet()])
    scores = {name: float(glyph.scores[kinds == name].max()) for name in names}
    first, second = sorted(scores, key=lambda name: -scores[name])[:2]
    return first, scores[first], scores[first] - scores[second]


def _is_dotted(inked: np.ndarray, unit: list[Glyph], top: int) -> bool:
    rows, columns = box_round_boxes(glyph.box for glyph in unit)
    return bool(inked[max(0, top - 1) : max(0, rows.start - 1), columns].any())


def _points(
    inked: np.ndarray, limits: np.ndarray, unit_left: int, height: int, is_fraction: bool
) -> np.ndarray | None:
    """Whether a point or comma follows each digit but the last. None if a digit may have been lost."""
    top, base = limits[:, 0].min(), limits[:, 2].max()
    upper, lower = inked[top : base - height // 3], inked[base - max(2, height // 6) : base]
    spaces = [slice(*pair) for pair in zip(limits[:, 3], [*limits[1:, 1], unit_left], strict=True)]
    before = slice(max(0, limits[0, 1] - round(0.55 * height)), limits[0, 1])
    if is_fraction and len(limits) == 2 and lower[:, spaces[0]].any():  # no digit stands before "0.2"
        before = slice(0, 0)
    if limits[0, 1] < height // 2 or any(space.stop - space.start > 1.3 * height for space in spaces):
        return None
    if any(upper[:, space].any(axis=1).mean() > 0.6 for space in [before, *spaces]):
        return None
    if lower[:, before].any() or any(space.stop - space.start > 0.95 * height for space in spaces[:-1]):
        return None
    return np.array([lower[:, space].any() for space in spaces[:-1]], bool)
