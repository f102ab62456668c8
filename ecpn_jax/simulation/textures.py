"""What is seen inside a grain. None of it is a grain edge."""

from collections.abc import Callable

import numpy as np

from ecpn_jax.simulation import patterns
from ecpn_jax.simulation.patterns import ramp
from ecpn_jax.simulation.slab import Bodies, Slab

_COARSE_PX, _FINE_PX = 28, 4
_LATH_PX = 25
_DENSE_CRACKS_PX, _SPARSE_CRACKS_PX = 32, 90
_LAMELLA_SAMPLES = 32
# Three independent uniform numbers for each crystal number of a tile.
_TURN, _TILT, _SHADE = np.random.default_rng(0).random((3, 4096), np.float32)


def microcrystals(slab: Slab, bodies: Bodies) -> None:
    """Crystals thinner than the section: salt and pepper that never goes wholly dark."""
    crystal_px = bodies.detail_px * bodies.draw(1.0, 5.5)
    texels = bodies.texels(crystal_px / _FINE_PX, stretch=bodies.draw(1, 1.6))
    crystal = patterns.mosaic_tile(_FINE_PX).take(texels)
    strength = bodies.full_nm * bodies.draw(0.4, 0.9) * (crystal_px / bodies.detail_px / 4) ** 0.3
    patches = np.exp(bodies.each(0.05, 0.4) * bodies.clouds(0.1, 0.5))
    floor = bodies.spread(np.where(bodies.full_nm > 2000, 0.8, 0.1))  # carbonate stays pearly
    slab.retardation_nm[bodies.pixels] = bodies.spread(strength) * (floor + _TILT.take(crystal)) * patches
    slab.extinction[bodies.pixels] = np.pi * _TURN.take(crystal)
    slab.colour[bodies.pixels] *= 1 + bodies.each(0.3, 1.3) * (_SHADE.take(crystal) - 0.5)
    slab.stacking[bodies.pixels] = bodies.each(0.1, 0.6)


def crystals(slab: Slab, bodies: Bodies) -> None:
    """The interlocking crystals of one rock fragment."""
    zoom = np.maximum(bodies.size_px * bodies.draw(0.07, 0.42), 2.5) / _COARSE_PX
    texels = bodies.texels(zoom, stretch=bodies.draw(0.7, 2.6).clip(1), turn=bodies.draw(-0.4, 0.4))
    crystal = patterns.mosaic_tile(_COARSE_PX).take(texels)
    wall = ramp(1 - patterns.wall_tile(_COARSE_PX).take(texels) * bodies.spread(zoom / bodies.detail_px))
    slab.retardation_nm[bodies.pixels] = bodies.spread(bodies.full_nm) * (1 - _TILT.take(crystal) ** 2)
    slab.extinction[bodies.pixels] = np.pi * _TURN.take(crystal)
    slab.colour[bodies.pixels] *= 1 + bodies.each(0.3, 1.8) * (_SHADE.take(crystal) - 0.5)
    slab.dirt[bodies.pixels] += wall * bodies.each(0.03, 0.45) * _SHADE.take(crystal)


def subgrains(slab: Slab, bodies: Bodies) -> None:
    zoom = bodies.size_px * bodies.draw(0.2, 0.45) / _COARSE_PX
    crystal = patterns.mosaic_tile(_COARSE_PX).take(bodies.texels(zoom, stretch=bodies.draw(1.5, 5)))
    slab.extinction[bodies.pixels] += bodies.each(0.04, 0.22) * (_TURN.take(crystal) - 0.5)


def laths(slab: Slab, bodies: Bodies) -> None:
    """Feldspar laths in a volcanic groundmass."""
    zoom = np.maximum(bodies.size_px * bodies.draw(0.08, 0.35), 4) / _LATH_PX
    lath = patterns.lath_tile().take(bodies.texels(zoom))
    _embed(slab, bodies, lath, (lath > 0) & (_SHADE.take(lath) < bodies.each(0.4, 1.2)))


def phenocrysts(slab: Slab, bodies: Bodies) -> None:
    """A few clear crystals in a fine groundmass."""
    zoom = np.maximum(bodies.size_px * bodies.draw(0.05, 0.4), 2) / _COARSE_PX
    crystal = patterns.mosaic_tile(_COARSE_PX).take(bodies.texels(zoom))
    _embed(slab, bodies, crystal, _SHADE.take(crystal) < bodies.each(0.05, 0.35))


