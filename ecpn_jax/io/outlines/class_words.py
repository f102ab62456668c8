"""The words with which other programs' files name grains, and which of those are classes."""

import colorsys
import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any

from ecpn_jax.classes import NOT_A_GRAIN, class_key, class_name, is_not_a_grain
from ecpn_jax.errors import EcpnError

_QUPATH_IGNORE = "ignore*"
_SAYS_NOTHING = re.compile(
    r"(grain|object|clast|particle|foreground|instance|segment|mask|roi|polygon|annotation|item)s?[#.]?\d*"
    r"|region\*|unclassified|unlabell?ed|none|null|nan|n/a|[-?]?"
)
_MAY_MEAN_ANY_GRAIN = re.compile(r"(pebble|cobble|boulder|gravel|stone|rock|crystal|mineral|cell)s?\d*")
_GREY = [160, 160, 160]


def word_in(properties: Mapping[str, Any], own: Collection[str] = ()) -> str:
    """A feature's word for its class. A field that a person added counts before what a program wrote."""
    fields = {name.lower(): value for name, value in properties.items()}
    is_predicted = _text(fields.get("class_probability"))
    added = ("mineral", "class") if is_predicted else ("class", "mineral")
    words = [_text(fields.get(name)) for name in added]
    words.append(
        _qupath_word(fields.get("classification") or fields.get("classifica"))
    )  # as shapefiles cut it
    return next((word for word in words if word and (word in own or not _says_nothing(word))), "")


def classes_among(words: Sequence[str], own: Collection[str] = ()) -> dict[int, str]:
    """By their index, the words of a file that are classes. `own` are known to be, whatever they say."""
    numbers = [word for word in words if word.isdecimal()]
    has_codes = len(set(numbers)) > 1 and not are_running_numbers(numbers)
    distinct = set(words)
    is_all_alike = all(_MAY_MEAN_ANY_GRAIN.fullmatch(class_key(word)) for word in distinct) and (
        len({class_key(word).rstrip("s0123456789") for word in distinct}) == 1
    )

    def class_of(word: str) -> str:
        if word not in own:
            if is_all_alike or _says_nothing(word) or (word.isdecimal() and not has_codes):
                return ""
            if class_key(word) == _QUPATH_IGNORE:
                return NOT_A_GRAIN
        try:
            return class_name(word)
        except EcpnError:  # a description, which is no reason to refuse the outlines
            return ""

    classes = {word: class_of(word) for word in distinct}
    return {index: classes[word] for index, word in enumerate(words) if classes[word]}


def are_running_numbers(numbers: Sequence[str]) -> bool:
    """Those that count grains seldom repeat, unlike codes for classes."""
    return 2 * len(set(numbers)) > len(numbers)


def qupath_classification(name: str) -> dict[str, Any]:
    """The colour follows from the name alone, so that it is the same in every sample."""
    key = class_key(name).encode(errors="replace")
    hue, saturation, value = hashlib.md5(key, usedforsecurity=False).digest()[:3]
    shares = colorsys.hsv_to_rgb(hue / 256, 0.6 + 0.4 * saturation / 255, 0.7 + 0.3 * value / 255)
    return {"name": name, "color": _GREY if is_not_a_grain(name) else [round(255 * each) for each in shares]}


def _says_nothing(word: str) -> bool:
    return bool(_SAYS_NOTHING.fullmatch(class_key(word)))


def _qupath_word(classification: Any) -> str:
    """A derived class is joined as QuPath shows it. A GIS keeps the whole member as JSON text."""
    if isinstance(classification, str) and classification.startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            return _qupath_word(json.loads(classification))
        return ""
    if isinstance(classification, dict):
        classification = classification.get("names") or classification.get("name")
    if isinstance(classification, list):
        return ": ".join(filter(None, map(_text, classification)))
    return _text(classification)


def _text(value: Any) -> str:
    """A column of numbers with gaps holds floats."""
    if isinstance(value, str):
        return value.strip()
    return (
        str(value).removesuffix(".0")
        if isinstance(value, Real) and not isinstance(value, bool) and value == value
        else ""
    )
