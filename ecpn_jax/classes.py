"""The user's own words for what grains are."""

import unicodedata
from collections.abc import Iterable

from ecpn_jax.config import require

NOT_A_GRAIN = "not a grain"

_LONGEST_NAME = 80
_WAYS_TO_SAY_NOT_A_GRAIN = {"notagrain", "notgrain", "nongrain", "nograin"}


def class_name(typed: str) -> str:
    name = " ".join(typed.encode(errors="replace").decode().split())
    require(len(name) <= _LONGEST_NAME, f"A class's name may have {_LONGEST_NAME} letters at most.")
    return name


def class_key(name: str) -> str:
    """What the spellings of one class share. They may differ in case, spaces, hyphens and underscores."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    key = "".join(plain.replace("-", " ").replace("_", " ").split()) or plain
    return NOT_A_GRAIN if key in _WAYS_TO_SAY_NOT_A_GRAIN else key


def is_not_a_grain(name: str) -> bool:
    return class_key(name) == NOT_A_GRAIN


def spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the first spelling of its class."""
    first: dict[str, str] = {}
    return {name: first.setdefault(class_key(name), name) for name in dict.fromkeys(names)}