def foliation(slab: Slab, bodies: Bodies) -> None:
    """Aligned clay and mica, which go extinct nearly together."""
    zoom = bodies.detail_px * bodies.draw(0.3, 0.9)
    texels = bodies.texels(zoom, stretch=bodies.draw(3, 9), turn=bodies.draw(-0.25, 0.25))
    streaks = patterns.cloud_tile().take(texels)
    slab.extinction[bodies.pixels] = bodies.each(0, np.pi) + 0.25 * streaks
    slab.retardation_nm[bodies.pixels] *= np.exp(0.35 * streaks)
    slab.colour[bodies.pixels] *= np.exp(-bodies.each(0.15, 0.5) * streaks)


def twins(slab: Slab, bodies: Bodies) -> None:
    """Parallel lamellae with a mirrored indicatrix, which may taper out."""
    band_px = np.maximum(bodies.size_px * bodies.draw(0.025, 0.2), 1.3)
    turn = bodies.draw(-0.08, 0.08) + (bodies.draw(0, 1) < 0.2) * bodies.draw(0, np.pi)
    swell = patterns.noise_tile(10).take(bodies.texels(bodies.size_px / 70, stretch=4, turn=turn))
    _mirror(slab, bodies, _bands(bodies, band_px, turn) * ramp(4 * (swell + bodies.each(-0.3, 2.5))))


def simple_twin(slab: Slab, bodies: Bodies) -> None:
    across = bodies.across + bodies.spread(bodies.size_px * bodies.draw(-0.12, 0.12))
    _mirror(slab, bodies, ramp(across))


def tartan(slab: Slab, bodies: Bodies) -> None:
    """The cross-hatched twins of microcline."""
    zoom, turn = np.maximum(bodies.size_px * bodies.draw(0.008, 0.025), 0.5), bodies.draw(0, np.pi)
    for direction in (turn, turn + np.pi / 2):
        spindles = patterns.noise_tile(2).take(bodies.texels(zoom, stretch=12, turn=direction))
        slab.extinction[bodies.pixels] += 0.17 * spindles.clip(-1, 1)


def perthite(slab: Slab, bodies: Bodies) -> None:
    zoom = np.maximum(bodies.size_px * bodies.draw(0.004, 0.015), 0.3)
    flames = ramp(2 * patterns.noise_tile(4).take(bodies.texels(zoom, stretch=bodies.draw(3, 8))) - 1)
    slab.extinction[bodies.pixels] += flames * bodies.each(-0.3, 0.3)
    slab.retardation_nm[bodies.pixels] *= 1 + 0.35 * flames
    slab.colour[bodies.pixels] *= 1 - 0.6 * flames


def undulose(slab: Slab, bodies: Bodies) -> None:
    sweep = bodies.coordinate(bodies.draw(0, np.pi), bodies.size_px)
    waves = patterns.noise_tile(10).take(bodies.texels(bodies.size_px / 90, stretch=bodies.draw(1, 4)))
    slab.extinction[bodies.pixels] += bodies.each(0.04, 0.35) * (sweep + 0.2 * waves)


def zoning(slab: Slab, bodies: Bodies) -> None:
    inward = bodies.depth_px / bodies.spread(bodies.size_px)
    rings = 0.08 * np.sin(inward * bodies.each(30, 80))
    slab.extinction[bodies.pixels] += bodies.each(-0.5, 0.5) * (ramp(3 * inward) * 0.6 + rings)


def laminae(slab: Slab, bodies: Bodies) -> None:
    """The concentric coats of an ooid."""
    rings = np.sin(bodies.depth_px / bodies.spread(np.maximum(bodies.size_px * bodies.draw(0.01, 0.04), 0.6)))
    slab.colour[bodies.pixels] *= 0.8 + bodies.each(0.1, 0.4) * rings


