"""A sandstone's place in the QFL triangle, and its name after Folk (1968, 1980)."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ecpn_jax.grains.composition import CLASS, UNNAMED, Part
from ecpn_jax.grains.poles import FILLING, OTHER_GRAINS, POLES, UNKNOWN, pole_of

SCHEME = "Folk (1968, 1980)"
LEAST_QUARTZ_OF_ARENITE, LEAST_QUARTZ_OF_SUB = 95, 75
LITHIC_SHARES = (0.25, 0.5, 0.75)
"""Of feldspar and lithics together: F:L of 3:1, 1:1 and 1:3."""
QUARTZ_POOR = ("arkose", "lithic arkose", "feldspathic litharenite", "litharenite")

FEWEST_GRAINS, MOST_UNKNOWN_PERCENT, MOST_OTHER_PERCENT = 30, 20, 50


class Sandstone(NamedTuple):
    """What a sample's or a group's classes make of it.

    Attributes:
      percents: Q, F and L by area, which sum to 100. None if no grain is at a pole.
      grains: the number at the poles.
      unknown_percent: of the area that is at a pole or might be: grains with no class, or one not known here.
      name, why_unnamed: one is "".
    """

    percents: tuple[float, ...] | None
    grains: int
    unknown_percent: float | None
    name: str
    why_unnamed: str


def folk_name(quartz: float, feldspar: float, lithic: float) -> str:
    """Of percentages. A rock on a limit is in the field with more quartz, or with more lithics."""
    if quartz >= LEAST_QUARTZ_OF_ARENITE:
        return "quartzarenite"
    if quartz >= LEAST_QUARTZ_OF_SUB:
        return "subarkose" if feldspar > lithic else "sublitharenite"
    return QUARTZ_POOR[bisect_right(LITHIC_SHARES, lithic / (feldspar + lithic))]


def name_sandstone(parts: Sequence[Part]) -> Sandstone:
    area, grains = dict.fromkeys((*POLES, UNNAMED, UNKNOWN, OTHER_GRAINS), 0.0), 0
    for part in (part for part in parts if part["part"] in (CLASS, UNNAMED)):
        pole = pole_of(part["class"]) if part["class"] else UNNAMED
        area[pole] = area.get(pole, 0) + (part["area_percent"] or 0)
        grains += part["grains"] * (pole in POLES)
    at_poles, in_doubt = sum(area[pole] for pole in POLES), area[UNNAMED] + area[UNKNOWN]
    percents = tuple(round(100 * area[pole] / at_poles, 9) for pole in POLES) if at_poles else None
    unknown = 100 * in_doubt / (at_poles + in_doubt) if at_poles + in_doubt else None
    at_none = area[OTHER_GRAINS] + area.get(FILLING, 0)
    other = 100 * at_none / (at_poles + in_doubt + at_none or 1)
    if unknown and unknown > MOST_UNKNOWN_PERCENT:
        lacks = "no class, or one that is at no pole" if area[UNKNOWN] else "no class"
        why = f"{unknown:.0f}% of the grain area has {lacks}"
    elif other > MOST_OTHER_PERCENT:
        why = f"{other:.0f}% of the grain area is not quartz, feldspar or lithic"
    elif not percents or grains < FEWEST_GRAINS:
        why = f"it needs {FEWEST_GRAINS} grains of quartz, feldspar or lithic, and has {grains}"
    else:
        return Sandstone(percents, grains, unknown, folk_name(*percents), "")
    return Sandstone(percents, grains, unknown, "", why)
