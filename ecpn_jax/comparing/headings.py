"""What a column of a field count or sieve table holds, by the words of its heading."""

import re
from typing import Literal, NamedTuple

from ecpn_jax.io.lengths import unit_mm
from ecpn_jax.io.paths import comparable

Role = Literal[
    "size", "count", "mass", "percent", "finer", "coarser", "cumulative", "unusable", "name", "unit", "other"
]
Side = Literal["lower", "upper", "middle", ""]

LOG_UNITS = {"phi": -1, "φ": -1, "psi": 1, "ψ": 1}

_SIZE = {"size", "sizes", "grainsize", "diameter", "diam", "dia", "ø", "class", "range", "interval", "bin"}
_SIEVE = {"sieve", "sieves", "sieving", "mesh", "screen", "aperture"}
_HOLE = {"gravelometer", "template", "hole", "opening", "slot"}
_AXIS = {"axis", "axes", "baxis", "intermediate"}
_COUNT = {"count", "counts", "counted", "tally", "frequency", "freq", "wolman"}
_NUMBER = {"number", "num", "n", "no", "nr", "#"}
_STONE = {"stone", "pebble", "clast", "particle", "grain", "rock"}
_STONES = {word + "s" for word in _STONE}
_MASS = {"mass", "masses", "weight", "weights", "wt", "g", "kg", "gram", "grams", "lb", "lbs"}
_PERCENT = {"%", "percent", "percentage", "pct", "perc", "proportion", "share"}
_CUMULATIVE = {"cumulative", "cum", "cumul", "cumulated", "accumulated", "cdf"}
_FINER = {"finer", "passing", "passes", "passed", "pass", "smaller", "less", "undersize", "<", "≤"}
_COARSER = {"coarser", "larger", "greater", "oversize", ">", "≥"}
_RETAINED = {"retained", "retaining", "ret", "caught", "held"}
_FILLERS = {"of", "in", "on", "by", "per", "than", "through", "the", "dry", "net", "fraction", "measured"}
_KNOWN = _SIZE.union(
    *(_SIEVE, _HOLE, _AXIS, _COUNT, _NUMBER, _STONE, _STONES, _MASS, _PERCENT, _CUMULATIVE),
    *(_FINER, _COARSER, _RETAINED, _FILLERS, LOG_UNITS),
)
# These may be a site's name too, as in "upper bar", so they count only where nothing else is left.
_SIDES: dict[Side, set[str]] = {
    "lower": {"lower", "min", "minimum", "from", "low"},
    "upper": {"upper", "max", "maximum", "to", "high"},
    "middle": {"mid", "midpoint", "centre", "center"},
}
_PLAIN = {"limit", "bound", "boundary", "point", "total", "individual", "soil", "sediment", "sample", "half"}
_PLAIN = _PLAIN.union(*_SIDES.values(), {"d", "relative"})
_AXES = {"a": "a|l|long|longest|major|length", "b": "b|i|middle|medium|width", "c": "c|s|short|shortest"}
_GROSS = {"tare", "gross", "empty", "+", "plus", "and"}
_ASIDE = re.compile(
    r"(.* )?(depth|distance|elevation|easting|northing|height|thickness|spacing|embedded\w*|roundness)( .*)?"
    r"|[xyz]|id|total|sum|mean|average|d\d\d|station|transect|date|year|notes?|remarks?|comments?"
)
_NAME = re.compile(
    r"((sample|site|group|photo|image|location|bar|plot|specimen|(thin )?section)s?|locality|reach|facies)"
    r"( ?(name|id|no|nr|number|code))?"
)
_WORD = re.compile(r"[%<>≤≥#+]|(?:[^\W_]|\ufffd)+?(?:(?<=[a-z])(?=[A-Z])|(?![^\W_]))")


