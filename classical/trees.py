"""Nested parts of an image, whether made by cutting or by merging."""

from typing import NamedTuple

import numpy as np

from classical.graphs import Graph, sum_by


class Tree(NamedTuple):
    """Parts numbered from 0, each after its parent.

    Attributes:
      parents: (P,) the part that each lies in; -1 for an outermost one.
      leaves: (N,) the smallest part that holds each node of the graph.
      generations: consecutive slices of the parts, none of which holds both a part and its parent.
    """

    parents: np.ndarray
    leaves: np.ndarray
    generations: list[slice]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sum (K, N) values of the nodes over each part, (K, P)."""
        return self._with_descendants(sum_by(self.leaves, values, len(self.parents)))

    def rims(self, graph: Graph) -> np.ndarray:
        """Sum the (K, E) weights of the edges that leave each part, (K, P)."""
        n_parts, first, second = len(self.parents), self.leaves[graph.first], self.leaves[graph.second]
        ends = sum_by(first, graph.weights, n_parts) + sum_by(second, graph.weights, n_parts)
        apart = np.flatnonzero(first != second)
        while len(apart):  # climb to the smallest part that holds both ends
            one, other = first[apart], second[apart]
            first[apart], second[apart] = np.minimum(one, other), self.parents[np.maximum(one, other)]
            apart = apart[first[apart] != second[apart]]
        seams = sum_by(first + 1, graph.weights, n_parts + 1)[:, 1:]
        return self._with_descendants(ends - 2 * seams)

    def best_parts(self, worth: np.ndarray) -> np.ndarray:
        """Choose parts that do not overlap, to have the most (P,) `worth` in all. Returns (P,) bool."""
        within = np.zeros(len(worth) + 1)  # the most that a part's descendants can give; the last is a spare
        for parts in reversed(self.generations):
            np.add.at(within, self.parents[parts], np.maximum(worth[parts], within[parts]))
        return self.outermost(worth > within[:-1]) == np.arange(len(worth))

    def outermost(self, marked: np.ndarray) -> np.ndarray:
        """For each part, the largest of the (P,) marked parts that holds it, or -1."""
        holders = np.pad(np.where(marked, np.arange(len(marked)), -1), (0, 1), constant_values=-1)
        for parts in self.generations:
            above = holders[self.parents[parts]]
            holders[parts] = np.where(above >= 0, above, holders[parts])
        return holders[:-1]

    def labels(self, chosen: np.ndarray) -> np.ndarray:
        """Each node's number, from 1, among (P,) chosen parts that do not overlap; 0 if it is in none."""
        return np.pad(np.cumsum(chosen), (0, 1))[self.outermost(chosen)[self.leaves]]

    def _with_descendants(self, own: np.ndarray) -> np.ndarray:
        totals = np.pad(own, ((0, 0), (0, 1)))
        for parts in reversed(self.generations):
            for row in totals:
                np.add.at(row, self.parents[parts], row[parts].copy())
        return totals[:, :-1]


def slices_of(counts: list[int]) -> list[slice]:
    """Consecutive slices of these lengths."""
    return [slice(stop - count, stop) for count, stop in zip(counts, np.cumsum(counts), strict=True)]
