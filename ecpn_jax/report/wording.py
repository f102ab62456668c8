"""Numbers, settings and the scale, as the report says them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ecpn_jax.layout import MASK
from ecpn_jax.results.records import Record
from ecpn_jax.scale import plain_source

_SCALE_SOURCES = {
    "typed": "a pixel size that was typed in",
    "scale bar": "the scale bar in the picture",
    "ruler": "a ruler in the picture",
    "camera height": "the camera's height and focal length",
    "two points in review": "two points marked a known length apart",
}


def three_digits(value: float | None) -> str:
    return fixed(value, max(2 - math.floor(math.log10(abs(float(f"{value:.3g}")))), 0) if value else 0)


def fixed(value: float | None, decimals: int = 2) -> str:
    return "\N{EN DASH}" if value is None else f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def in_range(values: Sequence[float], unit: str = "") -> str:
    """From the least to the greatest, or the one value."""
    ends = (three_digits(end) for end in (min(values), max(values)))
    plain = dict.fromkeys(end.rstrip("0").rstrip(".") if "." in end else end for end in ends)
    return " to ".join(plain) + (unit if unit in ("", "%") else f" {unit}")


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def scale_source_in_words(source: str) -> str:
    if source.startswith("quadrat in "):
        return "the corners of a quadrat"
    return _SCALE_SOURCES.get(plain_source(source), source)


def masked_percent(record: Record) -> float:
    """How much of the picture, or of its quadrat, the mask left out."""
    if record.quadrat and MASK not in (record.written or ()):
        return 0
    return max(100 * (1 - record.measured_area_px / math.prod((record.quadrat or record).shape)), 0)


def settings_in_words(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Those that are set, with files by name only: the page is made to be sent."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from settings_in_words(value)
        elif value is not None:
            shown = f"{value:.4g}" if isinstance(value, float) else str(value)
            yield name.replace("_", " "), Path(shown).name if Path(shown).is_absolute() else shown