class Heading(NamedTuple):
    """One column.

    Attributes:
      side: which limit of its class a size is, if the words say.
      axis: "a", "b" or "c".
      rest: the words that mean nothing here, which may be a site's name.
    """

    column: int
    text: str
    words: frozenset[str]
    role: Role
    unit: str = ""
    side: Side = ""
    axis: str = ""
    rest: str = ""

    @property
    def is_aside(self) -> bool:
        """Whether it is something else that people note, such as the water's depth."""
        is_stone_number = bool(self.words & _STONE) and self.words <= _STONE | _NUMBER | {"id"}
        rest = comparable(self.rest or self.text).replace("_", " ")
        return is_stone_number or bool(_ASIDE.fullmatch(rest))

    @property
    def names_a_size(self) -> bool:
        """In words, and not by a unit or a letter alone."""
        return bool(self.words & (_SIZE | _SIEVE | _HOLE | _AXIS))

    @property
    def speaks_of_sieves(self) -> bool:
        return bool(self.words & _SIEVE)

    @property
    def speaks_of_counts(self) -> bool:
        return bool(self.words & (_COUNT | _NUMBER | _STONES | _HOLE - {"opening"}))


def read_heading(text: str, column: int = 0) -> Heading:
    found = list(_WORD.finditer(text))
    listed = [comparable(word[0]) for word in found]
    words = frozenset(listed)
    if _NAME.fullmatch(" ".join(listed)) or listed == ["name"]:
        return Heading(column, text, words, "name")
    if listed in (["unit"], ["units"]):
        return Heading(column, text, words, "unit")
    # A lone capital, as in "site G", is a name.
    strange = [
        word
        for word, plain in zip(found, listed, strict=True)
        if not (plain in _KNOWN or unit_mm(plain)) or word[0] in ("G", "M", "N")
    ]
    left = {comparable(word[0]) for word in strange}
    rest = text[strange[0].start() : strange[-1].end()] if left - _PLAIN else ""
    words -= {"g", "m", "n"} & left
    unit = _unit([word for word in listed if word in words])
    axis = next((axis for axis, names in _AXES.items() if re.fullmatch(names, comparable(rest))), "")
    role = _role(words, unit, axis)
    if role == "size":
        rest, axis = "" if axis else rest, axis or ("b" if words & _AXIS else "")
    side = _side(words, role, is_plain=not rest)
    return Heading(column, text, words, role, unit, side, axis, rest)


def unit_in_title(title: str) -> str:
    """The one unit of a title such as "b-axis (mm)" or "sizes in cm", and not of "a grid of 50 cm"."""
    found = re.findall(r"(?:\bin |[(\[]|units?\W+)([^\W\d]+)\b", comparable(title))
    units = {word for word in found if word not in ("m", "in") and (unit_mm(word) or word in LOG_UNITS)}
    return units.pop() if len(units) == 1 else ""


def _unit(words: list[str]) -> str:
    lengths = [word for word in words if unit_mm(word) and (word != "in" or word == words[-1])]
    return lengths[-1] if lengths else next((word for word in words if word in LOG_UNITS), "")


def _role(words: frozenset[str], unit: str, axis: str) -> Role:
    is_percent, is_mass = bool(words & _PERCENT), bool(words & _MASS)
    is_count = bool(words & _COUNT or (words & _NUMBER and not words & _SIEVE))
    names_a_size = bool(words & (_SIZE | _SIEVE | _HOLE | _AXIS))
    if not (is_percent or is_mass) and (unit or (names_a_size and not is_count)):
        return "size"
    if words & (_CUMULATIVE | _FINER | _COARSER):
        if is_percent or not (is_mass or is_count) or words & {"frequency", "freq"}:
            return (
                "finer" if words & _FINER else "coarser" if words & (_COARSER | _RETAINED) else "cumulative"
            )
        return "count" if is_count and not words & _CUMULATIVE else "unusable"
    if is_percent or words == {"fraction"}:
        return "percent"
    if is_count or (words & _STONES and not is_mass):
        return "count"
    if is_mass or words & _RETAINED:
        is_tare = words & _GROSS or (words & _SIEVE and not words & (_RETAINED | {"on", "in", "per"}))
        return "unusable" if is_tare else "mass"
    return "size" if axis and len(words) == 1 else "other"


def _side(words: frozenset[str], role: Role, *, is_plain: bool) -> Side:
    if words & (_RETAINED | _COARSER) or ("not" in words and words & _FINER):
        return "lower"
    if words & _FINER:
        return "upper"
    return next((side for side, names in _SIDES.items() if words & names and role == "size" and is_plain), "")
