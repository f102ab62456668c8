"""From the model's maps to closed grains: seeds grow up to the edges, and weak contacts are dissolved.

Hollows grow as seeds do, but are dropped unless they join a seed's grain.

Seeds are numbered over the whole image before anything is done in blocks, so blocks leave no seams.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy import ndimage, sparse
from skimage.segmentation import watershed

from ecpn_jax.inference.maps import DIAMETERS_PX, PROBABILITIES, grain_areas, grain_means, level_of
from ecpn_jax.inference.numbering import in_sequence, renumber
from ecpn_jax.models.ecpn import DEPTH, EDGE, INSIDE, SIZE
from ecpn_jax.strips import adjacent, strips

_LEAST_INSIDE, _SEED_DEPTH = 0.5, 0.45
# The edge probability below which a place with no seed is a hollow: matrix, or a corner of a grain.
_HOLLOW_EDGE = 0.35
_FEWEST_SEED_PIXELS = 4
# A seed narrower than this share of the grain that the model expects there is a ripple, not a grain.
_NARROWEST_SEED = 0.2
_SHORTEST_CONTACT_PX = 4
_BACKDROP_SHARE = 0.6
_BLOCK_PX, _HALO_PX = 2048, 192


def edge_strength(maps: np.ndarray) -> np.ndarray:
    """(H, W) uint8 edge probability."""
    return np.rint(255 * PROBABILITIES).astype(np.uint8)[maps[EDGE]]


def close_grains(maps: np.ndarray, edge_threshold: float, mask: np.ndarray | None = None) -> np.ndarray:
    """(H, W) int32 grains numbered 1..N. With the edge output alone, every region is a grain."""
    inside = maps[INSIDE] > level_of(_LEAST_INSIDE) if len(maps) > 1 else np.ones(maps.shape[1:], bool)
    if mask is not None:
        inside &= mask
    labels = _seeds(maps, inside, edge_threshold)
    last_seed = labels.max()
    if len(maps) > 1:
        _add_hollows(labels, inside & (maps[EDGE] < level_of(_HOLLOW_EDGE)))
    for block, core in _blocks(labels.shape):
        labels[block][core] = _grown(labels[block], maps[EDGE][block], inside[block])[core]
    joined = _joined(labels, maps[EDGE], edge_threshold)
    renumber(labels, in_sequence(np.isin(np.arange(len(joined)), joined[: last_seed + 1]))[joined])
    renumber(labels, in_sequence(~_is_backdrop(labels)))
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


def _add_hollows(seeds: np.ndarray, calm: np.ndarray) -> None:
    """Number the calm regions that have no seed, or the nearest grain would flood them across its outline."""
    regions, last_seed = ndimage.label(calm)[0], seeds.max()
    hollow = grain_areas(regions) >= _FEWEST_SEED_PIXELS
    for rows in strips(seeds.shape):
        hollow[regions[rows][seeds[rows] > 0]] = False
    numbers = in_sequence(hollow)
    renumber(regions, np.where(numbers, numbers + last_seed, 0))
    seeds += regions


def _blocks(shape: tuple[int, ...]) -> Iterator[tuple[tuple[slice, ...], tuple[slice, ...]]]:
    """Each block with its halo, and the block proper within that."""
    for corner in itertools.product(*(range(0, side, _BLOCK_PX) for side in shape)):
        block = tuple(slice(max(start - _HALO_PX, 0), start + _BLOCK_PX + _HALO_PX) for start in corner)
        yield block, tuple(slice(min(start, _HALO_PX), min(start, _HALO_PX) + _BLOCK_PX) for start in corner)


def _grown(seeds: np.ndarray, edges: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """A watershed from the seeds' rims alone, as their insides would only crowd its queue."""
    seeded = np.pad(seeds > 0, 1, constant_values=True)
    within = seeded[1:-1, 1:-1] & seeded[:-2, 1:-1] & seeded[2:, 1:-1] & seeded[1:-1, :-2] & seeded[1:-1, 2:]
    return np.where(within, seeds, watershed(edges, seeds, mask=inside & ~within))


def _joined(labels: np.ndarray, edges: np.ndarray, edge_threshold: float) -> np.ndarray:
    """New numbers by label, the same for grains whose contact has too low a mean edge probability."""
    found = []
    for rows in strips(labels.shape):
        for (one, other), (here, there) in zip(adjacent(labels, rows), adjacent(edges, rows), strict=True):
            at = np.nonzero(one != other)
            low, high = np.sort([one[at], other[at]], axis=0).astype(np.int64)
            found.append(np.stack([low << 32 | high, np.maximum(here[at], there[at])])[:, low > 0])
    keys, levels = np.concatenate(found, axis=1)
    pairs, contact, lengths_px = np.unique(keys, return_inverse=True, return_counts=True)
    weak = np.bincount(contact, PROBABILITIES[levels]) < edge_threshold * lengths_px
    links = np.divmod(pairs[weak & (lengths_px >= _SHORTEST_CONTACT_PX)], 1 << 32)
    graph = sparse.coo_array((np.ones(len(links[0])), links), shape=(labels.max() + 1,) * 2)
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _is_backdrop(labels: np.ndarray) -> np.ndarray:
    """By label, whether it runs round most of the frame, as a blank image or a sheet of paper does."""
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return np.bincount(frame, minlength=labels.max() + 1) > _BACKDROP_SHARE * len(frame)


def _fill_holes(labels: np.ndarray, mask: np.ndarray | None) -> None:
    """A gap that one grain encloses, such as an inclusion, is part of it."""
    gaps, count = ndimage.label(labels == 0)
    lowest, highest = np.full(count + 1, np.iinfo(np.int32).max), np.zeros(count + 1, np.int64)
    rows = slice(0, len(labels))
    for (gap, next_gap), (grain, next_grain) in zip(
        adjacent(gaps, rows), adjacent(labels, rows), strict=True
    ):
        at = np.nonzero(gap != next_gap)
        np.minimum.at(lowest, gap[at] + next_gap[at], grain[at] + next_grain[at])
        np.maximum.at(highest, gap[at] + next_gap[at], grain[at] + next_grain[at])
    filling = np.where(lowest == highest, highest, 0).astype(np.int32)
    filling[np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])] = 0
    if mask is not None:
        filling[gaps[~mask]] = 0
    labels += filling[gaps]
