"""Rock types. A pair of numbers is a range, from which each section draws its own value."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

Range = tuple[float, float]


@dataclass(frozen=True)
class Rock:
    """A recipe for thin sections. Lengths are relative to the grain size.

    Attributes:
      grains: the mean share of each material among the grains.
      matrix: the materials that may lie between grains.
      filled: the share of the space between grains that holds matrix; the rest is epoxy.
      sorting: the standard deviation of ln(grain size).
      crowding: the area of the grains offered for packing, over that of the field.
      overlap: how deep grains may press into each other, over their radius; negative keeps them apart.
      growth: how far grains then grow into the pores.
      roughness: the amplitude of sutures and pits on outlines.
      coating: the optical depth of the clay or iron film on grains.
      seams: the width of the gaps that open here and there along contacts.
      weathering: a factor on the colour and dirt of the grains.
      debris: the share of the pores that holds clots and crumbs of matrix, and gritty bubbles with them.
    """

    grains: Mapping[str, float]
    matrix: tuple[str, ...] = ("clay",)
    filled: Range = (1.0, 1.0)
    sorting: Range = (0.25, 0.55)
    crowding: Range = (1.05, 1.25)
    overlap: Range = (0.25, 0.45)
    growth: Range = (0.5, 0.5)
    roughness: Range = (0.006, 0.026)
    coating: Range = (0.05, 0.6)
    seams: Range = (0.0, 0.0)
    weathering: Range = (0.7, 1.5)
    debris: Range | None = None


_LITHICS = {"polycrystalline_quartz": 8, "chert": 14, "volcanic": 18, "granitic": 7, "shale": 7}
_ACCESSORIES = {"muscovite": 1, "biotite": 1.5, "opaque": 1.5, "calcite": 1.5, "stained_feldspar": 2}
_SANDSTONE_MATRIX = (
    "clay",
    "clay",
    "clay",
    "silt",
    "silt",
    "kaolinite",
    "kaolinite",
    "microspar",
    "spar",
    "iron_oxide",
)

ROCKS = {
    "quartz_sandstone": Rock(
        {"quartz": 70, "polycrystalline_quartz": 6, "k_feldspar": 8, "chert": 5, "shale": 4, **_ACCESSORIES},
        _SANDSTONE_MATRIX,
        filled=(-0.4, 0.7),
        crowding=(0.6, 1.1),
        overlap=(0.05, 0.3),
        growth=(-0.015, 0.02),
        coating=(0.08, 1.2),
        seams=(0.0, 0.03),
    ),
    "cemented_sandstone": Rock(
        {"overgrown_quartz": 50, "quartz": 30, "polycrystalline_quartz": 5, "chert": 5, "k_feldspar": 6},
        _SANDSTONE_MATRIX,
        filled=(0.0, 1.3),
        sorting=(0.2, 0.45),
        growth=(0.02, 0.12),
        coating=(0.1, 1.0),
        seams=(-0.01, 0.015),
    ),
    "lithic_sandstone": Rock(
        {"quartz": 28, "plagioclase": 12, "k_feldspar": 9, **_LITHICS, **_ACCESSORIES},
        _SANDSTONE_MATRIX,
        filled=(-0.1, 1.2),
        crowding=(0.9, 1.2),
        overlap=(0.15, 0.4),
        growth=(-0.01, 0.05),
        coating=(0.2, 1.8),
        seams=(-0.005, 0.03),
        weathering=(0.7, 1.9),
    ),
    "arkose": Rock(
        {
            "quartz": 90,
            "plagioclase": 55,
            "k_feldspar": 55,
            **_LITHICS,
            **_ACCESSORIES,
            "biotite": 6,
            "stained_feldspar": 12,
        },
        _SANDSTONE_MATRIX,
        filled=(-0.2, 0.9),
        sorting=(0.3, 0.7),
        crowding=(0.75, 1.2),
        overlap=(0.1, 0.35),
        growth=(-0.015, 0.035),
        coating=(0.15, 1.6),
        seams=(0.0, 0.035),
        weathering=(0.7, 1.9),
    ),
    "wacke": Rock(
        {"quartz": 130, "plagioclase": 25, "k_feldspar": 20, **_LITHICS, **_ACCESSORIES},
        ("clay", "silt", "micrite", "microspar", "microspar", "spar"),
        filled=(0.7, 1.5),
        sorting=(0.45, 0.85),
        crowding=(0.4, 0.8),
        overlap=(-0.05, 0.15),
        growth=(0.0, 0.0),
    ),
    "loose_sand": Rock(
        {
            "quartz": 20,
            "plagioclase": 22,
            "k_feldspar": 8,
            "augite": 7,
            "hornblende": 6,
            "opaque": 5,
            **_LITHICS,
            "volcanic": 35,
        },
        filled=(-0.7, -0.1),
        sorting=(0.2, 0.6),
        crowding=(0.35, 0.85),
        overlap=(-0.15, 0.08),
        growth=(0.0, 0.0),
        roughness=(0.006, 0.022),
        coating=(0.6, 5.0),
        weathering=(1.2, 5.0),
    ),
    "quartzite": Rock(
        {"strained_quartz": 90, "quartz": 10, "muscovite": 3, "opaque": 1},
        roughness=(0.004, 0.045),
        coating=(0.02, 0.4),
    ),
    "magnetite_quartzite": Rock(
        {"strained_quartz": 35, "quartz": 30, "opaque": 40, "hornblende": 3, "calcite": 2},
        roughness=(0.003, 0.02),
        coating=(0.02, 0.4),
    ),
    "micritic_limestone": Rock(
        {"peloid": 35, "bioclast": 30, "calcite": 30, "quartz": 5},
        ("micrite", "micrite", "microspar", "spar"),
        filled=(0.85, 1.6),
        sorting=(0.3, 0.75),
        crowding=(0.3, 0.9),
        overlap=(-0.05, 0.2),
        growth=(0.0, 0.0),
    ),
    "granite": Rock(
        {
            "strained_quartz": 30,
            "k_feldspar": 27,
            "fresh_plagioclase": 18,
            "plagioclase": 12,
            "biotite": 9,
            "hornblende": 3,
            "muscovite": 2,
            "opaque": 1,
        },
        sorting=(0.35, 0.7),
        roughness=(0.003, 0.02),
        coating=(0.03, 0.5),
    ),
    "troctolite": Rock(
        {"olivine": 62, "interstitial_plagioclase": 18, "fresh_plagioclase": 8, "augite": 4, "opaque": 8},
        sorting=(0.4, 0.8),
        overlap=(0.25, 0.55),
        roughness=(0.004, 0.016),
        coating=(0.2, 1.3),
        weathering=(0.9, 2.0),
    ),
    "gabbro": Rock(
        {"fresh_plagioclase": 55, "augite": 27, "olivine": 12, "hornblende": 3, "opaque": 3},
        sorting=(0.3, 0.6),
        roughness=(0.002, 0.01),
    ),
}

_PORE_FILLS = (
    *_SANDSTONE_MATRIX,
    "chlorite",
    "chlorite",
    "pale_clay",
    "pale_clay",
    "pale_clay",
    "zeolite",
    "zeolite",
)

# Rocks whose pores hold much that looks like grains and is not.
CLUTTERED_ROCKS = {
    "clayey_sandstone": replace(
        ROCKS["lithic_sandstone"],
        matrix=_PORE_FILLS,
        filled=(0.5, 1.3),
        sorting=(0.22, 0.5),
        crowding=(0.75, 1.1),
        overlap=(0.08, 0.3),
        growth=(-0.025, 0.015),
        coating=(0.1, 1.5),
        debris=(0.0, 0.4),
    ),
    "dirty_sandstone": replace(
        ROCKS["arkose"],
        matrix=_PORE_FILLS,
        filled=(0.0, 0.7),
        sorting=(0.22, 0.55),
        crowding=(0.7, 1.1),
        growth=(-0.025, 0.015),
        debris=(0.1, 0.5),
    ),
    "gritty_sand": replace(ROCKS["loose_sand"], matrix=_PORE_FILLS, debris=(0.0, 0.08)),
}
