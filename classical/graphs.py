"""Undirected graphs as lists of edges."""

from typing import NamedTuple

import numpy as np


class Graph(NamedTuple):
    """Edges between nodes numbered from 0, each listed once.

    Attributes:
      first, second: (E,) the nodes at the ends of each edge.
      weights: (E,), or (K, E) for several quantities that add up when edges are joined.
      n_nodes: the number of nodes, those without edges included.
    """

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray
    n_nodes: int

    def select(self, edges: np.ndarray) -> "Graph":
        """The same nodes, with only the edges marked True."""
        kept = np.flatnonzero(edges)
        return Graph(self.first[kept], self.second[kept], self.weights.take(kept, axis=-1), self.n_nodes)

    def renumber(self, numbers: np.ndarray) -> "Graph":
        """The same edges, with node i called `numbers[i]`."""
        return Graph(
            numbers[self.first], numbers[self.second], self.weights, int(numbers.max(initial=-1)) + 1
        )

    def contract(self, groups: np.ndarray) -> "Graph":
        """The graph between groups of nodes. Parallel edges are summed, and edges within a group dropped."""
        first, second, weights, n_groups = self.renumber(groups)
        bits = n_groups.bit_length()
        pairs, order = _sorted(np.minimum(first, second).astype(np.int64) << bits | np.maximum(first, second))
        starts = np.flatnonzero(np.append(len(pairs) > 0, pairs[1:] != pairs[:-1]))
        pairs, weights = pairs[starts], np.add.reduceat(weights.take(order, axis=-1), starts, axis=-1)
        first, second = pairs >> bits, pairs & (1 << bits) - 1
        return Graph(first, second, weights, n_groups).select(first != second)

    def components(self) -> np.ndarray:
        """The connected component of each node, numbered from 0 in the order of their first nodes."""
        nodes = np.arange(self.n_nodes)
        if not len(self.first):
            return nodes
        # Each node hangs from its lowest neighbour. That makes trees, and the other edges join those.
        roots = nodes.copy()
        np.minimum.at(roots, np.maximum(self.first, self.second), np.minimum(self.first, self.second))
        trees = (np.cumsum(roots == nodes) - 1).take(follow(roots))
        between = self.renumber(trees)
        return between.select(between.first != between.second).components().take(trees)

    def degrees(self) -> np.ndarray:
        """The summed weights of each node's edges."""
        return sum_by(self.first, self.weights, self.n_nodes) + sum_by(
            self.second, self.weights, self.n_nodes
        )

    def distances(self, features: np.ndarray) -> np.ndarray:
        """The Euclidean distance along each edge between the nodes' (C, N) features."""
        return np.linalg.norm(features[:, self.first] - features[:, self.second], axis=0)

    def cheapest_edges(self, costs: np.ndarray) -> np.ndarray:
        """Each node's edge of least cost, the first among equals; E for a node without edges."""
        least, best = np.full(self.n_nodes, np.inf), np.full(self.n_nodes, len(costs))
        for ends in (self.first, self.second):
            np.minimum.at(least, ends, costs)
        for ends in (self.first, self.second):
            ties = np.flatnonzero(costs == least[ends])
            np.minimum.at(best, ends[ties], ties)
        return best


def sum_by(groups: np.ndarray, values: np.ndarray, n_groups: int = 0) -> np.ndarray:
    """Sum (N,) or (K, N) values within groups numbered from 0."""
    if values.ndim == 1:
        return np.bincount(groups, values, n_groups).astype(float, copy=False)
    groups = groups.astype(np.intp, copy=False)
    return np.stack([sum_by(groups, row, n_groups) for row in values])


def follow(targets: np.ndarray) -> np.ndarray:
    """Where each node ends by going from i to `targets[i]`, until it comes to one that is its own target."""
    while not np.array_equal(further := targets.take(targets), targets):
        targets = further
    return targets


def absorb_small(graph: Graph, sizes: np.ndarray, smallest: float) -> np.ndarray:
    """Group each node under the size `smallest` with the neighbour that it is most heavily tied to."""
    groups = np.arange(graph.n_nodes)
    while True:
        small = sizes < smallest
        graph = graph.select(small[graph.first] | small[graph.second])
        if not len(graph.first):
            return groups
        chosen = np.zeros(len(graph.first) + 1, bool)
        chosen[graph.cheapest_edges(-graph.weights)[small]] = True
        joined = graph.select(chosen[:-1]).components()
        graph, sizes, groups = graph.contract(joined), sum_by(joined, sizes), joined[groups]


def _sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative int64 keys in stable order, and the place that each came from."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = keys.argsort(kind="stable")
        return keys[order], order
    packed = keys << bits | np.arange(len(keys))  # sorting values is several times quicker than `argsort`
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1
