"""What grains and the stuff between them are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ecpn_jax.simulation.outlines import (
    ANGULAR,
    BLOCKY,
    FLAKE,
    LATH,
    LOBATE,
    RAGGED,
    ROUND,
    SHARD,
    WORN,
    Habit,
)

# Hues, as relative absorbance of red, green and blue.
GREY = (0.95, 1.0, 1.1)
BUFF = (0.75, 1.0, 1.35)
BROWN = (0.6, 1.0, 1.7)
RUST = (0.4, 1.15, 1.9)
OCHRE = (0.45, 0.8, 2.2)
GREEN = (0.95, 0.8, 1.6)
ALIZARIN = (0.4, 1.4, 1.3)

_QUARTZ = (1.544, 1.544, 1.553)
_PLAGIOCLASE = (1.529, 1.533, 1.539)
_CALCITE = (1.486, 1.658, 1.658)
_CLAY = (1.560, 1.570, 1.574)


@dataclass(frozen=True, eq=False)
class Material:
    """A mineral, a kind of rock fragment, or a matrix.

    Attributes:
      indices: principal refractive indices.
      habits: the outlines that its grains may have.
      absorbance: the range of its optical depth in plane light.
      hues: the colours that it may have.
      mottling: how unevenly the colour is spread.
      relief: the strength of the dark line around it.
      hardness: how far it indents its neighbours; soft grains are squeezed into the pores.
      size: its typical size, relative to the rock's grains.
      pleochroism: the share of its absorbance that is lost across the cleavage.
      textures: the chance that a grain has each texture of `textures.py`.
    """

    indices: tuple[float, float, float]
    habits: tuple[Habit, ...] = (ANGULAR, ANGULAR, WORN, WORN, RAGGED, SHARD)
    absorbance: tuple[float, float] = (0.01, 0.08)
    hues: tuple[tuple[float, float, float], ...] = (GREY, BUFF)
    mottling: float = 0.4
    relief: float = 0.0
    hardness: float = 1.0
    size: float = 1.0
    pleochroism: float = 0.0
    textures: Mapping[str, float] = field(default_factory=dict)


def _chances(**textures: float) -> dict[str, float]:
    return textures


MATERIALS = {
    "quartz": Material(
        _QUARTZ,
        textures=_chances(
            undulose=0.55,
            subgrains=0.15,
            dust=0.8,
            trails=0.5,
            scratches=0.35,
            cracks=0.3,
            fractures=0.14,
            inclusions=0.12,
            guests=0.12,
            clouding=0.1,
        ),
    ),
    "overgrown_quartz": Material(
        _QUARTZ,
        (WORN, ROUND, ANGULAR),
        textures=_chances(undulose=0.4, dust=0.7, trails=0.4, scratches=0.25, dust_rim=0.6),
    ),
    "strained_quartz": Material(
        _QUARTZ,
        (LOBATE, ANGULAR),
        textures=_chances(undulose=0.9, subgrains=0.4, dust=0.5, trails=0.4, scratches=0.25, guests=0.1),
    ),
    "plagioclase": Material(
        _PLAGIOCLASE,
        (BLOCKY, BLOCKY, ANGULAR, RAGGED),
        (0.03, 0.45),
        mottling=0.6,
        textures=_chances(
            twins=0.6,
            scratches=0.5,
            guests=0.2,
            dust=0.9,
            clouding=0.55,
            sericite=0.5,
            cleavage=0.45,
            cracks=0.3,
            fractures=0.2,
            leaching=0.15,
        ),
    ),
    "fresh_plagioclase": Material(
        _PLAGIOCLASE,
        (LATH, LATH, BLOCKY),
        hardness=2.5,
        textures=_chances(twins=0.9, simple_twin=0.3, zoning=0.25, dust=0.3, sericite=0.15, cracks=0.4),
    ),
    "interstitial_plagioclase": Material(
        (1.572, 1.578, 1.584),
        (LOBATE, BLOCKY),
        hardness=0.3,
        size=1.2,
        textures=_chances(twins=0.8, undulose=0.4, dust=0.5, scratches=0.4, cracks=0.4, shagreen=0.3),
    ),
    "stained_feldspar": Material(
        (1.518, 1.522, 1.525),
        (BLOCKY, ANGULAR, RAGGED),
        (0.6, 1.8),
        (OCHRE, OCHRE, OCHRE, ALIZARIN),
        mottling=0.25,
        textures=_chances(blotches=0.85, perthite=0.4, dust=1, clouding=0.7, cleavage=0.4, fractures=0.2),
    ),
    "k_feldspar": Material(
        (1.518, 1.522, 1.525),
        (BLOCKY, ANGULAR, WORN, RAGGED),
        (0.05, 0.6),
        (GREY, BUFF, BUFF, BROWN),
        relief=0.15,
        textures=_chances(
            tartan=0.2,
            scratches=0.5,
            guests=0.2,
            simple_twin=0.2,
            perthite=0.4,
            dust=0.9,
            clouding=0.6,
            cleavage=0.4,
            cracks=0.3,
            fractures=0.2,
            leaching=0.15,
        ),
    ),
    "calcite": Material(
        _CALCITE,
        (BLOCKY, WORN, ANGULAR),
        (0.1, 0.7),
        (GREY, BUFF, BUFF, ALIZARIN),
        relief=0.6,
        textures=_chances(twins=0.4, cleavage=0.7, dust=0.9, clouding=0.4, shagreen=1),
    ),
    "muscovite": Material(
        (1.564, 1.599, 1.603),
        (FLAKE,),
        (0.04, 0.25),
        relief=0.3,
        size=0.7,
        textures=_chances(cleavage=1, shagreen=0.7, undulose=0.6),
    ),
    "biotite": Material(
        (1.590, 1.640, 1.641),
        (FLAKE, LATH),
        (0.9, 2.6),
        (BROWN, RUST, OCHRE, GREEN),
        mottling=0.15,
        relief=0.5,
        size=0.75,
        pleochroism=0.7,
        textures=_chances(cleavage=0.9, shagreen=0.8, undulose=0.5, inclusions=0.3),
    ),
    "olivine": Material(
        (1.653, 1.670, 1.689),
        (WORN, WORN, ROUND, LOBATE),
        (0.04, 0.25),
        (GREY, GREEN, BUFF),
        relief=0.8,
        hardness=3,
        textures=_chances(
            crack_network=0.97,
            pitting=0.85,
            cracks=0.5,
            shagreen=1,
            scratches=0.7,
            dust=0.5,
            inclusions=0.2,
            subgrains=0.06,
        ),
    ),
    "augite": Material(
        (1.690, 1.696, 1.716),
        (BLOCKY, LOBATE),
        (0.12, 0.7),
        (BUFF, GREEN, GREY),
        mottling=0.2,
        relief=0.8,
        textures=_chances(
            cleavage=0.8, crack_network=0.5, pitting=0.7, simple_twin=0.2, shagreen=1, inclusions=0.3
        ),
    ),
    "hornblende": Material(
        (1.650, 1.664, 1.672),
        (BLOCKY, LATH),
        (0.7, 2.2),
        (GREEN, GREEN, OCHRE, BROWN),
        mottling=0.15,
        relief=0.7,
        pleochroism=0.55,
        textures=_chances(
            cleavage=0.9, cracks=0.5, pitting=0.5, simple_twin=0.15, shagreen=1, inclusions=0.4
        ),
    ),
    "opaque": Material(
        (2.4, 2.4, 2.4), (WORN, BLOCKY, ANGULAR), (3.5, 8), mottling=0.15, hardness=4, size=0.55
    ),
    "polycrystalline_quartz": Material(
        _QUARTZ,
        absorbance=(0.02, 0.25),
        textures=_chances(
            crystals=1, undulose=0.5, dust=0.8, scratches=0.4, sericite=0.3, clouding=0.3, cracks=0.2
        ),
    ),
    "chert": Material(
        _QUARTZ,
        absorbance=(0.12, 1.1),
        hues=(GREY, BUFF, BUFF, BROWN),
        hardness=0.8,
        textures=_chances(
            microcrystals=1, dust=1, clouding=0.7, sericite=0.3, veins=0.15, inclusions=0.25, leaching=0.08
        ),
    ),
    "volcanic": Material(
        _PLAGIOCLASE,
        absorbance=(0.35, 2.2),
        hues=(GREY, GREY, BUFF, BUFF, BUFF, BROWN, BROWN, BROWN, RUST, GREEN),
        mottling=0.55,
        relief=0.2,
        hardness=0.6,
        textures=_chances(
            microcrystals=1,
            laths=0.55,
            phenocrysts=0.5,
            blotches=0.25,
            cracks=0.15,
            dust=1,
            clouding=0.8,
            inclusions=0.5,
            leaching=0.1,
        ),
    ),
    "granitic": Material(
        _PLAGIOCLASE,
        absorbance=(0.1, 0.7),
        mottling=0.7,
        textures=_chances(
            crystals=1,
            blotches=0.3,
            fractures=0.12,
            dust=1,
            scratches=0.5,
            clouding=0.8,
            sericite=0.7,
            inclusions=0.4,
            cracks=0.3,
        ),
    ),
    "shale": Material(
        _CLAY,
        (WORN, RAGGED, LOBATE, LATH),
        (0.4, 2.2),
        (GREY, BUFF, BUFF, BROWN, BROWN, BROWN, OCHRE, GREEN),
        hardness=0.35,
        textures=_chances(
            microcrystals=1, foliation=0.7, phenocrysts=0.25, dust=1, clouding=0.6, sericite=0.6
        ),
    ),
    "peloid": Material(
        _CALCITE,
        (ROUND, WORN),
        (0.7, 2.4),
        (GREY, BUFF, BROWN),
        mottling=0.25,
        relief=0.4,
        textures=_chances(microcrystals=1, dust=1, clouding=0.6, laminae=0.4, phenocrysts=0.15),
    ),
    "bioclast": Material(
        _CALCITE,
        (FLAKE, LATH, WORN, LOBATE),
        (0.08, 0.5),
        relief=0.8,
        textures=_chances(crystals=0.6, foliation=0.3, dust=1, shagreen=1, cleavage=0.3),
    ),
    # Between the grains.
    "clay": Material(
        _CLAY,
        absorbance=(0.4, 2.6),
        hues=(BUFF, BROWN, BROWN, RUST, OCHRE, GREY),
        mottling=0.55,
        textures=_chances(microcrystals=1, dust=1, clouding=1, sericite=0.6, inclusions=0.4, leaching=0.4),
    ),
    "kaolinite": Material(
        (1.560, 1.565, 1.566),
        absorbance=(0.1, 0.6),
        textures=_chances(microcrystals=1, dust=1, clouding=0.7, leaching=0.9),
    ),
    "pale_clay": Material(
        _CLAY,
        absorbance=(0.15, 0.8),
        hues=(GREY, BUFF, BUFF, BROWN),
        mottling=0.7,
        textures=_chances(microcrystals=1, dust=1, clouding=0.9, sericite=0.6, phenocrysts=0.5, blotches=0.4),
    ),
    "chlorite": Material(
        (1.580, 1.583, 1.585),
        absorbance=(0.25, 1.2),
        hues=(GREEN, GREEN, OCHRE),
        mottling=0.5,
        textures=_chances(microcrystals=1, dust=0.8, clouding=0.7, sericite=0.3, leaching=0.3),
    ),
    "zeolite": Material(
        (1.498, 1.500, 1.506),
        absorbance=(0.03, 0.3),
        textures=_chances(microcrystals=0.6, laths=0.5, crystals=0.4, dust=1, clouding=0.6, leaching=0.6),
    ),
    "micrite": Material(
        _CALCITE,
        absorbance=(0.5, 1.8),
        hues=(GREY, BUFF, BUFF, BROWN),
        mottling=0.3,
        textures=_chances(microcrystals=1, dust=1, clouding=1, inclusions=0.4, veins=0.2, leaching=0.2),
    ),
    "spar": Material(
        _CALCITE,
        absorbance=(0.15, 0.8),
        hues=(GREY, BUFF, BUFF, BUFF, ALIZARIN),
        textures=_chances(crystals=0.7, shagreen=1, dust=1, clouding=0.7, cleavage=0.4, crack_network=0.4),
    ),
    "silt": Material(
        _QUARTZ,
        absorbance=(0.3, 1.4),
        hues=(GREY, BUFF, BROWN),
        textures=_chances(
            microcrystals=1, phenocrysts=0.5, dust=1, clouding=1, scratches=1, sericite=0.7, leaching=0.5
        ),
    ),
    "microspar": Material(
        _CALCITE,
        absorbance=(0.25, 0.9),
        textures=_chances(microcrystals=1, scratches=1, dust=1, clouding=1, inclusions=0.7, leaching=0.6),
    ),
    "iron_oxide": Material(
        _CLAY, absorbance=(2, 5), hues=(RUST, BROWN, GREY), textures=_chances(microcrystals=1, clouding=1)
    ),
}

_VARIETIES = {
    "quartz": ("overgrown_quartz", "strained_quartz", "polycrystalline_quartz"),
    "feldspar": (
        "plagioclase",
        "fresh_plagioclase",
        "interstitial_plagioclase",
        "k_feldspar",
        "stained_feldspar",
    ),
    "lithic": ("chert", "volcanic", "granitic", "shale"),
}
# What a point counter would call each material.
MINERALS = {name: name for name in MATERIALS} | {
    name: mineral for mineral, names in _VARIETIES.items() for name in names
}
