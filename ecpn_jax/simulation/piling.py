"""The relief of a gravel bed: stones are dropped onto each other, and sand fills in between them."""

from typing import NamedTuple

import numpy as np

from ecpn_jax.simulation.beds import Bed
from ecpn_jax.simulation.outlines import BANK_SIZE, DIRECTIONS, outline_bank
from ecpn_jax.simulation.patterns import cloud_tile, cut, noise

GROUND = -1

_SMALLEST_RADIUS_PX = 2.0
_MOST_STONES_PER_PIXEL = 1 / 60
_PLACES_TRIED = 6
_FACETS = 6


class Pile(NamedTuple):
    """N stones, seen from above.

    Attributes:
      height_px: (H, W) of the surface.
      stone: (H, W) index of the stone on top, or `GROUND`.
      centre_yx: (N, 2).
      radius_px: (N,) of the circle of equal area.
      area_px: (N,) of each whole outline within the field, hidden or not.
    """

    height_px: np.ndarray
    stone: np.ndarray
    centre_yx: np.ndarray
    radius_px: np.ndarray
    area_px: np.ndarray


def pile_up(rng: np.random.Generator, bed: Bed, shape: tuple[int, int], size_px: float) -> Pile:
    """Stones whose median diameter by area is near `size_px`."""
    centres, spread_px = np.array(shape) / 2, np.array(shape) / 2 + size_px / 3
    if bed.heaped and rng.random() < 0.6:
        centres, spread_px = centres * rng.uniform(0.6, 1.4, 2), spread_px * rng.uniform(0.45, 0.9, 2)
    area_px = rng.uniform(*bed.cover) * 4 * spread_px.prod()
    radius_px = _radii(rng, area_px, size_px, rng.uniform(*bed.sorting), shape)
    places = rng.uniform(-1, 1, (len(radius_px), _PLACES_TRIED, 2))
    if bed.heaped:  # from a square to a disc
        places *= (np.abs(places).max(axis=2) / np.linalg.norm(places, axis=2))[..., None] ** rng.random()
    places = centres + spread_px * places

    ground = np.zeros(shape, np.float32)
    if not bed.heaped:
        ground += size_px * (rng.uniform(*bed.sand_level) + 0.04 * noise(rng, shape, size_px * 0.7))
        ground += rng.uniform(0.1, 0.9) * cut(rng, cloud_tile(), shape)
    pile = Pile(ground, np.full(shape, GROUND), np.zeros((len(places), 2)), radius_px, np.zeros(len(places)))
    faceted = rng.random(len(places)) < rng.uniform(*bed.faceted)
    for number, options in enumerate(places):
        rows, columns = options.clip(0, np.array(shape) - 1).astype(int).T
        lowest = pile.height_px[rows, columns].argmin()  # stones roll into hollows
        pile.centre_yx[number] = options[lowest]
        _drop(rng, pile, number, bed, faceted=bool(faceted[number]))
    return pile


def _radii(
    rng: np.random.Generator, area_px: float, size_px: float, sorting: float, shape: tuple[int, int]
) -> np.ndarray:
    """Log-normal radii by area, roughly the largest first."""
    ladder = (size_px / 2 * np.exp(sorting * np.linspace(-2.8, 1.6, 45))).clip(_SMALLEST_RADIUS_PX)
    share = np.exp(-(np.linspace(-2.8, 1.6, 45) ** 2) / 2)
    radii = ladder.repeat(rng.poisson(area_px * share / share.sum() / (np.pi * ladder**2)))
    radii = np.append(radii, size_px / 2)  # never an empty field
    order = np.argsort(-radii * rng.lognormal(0, 0.35, len(radii)))
    return radii[order][: int(_MOST_STONES_PER_PIXEL * shape[0] * shape[1])]


def _drop(rng: np.random.Generator, pile: Pile, number: int, bed: Bed, *, faceted: bool) -> None:
    """Lay one stone on what is there, or leave it out if it would perch on larger ones."""
    radius_px, (y, x) = pile.radius_px[number], pile.centre_yx[number]
    outline = outline_bank(bed.habits[rng.integers(len(bed.habits))])[0][rng.integers(BANK_SIZE)] * radius_px
    reach, (height, width) = float(outline.max()), pile.stone.shape
    rows = np.arange(max(int(y - reach), 0), min(int(y + reach) + 2, height))
    columns = np.arange(max(int(x - reach), 0), min(int(x + reach) + 2, width))
    down, across = (rows - y).astype(np.float32)[:, None], (columns - x).astype(np.float32)
    direction = (np.arctan2(down, across) * (DIRECTIONS / (2 * np.pi))).astype(int) + rng.integers(DIRECTIONS)
    outward = np.hypot(down, across) / outline.take(direction, mode="wrap")  # 1 on the outline
    within = outward < 1
    if not within.any():
        return
    window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    beneath, below_px = pile.stone[window][within], pile.height_px[window][within]
    on_larger = (beneath != GROUND) & (pile.radius_px[beneath] > 1.5 * radius_px)
    if on_larger.mean() > 0.45 and rng.random() < 0.97:
        return

    thickness_px = radius_px * rng.uniform(0.3, 0.65)
    dome = np.sqrt((1 - outward ** rng.uniform(2, 3.5)).clip(0))
    if faceted:
        slopes = rng.normal(0, 0.75, (2, _FACETS, 1, 1)) / radius_px
        planes = rng.uniform(0.9, 1.4, (_FACETS, 1, 1)) + slopes[0] * down + slopes[1] * across
        dome = np.minimum(planes.min(axis=0).clip(0.1), 2 * dome)
    tilt = rng.normal(0, 0.16, 2)
    rest_px = below_px.mean() + thickness_px * rng.uniform(0.2, 0.8)
    if bed.sand_level[1] > 0 and rng.random() < 0.45:  # half buried
        rest_px -= thickness_px * rng.uniform(0.5, 1.1)
    top_px = rest_px + thickness_px * dome + tilt[0] * down + tilt[1] * across
    shown = within & (top_px > pile.height_px[window])
    np.copyto(pile.height_px[window], top_px, where=shown, casting="same_kind")
    pile.stone[window][shown], pile.area_px[number] = number, within.sum()
