"""Joining superpixels: the paper's threshold rule, and best-first merging."""

import numpy as np

from classical.checks import require_shape
from classical.graphs import Graph, sum_by
from classical.trees import Tree, slices_of

_COST_PER_LEVEL = 0.003  # of colour distance, beside an outline strength of up to 1
_BASE_COST = 0.04
_AREA_EXPONENT = 0.3


def merge_breadth_first(borders: Graph, colours: np.ndarray, *, threshold: float = 0.05) -> np.ndarray:
    """Each node's group, from 0, after joining neighbours whose (C, N) mean colours are close.

    Close is w <= t w_max + (1 - t) w_min, for colour distances w. Distances are not updated, so the paper's
    breadth-first search reaches just the connected components.
    """
    require_shape(("C", "N"), colours=colours)
    distances = borders.distances(colours)
    if len(distances):
        borders = borders.select(distances - distances.min() <= threshold * np.ptp(distances))
    return borders.components()


def merge_tree(borders: Graph, areas: np.ndarray, colours: np.ndarray) -> Tree:
    """Join the most alike neighbours first, updating their means, until no neighbours are left.

    Each round joins every pair of regions that are each other's best choice. The cost grows with the distance
    between (C, N) mean colours, with the outline strength along the border, and with the smaller area, so
    that specks go before their grain does. `borders` has weights (2, E): length, and summed outline strength.
    """
    require_shape((borders.n_nodes,), areas=areas)
    require_shape((..., borders.n_nodes), colours=colours)
    n_nodes, sums = borders.n_nodes, np.vstack([areas, colours * areas])
    parts, parents, counts = np.arange(n_nodes), np.full(2 * n_nodes, -1), [n_nodes]
    random = np.random.default_rng(0)
    while len(borders.first):
        length, outline = borders.weights
        unlike = _COST_PER_LEVEL * borders.distances(sums[1:] / sums[0]) + outline / length + _BASE_COST
        costs = unlike * (1 / sums[0, borders.first] + 1 / sums[0, borders.second]) ** -_AREA_EXPONENT
        # Without the jitter, a flat area would join only one pair in each round.
        best = borders.cheapest_edges(costs * random.uniform(1, 1.01, len(costs)))
        edges = np.arange(len(costs))
        pairs = borders.select((best[borders.first] == edges) & (best[borders.second] == edges))
        joined = sum(counts) + np.arange(len(pairs.first))
        parents[parts[pairs.first]] = parents[parts[pairs.second]] = joined
        parts[pairs.first] = parts[pairs.second] = joined
        counts.append(len(joined))
        parts, groups = np.unique(parts, return_inverse=True)
        borders, sums = borders.contract(groups), sum_by(groups, sums)
    last = sum(counts) - 1  # a tree numbers its parts from the top
    parents = np.where(parents < 0, -1, last - parents)[last::-1]
    return Tree(parents, last - np.arange(n_nodes), slices_of(counts[::-1]))