def sericite(slab: Slab, bodies: Bodies) -> None:
    """Bright flakes of mica, in patches."""
    texels = bodies.texels(bodies.detail_px * bodies.draw(0.6, 1.3), stretch=bodies.draw(1, 2.5))
    cover = bodies.each(0.01, 0.2) * np.exp(0.9 * bodies.clouds(0.2, 0.8))
    flakes = patterns.speck_tile().take(texels) < cover
    crystal, pixels = patterns.mosaic_tile(_FINE_PX).take(texels[flakes]), bodies.pixels[flakes]
    slab.retardation_nm[pixels] = 120 + 420 * _TILT.take(crystal) ** 2
    slab.extinction[pixels] = np.pi * _TURN.take(crystal)
    slab.dirt[pixels] += 0.25 * _SHADE.take(crystal)


def veins(slab: Slab, bodies: Bodies) -> None:
    """Healed cracks, clearer and coarser than their host."""
    vein = _cracks(bodies, bodies.size_px * bodies.draw(0.6, 1.5), bodies.draw(1, 2.5))
    slab.colour[bodies.pixels] *= 1 - 0.9 * vein
    slab.retardation_nm[bodies.pixels] *= 1 + 0.8 * vein


def shagreen(slab: Slab, bodies: Bodies) -> None:
    """The pitted surface of a mineral of high relief."""
    pits = patterns.noise_tile(1).take(bodies.texels(bodies.detail_px * bodies.draw(0.6, 1.2)))
    slab.dirt[bodies.pixels] += bodies.each(0.04, 0.2) * np.maximum(pits + 0.7, 0)


def pitting(slab: Slab, bodies: Bodies) -> None:
    """Chips torn out in grinding, where the interference colour drops."""
    chips = ramp(bodies.clouds(0.03, 0.15, stretch=bodies.draw(1, 2.5)) - bodies.each(-0.2, 1))
    slab.retardation_nm[bodies.pixels] *= 1 - bodies.each(0.05, 0.25) * chips
    slab.dirt[bodies.pixels] += bodies.each(0.1, 0.5) * chips


def blotches(slab: Slab, bodies: Bodies) -> None:
    """Stain or alteration that has taken in some parts and not in others."""
    patches = bodies.clouds(0.3, 1.5, stretch=bodies.draw(1, 2.5)) + 0.5 * bodies.clouds(0.03, 0.08)
    slab.colour[bodies.pixels] *= 0.15 + 1.3 * ramp(1.5 * patches + bodies.each(0, 1.5))


def dust(slab: Slab, bodies: Bodies) -> None:
    """Dark specks, the more the cloudier the grain is."""
    rank = patterns.speck_tile().take(bodies.texels(bodies.detail_px * bodies.draw(0.45, 1.0)))
    cover = bodies.each(0.01, 0.12) * (1 + 5 * slab.colour[bodies.pixels].clip(0, 0.8))
    cover *= np.exp(bodies.each(0.2, 1.1) * bodies.clouds(0.3, 1.2, stretch=bodies.draw(1, 3)) - 0.3)
    slab.dirt[bodies.pixels] += bodies.each(0.4, 2.2) * ramp(1 - rank / cover) ** 2


def clouding(slab: Slab, bodies: Bodies) -> None:
    """Grainy patches of alteration."""
    patches = ramp(0.5 + bodies.each(0.15, 0.6) * bodies.clouds(0.15, 0.9, stretch=bodies.draw(1, 3)))
    grit = patterns.speck_tile().take(bodies.texels(bodies.detail_px * bodies.draw(0.5, 1.3)))
    cloud = patches * (0.2 + 2.2 * grit * grit * grit)
    slab.dirt[bodies.pixels] += bodies.each(0.2, 1.2) * cloud
    slab.extinction[bodies.pixels] += bodies.each(0.02, 0.2) * cloud


def inclusions(slab: Slab, bodies: Bodies) -> None:
    """Opaque blebs."""
    zoom = np.maximum(bodies.size_px * bodies.draw(0.004, 0.016), 0.25)
    blebs = patterns.noise_tile(5).take(bodies.texels(zoom)) - bodies.each(1.7, 2.7)
    slab.dirt[bodies.pixels] += bodies.each(1, 4) * ramp(3 * blebs)


