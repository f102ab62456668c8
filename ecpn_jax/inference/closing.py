"""From the model's maps to closed grains: seeds grow up to the edges, and weak contacts are dissolved.

Hollows grow as seeds do, but are dropped unless they join a seed's grain.

Seeds are numbered over the whole image before anything is done in blocks, so blocks leave no seams.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy import ndimage, sparse

from ecpn_jax.inference.flooding import flooded
from ecpn_jax.inference.maps import DIAMETERS_PX, PROBABILITIES, grain_areas, grain_means, level_of
from ecpn_jax.inference.numbering import in_sequence, renumber
from ecpn_jax.inference.stretches import contacts, stretches
from ecpn_jax.models.ecpn import DEPTH, EDGE, INSIDE, SIZE

_LEAST_INSIDE, _SEED_DEPTH = 0.5, 0.45
# The edge probability below which a place with no seed is a hollow: matrix, or a corner of a grain.
_HOLLOW_EDGE = 0.35
_FEWEST_SEED_PIXELS = 4
# A seed narrower than this share of the grain that the model expects there is a ripple, not a grain.
_NARROWEST_SEED = 0.2
_SHORTEST_CONTACT_PX = 4
_BACKDROP_SHARE = 0.6
# The levels by which the watershed rises at a time.
_RISE, _ROUGH_RISE = 2, 8
_BLOCK_PX, _HALO_PX = 2048, 192


def edge_strength(maps: np.ndarray) -> np.ndarray:
    """(H, W) uint8 edge probability."""
    return np.rint(255 * PROBABILITIES).astype(np.uint8)[maps[EDGE]]


def close_grains(
    maps: np.ndarray, edge_threshold: float, mask: np.ndarray | None = None, *, roughly: bool = False
) -> np.ndarray:
    """(H, W) int32 grains numbered 1..N. With the edge output alone, every region is a grain.

    `roughly` is quicker, and may misplace a contact by a pixel or two.
    """
    inside = maps[INSIDE] > level_of(_LEAST_INSIDE) if len(maps) > 1 else np.ones(maps.shape[1:], bool)
    if mask is not None:
        inside &= mask
    labels = _seeds(maps, inside, edge_threshold)
    last_seed = labels.max()
    if len(maps) > 1:
        _claim_calm_regions(labels, inside & (maps[EDGE] < level_of(_HOLLOW_EDGE)))
    rise = _ROUGH_RISE if roughly else _RISE
    for block, core in _blocks(labels.shape):
        labels[block][core] = flooded(labels[block], maps[EDGE][block], inside[block], rise)[core]
    joined = _joined(labels, maps[EDGE], edge_threshold)
    seeded = in_sequence(np.isin(np.arange(len(joined)), joined[: last_seed + 1]))[joined]
    renumber(labels, in_sequence(~_is_backdrop(labels, seeded))[seeded])
    for block, _ in _blocks(labels.shape):
        _fill_holes(labels[block], None if mask is None else mask[block])
    return labels


def _seeds(maps: np.ndarray, inside: np.ndarray, edge_threshold: float) -> np.ndarray:
    has_depth = len(maps) > 1
    cores = maps[DEPTH] > level_of(_SEED_DEPTH) if has_depth else maps[EDGE] <= level_of(edge_threshold)
    cores &= inside
    seeds = ndimage.label(cores)[0]
    areas = grain_areas(seeds)
    kept = areas >= _FEWEST_SEED_PIXELS
    if has_depth:
        expected_px = np.exp(grain_means(seeds, areas, np.log(DIAMETERS_PX), maps[SIZE]))
        kept &= areas >= np.pi / 4 * (_NARROWEST_SEED * expected_px) ** 2
    renumber(seeds, in_sequence(kept))
    return seeds


def _claim_calm_regions(seeds: np.ndarray, calm: np.ndarray) -> None:
    """Number those that have no seed, or the nearest grain would flood them across its outline.

    Those with one seed become part of it, which leaves little to be flooded.
    """
    regions, count = ndimage.label(calm | (seeds > 0))
    last_seed = seeds.max()
    region_of_seed = np.zeros(last_seed + 1, np.int64)
    for rows, seed, start, _ in stretches(seeds):
        region_of_seed[seed] = regions[rows].ravel()[start]
    seed_counts = np.bincount(region_of_seed[1:], minlength=count + 1)
    hollows = in_sequence((seed_counts == 0) & (grain_areas(regions) >= _FEWEST_SEED_PIXELS))
    numbers = np.where(hollows, hollows + last_seed, 0)
    lone = np.flatnonzero(seed_counts[region_of_seed[1:]] == 1) + 1
    numbers[region_of_seed[lone]] = lone
    renumber(regions, numbers)
    np.maximum(seeds, regions, out=seeds)


def _blocks(shape: tuple[int, ...]) -> Iterator[tuple[tuple[slice, ...], tuple[slice, ...]]]:
    """Each block with its halo, and the block proper within that."""
    for corner in itertools.product(*(range(0, side, _BLOCK_PX) for side in shape)):
        block = tuple(slice(max(start - _HALO_PX, 0), start + _BLOCK_PX + _HALO_PX) for start in corner)
        yield block, tuple(slice(min(start, _HALO_PX), min(start, _HALO_PX) + _BLOCK_PX) for start in corner)


def _joined(labels: np.ndarray, edges: np.ndarray, edge_threshold: float) -> np.ndarray:
    """New numbers by label, the same for grains whose contact has too low a mean edge probability."""
    found = []
    for grains, levels in contacts(labels, edges):
        low, high = grains.min(axis=0).astype(np.int64), grains.max(axis=0)
        found.append(np.stack([low << 32 | high, levels.max(axis=0)])[:, low > 0])
    keys, levels = np.concatenate(found, axis=1)
    pairs, contact, lengths_px = np.unique(keys, return_inverse=True, return_counts=True)
    weak = np.bincount(contact, PROBABILITIES[levels]) < edge_threshold * lengths_px
    links = np.divmod(pairs[weak & (lengths_px >= _SHORTEST_CONTACT_PX)], 1 << 32)
    graph = sparse.coo_array((np.ones(len(links[0])), links), shape=(labels.max() + 1,) * 2)
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _is_backdrop(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """By new number, whether it runs round most of the frame, as a blank image or a sheet of paper does."""
    frame = numbers[_frame(labels)]
    return np.bincount(frame, minlength=numbers.max() + 1) > _BACKDROP_SHARE * len(frame)


def _frame(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _fill_holes(labels: np.ndarray, mask: np.ndarray | None) -> None:
    """A gap that one grain encloses, such as an inclusion, is part of it."""
    gaps, count = ndimage.label(labels == 0)
    lowest, highest = np.full(count + 1, np.iinfo(np.int32).max, np.int32), np.zeros(count + 1, np.int32)
    for sides, grains in contacts(gaps, labels):
        gap, grain = sides.max(axis=0), grains.max(axis=0)
        np.minimum.at(lowest, gap, grain)
        np.maximum.at(highest, gap, grain)
    filling = np.where(lowest == highest, highest, 0)
    filling[_frame(gaps)] = 0
    if mask is not None:
        filling[gaps[~mask]] = 0
    renumber(gaps, filling)
    labels += gaps
