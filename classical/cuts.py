"""Recursive two-way normalized cuts of any graph."""

import heapq

import numpy as np

from classical.checks import require_shape
from classical.graphs import Graph, absorb_small, sum_by
from classical.spectral import best_splits, coarse_fiedler_vectors, fiedler_vectors
from classical.trees import Tree, slices_of

_CLUMP_NODES = 4


def cut_tree(
    graph: Graph,
    self_weights: np.ndarray,
    sizes: np.ndarray,
    *,
    smallest: float,
    blocks: np.ndarray | None = None,
    most_nodes: float = np.inf,
) -> tuple[Tree, np.ndarray]:
    """Split every part in two, and its halves in turn, until none can leave both sides a size of `smallest`.

    All parts of one depth are solved together. A side in several pieces gives several parts.

    Args:
      graph, self_weights, blocks: as for `fiedler_vectors`.
      sizes: (N,) each node's area.
      most_nodes: a part of more nodes is cut on a coarser graph, and each side gets a tenth of it at least.
        That keeps the time near proportional to the graph's size.

    Returns the tree, and (P,) the Ncut value of each part's split: infinite for a leaf.
    """
    require_shape((graph.n_nodes,), self_weights=self_weights, sizes=sizes, blocks=blocks)
    leaves, nodes = np.full(graph.n_nodes, -1), np.arange(graph.n_nodes)
    all_parents, all_ncuts, n_parts = [], [], 0
    clumps = (
        absorb_small(graph, np.ones(graph.n_nodes), _CLUMP_NODES) if graph.n_nodes > most_nodes else nodes
    )
    while len(nodes):
        part = graph.components()
        counts = np.bincount(part)
        parents, ncuts = np.empty(len(counts), int), np.full(len(counts), np.inf)
        parents[part] = leaves[nodes]
        leaves[nodes] = n_parts + part
        all_parents.append(parents)
        all_ncuts.append(ncuts)
        n_parts += len(counts)
        part_sizes = sum_by(part, sizes[nodes])
        divisible = (part_sizes >= 2 * smallest) & (counts > 1)
        if not divisible.any():
            break
        order = np.argsort(part, kind="stable")
        graph, nodes = _subgraph(graph, nodes, order[divisible[part[order]]])
        problem = graph, self_weights[nodes], counts[divisible]
        large = (counts > most_nodes)[divisible]
        if large.any():
            apart = clumps.max() + 1 + nodes
            y = coarse_fiedler_vectors(
                *problem, np.where(large.repeat(counts[divisible]), clumps[nodes], apart)
            )
        else:
            y = fiedler_vectors(*problem, blocks=None if blocks is None else blocks[nodes])
        least = np.maximum(smallest, large * part_sizes[divisible] / 10)
        side, ncuts[divisible] = best_splits(*problem, y, sizes[nodes], least)
        was_split = np.isfinite(ncuts[divisible]).repeat(counts[divisible])
        graph = graph.select(side[graph.first] == side[graph.second])
        graph, nodes = _subgraph(graph, nodes, np.flatnonzero(was_split))
    tree = Tree(np.concatenate(all_parents), leaves, slices_of([len(parents) for parents in all_parents]))
    return tree, np.concatenate(all_ncuts)


def best_leaves(tree: Tree, ncuts: np.ndarray, counted: np.ndarray, n_segments: int) -> np.ndarray:
    """Always make the split of least Ncut, until `n_segments` of the (P,) `counted` parts stand.

    Returns (P,) bool: the parts that stand then, counted or not.
    """
    require_shape(tree.parents.shape, ncuts=ncuts, counted=counted)
    by_parent = np.argsort(tree.parents, kind="stable")
    bounds = np.searchsorted(tree.parents[by_parent], np.arange(-1, len(ncuts) + 1))
    queue = [(ncuts[root], root) for root in by_parent[: bounds[1]]]
    heapq.heapify(queue)
    count = counted[tree.parents < 0].sum()
    while count < n_segments and queue[0][0] < np.inf:
        _, part = heapq.heappop(queue)
        children = by_parent[bounds[part + 1] : bounds[part + 2]]
        count += counted[children].sum() - counted[part]
        for child in children:
            heapq.heappush(queue, (ncuts[child], child))
    standing = np.zeros(len(ncuts), bool)
    standing[[part for _, part in queue]] = True
    return standing


def _subgraph(graph: Graph, nodes: np.ndarray, kept: np.ndarray) -> tuple[Graph, np.ndarray]:
    """The graph on `kept`, whole connected parts, in that order; and those nodes' original numbers."""
    numbers = np.full(graph.n_nodes, -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    graph = graph.renumber(numbers)
    return graph if len(kept) == len(numbers) else graph.select(graph.first >= 0), nodes[kept]