def scratches(slab: Slab, bodies: Bodies) -> None:
    """Short hairlines and chips, left by grinding or by strain."""
    hairline = _cracks(bodies, bodies.detail_px * bodies.draw(6, 18), bodies.draw(0.6, 1), stretch=1.5)
    hairline *= ramp(bodies.clouds(0.04, 0.2) - bodies.each(-0.3, 0.8))
    slab.dirt[bodies.pixels] += bodies.each(0.25, 1.2) * hairline
    slab.retardation_nm[bodies.pixels] *= 1 - 0.25 * hairline


def guests(slab: Slab, bodies: Bodies) -> None:
    """Small crystals of other minerals, enclosed."""
    zoom = np.maximum(bodies.size_px * bodies.draw(0.04, 0.13), 2) / _COARSE_PX
    crystal = patterns.mosaic_tile(_COARSE_PX).take(bodies.texels(zoom, stretch=bodies.draw(1, 2.5)))
    enclosed = _SHADE.take(crystal) < bodies.each(0.008, 0.06)
    _embed(slab, bodies, crystal, enclosed)
    slab.dirt[bodies.pixels[enclosed]] += 0.6 * _TURN.take(crystal[enclosed]) ** 2


def trails(slab: Slab, bodies: Bodies) -> None:
    """Strings of fluid inclusions."""
    line = _cracks(bodies, bodies.size_px * bodies.draw(0.25, 0.9), bodies.draw(0.7, 1.5), stretch=3)
    beads = patterns.speck_tile().take(bodies.texels(bodies.detail_px * bodies.draw(0.4, 0.7)))
    slab.dirt[bodies.pixels] += bodies.each(0.2, 1.1) * line * beads**3


def dust_rim(slab: Slab, bodies: Bodies) -> None:
    """The clast's outline under an overgrowth, which counts as part of the grain."""
    swell = patterns.noise_tile(10).take(bodies.texels(bodies.size_px / 70))
    inset_px = bodies.spread(bodies.size_px * bodies.draw(0.03, 0.07)) * (1 + 0.7 * swell)
    line = ramp(1 - np.abs(bodies.depth_px - inset_px) / bodies.detail_px)
    beads = patterns.speck_tile().take(bodies.texels(bodies.detail_px * bodies.draw(0.5, 1)))
    slab.dirt[bodies.pixels] += bodies.each(0.2, 1.0) * line * beads**2


def cleavage(slab: Slab, bodies: Bodies) -> None:
    """Straight broken lines along the grain, and sometimes a second set across them."""
    turn = bodies.draw(-0.06, 0.06)
    for weight in (bodies.draw(0.15, 1.0), bodies.draw(-0.7, 0.5).clip(0)):
        texels = bodies.texels(
            bodies.detail_px * bodies.draw(0.6, 1.3), stretch=bodies.draw(12, 50), turn=turn
        )
        lines = ramp(patterns.noise_tile(1).take(texels) - bodies.each(0.5, 1.5))
        slab.dirt[bodies.pixels] += bodies.spread(weight) * lines
        turn = turn + bodies.draw(1, 1.6)


def cracks(slab: Slab, bodies: Bodies) -> None:
    """A few cracks, dirty or open to the epoxy."""
    crack = _cracks(bodies, bodies.size_px * bodies.draw(0.25, 1.3), bodies.draw(0.7, 2.0))
    crack *= ramp(0.8 + 0.4 * bodies.clouds(0.1, 0.4))
    is_open = bodies.draw(0, 1) < 0.3
    slab.dirt[bodies.pixels] += crack * bodies.spread(bodies.draw(0.15, 1.3) * (1 - 0.8 * is_open))
    slab.epoxy[bodies.pixels] += crack * bodies.spread(bodies.draw(0.4, 1.2) * is_open)


def fractures(slab: Slab, bodies: Bodies) -> None:
    """Breaks from rim to rim, as strong as a contact. The pieces still go extinct together."""
    spacing_px = np.maximum(bodies.size_px * bodies.draw(0.3, 0.9), 10)
    crack = ramp(1.6 * _cracks(bodies, spacing_px, bodies.draw(0.7, 2.2), stretch=2))
    is_open = bodies.draw(0, 1) < 0.55
    slab.dirt[bodies.pixels] += crack * bodies.spread(bodies.draw(0.4, 1.6) * (1 - 0.85 * is_open))
    slab.epoxy[bodies.pixels] += crack * bodies.spread(bodies.draw(0.4, 1) * is_open)


