"""From packed grains to the light that leaves the section."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ecpn_jax.simulation import materials, optics
from ecpn_jax.simulation.materials import MATERIALS, Material
from ecpn_jax.simulation.packing import Packing
from ecpn_jax.simulation.patterns import cloud_tile, cut, log_uniform, noise, ramp, speck_tile
from ecpn_jax.simulation.rocks import Rock
from ecpn_jax.simulation.slab import Bodies, Slab
from ecpn_jax.simulation.textures import TEXTURES

# Optical depth of a full thickness of epoxy: sky blue, deep blue, greyish blue, green, undyed.
_DYES = np.array([(3.4, 1.1, 0.3), (3.6, 2.1, 0.4), (1.7, 0.95, 0.45), (2.4, 0.7, 0.85), (0.08, 0.08, 0.1)])
_DYE_CHANCES = (0.45, 0.17, 0.16, 0.1, 0.12)
_UNDYED = len(_DYES) - 1
_MATRIX_KINDS = 2


class Light(NamedTuple):
    """Linear light leaving a section, where the open beam is 1.

    Between polars crossed at angle t it is `crossed * (1 - depth * cos(4 * (t - extinction))) / 2`.

    Attributes:
      plane: (3, H, W) in plane light.
      crossed: (3, H, W) the interference colour, after absorption.
      extinction: (H, W) in radians.
      depth: (H, W) how fully the pixel goes extinct.
    """

    plane: np.ndarray
    crossed: np.ndarray
    extinction: np.ndarray
    depth: np.ndarray


class Epoxy(NamedTuple):
    """What fills the pores.

    Attributes:
      share: (H, W) float32, the share of the thickness that is not rock.
      dyed: whether it is blue or green, and not clear.
    """

    share: np.ndarray
    dyed: bool


class _Traits(NamedTuple):
    """Per body: the grains, then the kinds of matrix."""

    retardation_nm: np.ndarray
    full_nm: np.ndarray
    extinction: np.ndarray
    colour: np.ndarray
    hue: np.ndarray


class _Filling(NamedTuple):
    """How grains, matrix and epoxy share the P pixels.

    Attributes:
      body: (P,) the index of the grain, or after the grains that of the kind of matrix.
      solid: (P,) the share of the thickness that is not epoxy.
      slope, wedge_px: (H, W) how gently grain surfaces dip, as noise and as the width of their wedges.
      patches: (H, W) noise that is high where matrix gathers.
      filled: the share of the pores that holds matrix.
    """

    body: np.ndarray
    solid: np.ndarray
    slope: np.ndarray
    wedge_px: np.ndarray
    patches: np.ndarray
    filled: float


def paint(rng: np.random.Generator, rock: Rock, packing: Packing) -> tuple[Light, Epoxy]:
    """Give every grain a crystal orientation and textures, and fill the space between them."""
    shape, size_px = packing.owner.shape, packing.size_px
    detail_px = float(np.clip((size_px / 60) ** 0.3 * rng.uniform(0.65, 1.15), 0.65, 3))
    matrix = tuple(MATERIALS[name] for name in rng.choice(rock.matrix, _MATRIX_KINDS))
    kinds = packing.materials + matrix
    kind = np.append(packing.material, len(packing.materials) + np.arange(_MATRIX_KINDS))
    long_axis = np.append(packing.long_axis, rng.uniform(0, np.pi, _MATRIX_KINDS))
    traits = _draw_traits(rng, kinds, kind, long_axis)

    body, solid, slope, wedge_px, patches, filled = _fill_pores(rng, rock, packing)

    slab = Slab(
        traits.retardation_nm.take(body),
        traits.extinction.take(body),
        traits.colour.take(body),
        *np.zeros((3, body.size), np.float32),
    )
    bodies, present = _gather(rng, packing, body, solid > 0, long_axis, traits.full_nm, detail_px)
    _add_textures(rng, slab, bodies, [kinds[index] for index in kind[present]])

    _overlap_neighbours(slab, packing, traits, (0.45 * wedge_px).ravel())
    if rng.random() < 0.45:  # epoxy creeps along contacts
        creep = ramp(noise(rng, shape, size_px / 6) + rng.uniform(-0.5, 0.7)) * rng.uniform(0.2, 0.7)
        slab.epoxy += (creep * ramp(1 - packing.contact_px / (0.8 + 0.3 * wedge_px))).ravel() * (filled < 1)
    solid *= 1 - ramp(slab.epoxy)
    slab.retardation_nm *= solid * (1 + 0.03 * noise(rng, shape, 45).ravel())
    relief = np.array([m.relief for m in packing.materials], np.float32)[packing.material]
    film = _films(rng, rock, packing, relief, slope, detail_px).ravel()
    dye, dyed = _draw_dye(rng, rock)
    epoxy = (1 - solid) * (1 + rng.uniform(0.02, 0.14) * patches.ravel().clip(-3, 3))
    grime = ramp(1 - cut(rng, speck_tile(), shape).ravel() / log_uniform(rng, 0.0005, 0.03))
    weathering = log_uniform(rng, *rock.weathering)
    dirt = slab.dirt * solid * weathering**0.6 + grime * rng.uniform(0.2, 1)

    depth = traits.hue.take(body, axis=1) * (
        (slab.colour * weathering**0.5 + 0.2 * max(weathering - 1.3, 0)) * solid
    )
    depth += _hue_between(rng, materials.GREY, materials.BUFF) * dirt
    depth += (
        _hue_between(rng, materials.GREY, materials.RUST if rng.random() < 0.25 else materials.BROWN) * film
    )
    depth += dye.astype(np.float32)[:, None] * epoxy
    light = _transmit(rng, slab, np.exp(-depth), dirt + film, shape)
    return light, Epoxy((1 - solid).astype(np.float32, copy=False).reshape(shape), dyed)


def _fill_pores(rng: np.random.Generator, rock: Rock, packing: Packing) -> _Filling:
    shape, size_px, count = packing.owner.shape, packing.size_px, len(packing.material)
    # Grain surfaces slope through the section, so beside a pore a grain thins out as a wedge.
    slope = noise(rng, shape, size_px / 5)
    wedge_px = 0.7 + size_px * log_uniform(rng, 0.01, 0.11) * np.exp(0.85 * slope.clip(-3, 1.8))
    grain_share = ramp(0.5 + packing.depth_px / wedge_px)
    filled = rng.uniform(*rock.filled)
    patches = noise(rng, shape, size_px * 0.6) + 0.45 * cut(rng, cloud_tile(), shape)
    matrix_share = ramp(0.5 + rng.uniform(0.8, 3) * (patches + 4.5 * (filled - 0.5)))
    if rng.random() < 0.7 + filled:  # wisps of clay and grains below the surface cloud the pores
        wisps = noise(rng, shape, size_px / 9) + 0.6 * cut(rng, cloud_tile(), shape) - rng.uniform(0, 1.5)
        matrix_share = np.maximum(matrix_share, rng.uniform(0.2, 0.7) * ramp(0.6 * wisps))
    if rock.debris:
        clots = noise(rng, shape, size_px * log_uniform(rng, 0.03, 0.1)) + 0.5 * noise(
            rng, shape, size_px / 50
        )
        clots -= special.ndtri(1 - rng.uniform(*rock.debris))
        matrix_share = np.maximum(matrix_share, rng.uniform(0.6, 1) * ramp(0.5 + rng.uniform(1.5, 6) * clots))
    is_grain = (packing.depth_px > 0) | (grain_share > 2 * matrix_share)
    second_matrix = noise(rng, shape, size_px * 0.7) + 0.3 * slope > rng.uniform(0, 2)
    body = np.where(is_grain, packing.owner, count + second_matrix).ravel()
    solid = np.where(is_grain, grain_share + (1 - grain_share) * matrix_share, matrix_share).ravel()
    return _Filling(body, solid, slope, wedge_px, patches, filled)


def _add_textures(rng: np.random.Generator, slab: Slab, bodies: Bodies, made_of: list[Material]) -> None:
    mottling = np.array([m.mottling for m in made_of]) * bodies.draw(0.4, 1.3)
    clouds = bodies.clouds(0.08, 0.7, stretch=bodies.draw(1, 2))
    slab.colour[bodies.pixels] *= np.exp(bodies.spread(mottling) * clouds)
    for name, texture in TEXTURES.items():
        chance = np.array([m.textures.get(name, 0) for m in made_of])
        chosen = rng.random(len(chance)) < chance ** log_uniform(rng, 0.6, 1.6)
        if chosen.any():
            texture(slab, bodies.only(chosen))
    grinding = bodies.each(0.3, 2) * log_uniform(rng, 0.01, 0.05) * bodies.clouds(0.1, 0.5)
    slab.retardation_nm[bodies.pixels] *= 1 + grinding * 250 / np.maximum(
        slab.retardation_nm[bodies.pixels], 250
    )
    slab.extinction[bodies.pixels] += 0.4 * grinding


def _draw_dye(rng: np.random.Generator, rock: Rock) -> tuple[np.ndarray, bool]:
    """(3,) optical depth of the epoxy, and whether it is dyed."""
    undyed = rock.filled[0] >= 1 and rng.random() < 0.8  # rock without pores is seldom impregnated
    dye = _UNDYED if undyed else int(rng.choice(len(_DYES), p=_DYE_CHANCES))
    return _DYES[dye] * rng.lognormal(0, 0.15, 3) * rng.uniform(0.6, 1.25), dye != _UNDYED


def _transmit(
    rng: np.random.Generator, slab: Slab, plane: np.ndarray, dirt: np.ndarray, shape: tuple[int, int]
) -> Light:
    colour = optics.interference_colour(slab.retardation_nm)
    # A wide cone of light washes the colours out, the higher orders most.
    washing = rng.uniform(0.05, 0.35) + 0.55 * ramp(slab.retardation_nm / 3000 - 0.2)
    colour += washing * (colour.mean(axis=0) - colour)
    return Light(
        plane.reshape(3, *shape),
        (np.maximum(colour, 0) * plane).reshape(3, *shape),
        slab.extinction.reshape(shape),
        (1 - np.maximum(slab.stacking, 0.12 * ramp(dirt))).reshape(shape),
    )


def _draw_traits(
    rng: np.random.Generator, kinds: tuple[Material, ...], kind: np.ndarray, long_axis: np.ndarray
) -> _Traits:
    count = len(kind)
    thickness_nm = 1e3 * (rng.uniform(25, 35) if rng.random() < 0.8 else rng.uniform(33, 46))
    indices = np.array([m.indices for m in kinds])[kind]
    pleochroism = np.array([m.pleochroism for m in kinds])[kind]
    extinction = np.where(pleochroism > 0, long_axis, rng.uniform(0, np.pi, count))
    # Grains of one material in one rock are alike, but not the same.
    low, high = np.array([m.absorbance for m in kinds]).T[:, kind]
    colour = low * (high / low) ** (0.35 * rng.random(len(kinds))[kind] + 0.65 * rng.random(count))
    colour *= 1 - pleochroism * np.sin(extinction) ** 2
    palette = np.array([[m.hues[pick] for pick in rng.integers(len(m.hues), size=4)] for m in kinds])
    hue = palette[kind, rng.integers(4, size=count)] * rng.lognormal(0, 0.05, (count, 3))
    hue **= rng.uniform(0.45, 1.15)  # some rocks are drab
    retardation_nm = thickness_nm * optics.section_birefringence(rng, indices)
    traits = (retardation_nm, thickness_nm * np.ptp(indices, axis=1), extinction, colour, hue.T)
    return _Traits(*(np.ascontiguousarray(values, np.float32) for values in traits))


def _gather(
    rng: np.random.Generator,
    packing: Packing,
    body: np.ndarray,
    solid: np.ndarray,
    long_axis: np.ndarray,
    full_nm: np.ndarray,
    detail_px: float,
) -> tuple[Bodies, np.ndarray]:
    """The solid pixels sorted by body, and the indices of the bodies that have any."""
    pixels = np.flatnonzero(solid)
    pixels = pixels[body[pixels].astype(np.min_scalar_type(len(long_axis))).argsort(kind="stable")]
    counts = np.bincount(body[pixels], minlength=len(long_axis))
    centre_yx = np.pad(packing.centre_yx, ((0, _MATRIX_KINDS), (0, 0)))
    y, x = np.array(np.divmod(pixels, packing.owner.shape[1]), np.float32) - centre_yx.T.repeat(
        counts, axis=1
    )
    cos, sin = (wave(long_axis).astype(np.float32).repeat(counts) for wave in (np.cos, np.sin))
    size_px = np.append(2 * packing.radius_px, [packing.size_px] * _MATRIX_KINDS)
    present = np.flatnonzero(counts)
    bodies = Bodies(
        rng=rng,
        pixels=pixels,
        along=x * cos + y * sin,
        across=y * cos - x * sin,
        depth_px=packing.depth_px.take(pixels),
        counts=counts[present],
        size_px=size_px[present],
        full_nm=full_nm[present],
        detail_px=detail_px,
    )
    return bodies, present


def _overlap_neighbours(slab: Slab, packing: Packing, traits: _Traits, width_px: np.ndarray) -> None:
    """At an inclined contact light passes both grains, which add as vectors at twice their angle."""
    share = 0.5 - packing.contact_px.ravel() / width_px
    band = np.flatnonzero((share > 0) & (packing.depth_px.ravel() > 0))
    share, other = share[band], packing.neighbour.take(band)
    own = (1 - share) * slab.retardation_nm[band] * np.exp(2j * slab.extinction[band])
    total = own + share * (traits.retardation_nm * np.exp(2j * traits.extinction))[other]
    slab.retardation_nm[band], slab.extinction[band] = np.abs(total), np.angle(total) / 2
    slab.stacking[band] = np.maximum(slab.stacking[band], 0.3 * share)


def _films(
    rng: np.random.Generator,
    rock: Rock,
    packing: Packing,
    relief: np.ndarray,
    slope: np.ndarray,
    detail_px: float,
) -> np.ndarray:
    """(H, W) optical depth of the line around grains. It comes and goes, so as not to leak the label."""
    shape, size_px = packing.owner.shape, packing.size_px
    grit = noise(rng, shape, 0.9 * detail_px)
    patchy = noise(rng, shape, size_px * rng.uniform(0.06, 0.25))
    outside = packing.depth_px < 0
    distance_px = np.where(outside, -packing.depth_px, np.minimum(packing.depth_px, packing.contact_px))
    width_px = (0.7 + size_px * log_uniform(rng, 0.003, 0.025) * np.exp(0.45 * (patchy + slope))).clip(0, 8)
    line = ramp(1.15 - distance_px / width_px)
    coated = rng.lognormal(0, 0.35, len(relief)).astype(np.float32).take(packing.owner)
    coat = log_uniform(rng, *rock.coating) * coated * np.maximum(1 + rng.uniform(0.3, 0.8) * patchy, 0)
    beading = np.maximum(1 + rng.uniform(0.2, 0.7) * grit, 0)
    film = line * (coat + rng.uniform(0.4, 1.3) * relief.take(packing.owner))
    clots = noise(rng, shape, size_px / 25) + 0.6 * patchy + 0.4 * grit - rng.uniform(0.4, 2.2)
    clots = ramp(clots - distance_px / (size_px * rng.uniform(0.015, 0.05)))
    return beading * (film + clots * min(rock.coating[1], 1.5) * rng.uniform(0.5, 2))


def _hue_between(rng: np.random.Generator, first: tuple[float, ...], second: tuple[float, ...]) -> np.ndarray:
    return (first + rng.random() * np.subtract(second, first)).astype(np.float32)[:, None]