def crack_network(slab: Slab, bodies: Bodies) -> None:
    """The mesh of cracks in olivine, black with magnetite or filled with serpentine."""
    spacing_px = np.maximum(bodies.size_px * bodies.draw(0.12, 0.45), 6 * bodies.detail_px)
    uneven = np.exp(0.45 * bodies.clouds(0.06, 0.2))
    crack = _cracks(bodies, spacing_px, bodies.draw(0.7, 1.7), stretch=1.4) * uneven
    trunk = _cracks(bodies, 2 * spacing_px, bodies.draw(1, 2.6), stretch=1.4) * uneven
    serpentine = ramp(trunk) * ramp(bodies.each(-1, 1.1))
    slab.dirt[bodies.pixels] += (crack + 1.5 * (trunk - serpentine)) * bodies.each(0.9, 3.0)
    slab.retardation_nm[bodies.pixels] *= (1 - 0.8 * serpentine) * (1 - bodies.each(0.03, 0.3) * ramp(crack))
    slab.extinction[bodies.pixels] += 0.4 * serpentine**2
    slab.colour[bodies.pixels] += 0.3 * serpentine


def leaching(slab: Slab, bodies: Bodies) -> None:
    """Dissolved patches and micropores, stained by the epoxy."""
    holes = bodies.clouds(0.08, 0.5, stretch=bodies.draw(1, 3)) - bodies.each(-0.6, 1.2)
    slab.epoxy[bodies.pixels] += bodies.each(0.25, 0.8) * ramp(0.7 * holes)


def _embed(slab: Slab, bodies: Bodies, crystal: np.ndarray, present: np.ndarray) -> None:
    pixels, crystal = bodies.pixels[present], crystal[present]
    slab.retardation_nm[pixels] = 90 + 190 * _TILT.take(crystal)
    slab.extinction[pixels] = np.pi * _TURN.take(crystal)
    slab.colour[pixels] *= bodies.each(0.1, 0.6)[present]
    slab.stacking[pixels] = 0.05


def _bands(bodies: Bodies, band_px: np.ndarray, turn: np.ndarray) -> np.ndarray:
    sample = bodies.coordinate(turn, band_px / _LAMELLA_SAMPLES) + bodies.each(1 << 16, 1 << 17)
    return patterns.lamellae().take(sample.astype(np.intp) & 4095)


def _mirror(slab: Slab, bodies: Bodies, twin: np.ndarray) -> None:
    slab.extinction[bodies.pixels] += twin * bodies.spread(
        bodies.draw(0.15, 0.8) * np.sign(bodies.draw(-1, 1))
    )
    slab.retardation_nm[bodies.pixels] *= 1 + twin * bodies.each(-0.25, 0.2)


def _cracks(bodies: Bodies, spacing_px: np.ndarray, width: np.ndarray, stretch: float = 1.0) -> np.ndarray:
    """(Q,) cover in [0, 1] of cracks whose width is in units of the section's finest detail."""
    tile_px = _DENSE_CRACKS_PX if spacing_px.mean() < 25 else _SPARSE_CRACKS_PX
    zoom = spacing_px / tile_px
    texels = bodies.texels(zoom, stretch=stretch)
    distance, weight = (tile.take(texels) for tile in patterns.crack_tile(tile_px))
    half_width_px = bodies.spread(width * bodies.detail_px) * (0.55 + 0.6 * weight)
    return ramp(1 - distance * bodies.spread(zoom) / half_width_px) * (0.3 + 0.7 * weight)


# In the order of painting: what the grain is built of, then how it is bent, then what soils it.
TEXTURES: dict[str, Callable[[Slab, Bodies], None]] = {
    paint.__name__: paint
    for group in (
        (microcrystals, crystals, foliation, laths, phenocrysts, laminae, veins),
        (twins, simple_twin, tartan, perthite, subgrains, undulose, zoning),
        (blotches, guests, sericite, shagreen, pitting, dust, clouding, inclusions, trails, dust_rim),
        (cleavage, scratches, cracks, fractures, crack_network, leaching),
    )
    for paint in group
}
