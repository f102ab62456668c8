"""The size of the largest matching in a bipartite graph, from a matching that is nearly as large.

SciPy's own matching can stall, and its maximum flow goes over the whole graph for every length of path.
Here one search finds paths of all lengths, and the next looks only at what that one could reach.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

_NEARLY_ALL = 0.9


def largest_matching(graph: sparse.csr_array, partners: np.ndarray) -> int:
    """`partners` is the matching to start from: for each column its row, or -1."""
    size, partners = int(np.count_nonzero(partners >= 0)), partners.copy()
    idle_searches = 0  # in a row, that ruled out little
    while True:
        reached, parents, columns = _search(graph, partners)
        n_rows = graph.shape[0]
        ends = reached[reached >= n_rows]
        if not len(ends):
            return size
        # The trees share no node, so each can be rematched along its path to its nearest free column.
        nodes = ends[np.unique(_roots(parents)[ends], return_index=True)[1]]
        size += len(nodes)
        while len(nodes):
            partners[columns[nodes]] = parents[nodes]
            nodes = parents[nodes]
            nodes = nodes[parents[nodes] != nodes]
        rows = reached[reached < n_rows]
        idle_searches = idle_searches + 1 if len(rows) > _NEARLY_ALL * n_rows else 0
        if idle_searches < 2:  # else neither side has much to drop
            graph, partners = _transposed(graph, partners, rows, columns[reached])


def _search(graph: sparse.csr_array, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree from each free row, going from a row to its columns, and from those to their partners.

    The nodes are the rows, each with the column that it has, and then the free columns. Returns the nodes
    that were reached, nearest first; each node's parent, or itself; and each node's column, or -1.
    """
    n_rows, free = graph.shape[0], np.flatnonzero(partners < 0)
    source, node_of = n_rows + len(free), partners.copy()
    node_of[free] = np.arange(n_rows, source)
    columns = np.full(source, -1)
    columns[node_of] = np.arange(len(partners))
    heads = np.concatenate([node_of.take(graph.indices), np.flatnonzero(columns < 0)], dtype=np.int32)
    starts = np.concatenate([graph.indptr, np.full(len(free), graph.nnz), [len(heads)]], dtype=np.int32)
    network = sparse.csr_array((np.ones(len(heads)), heads, starts), shape=(source + 1, source + 1))
    reached, parents = csgraph.breadth_first_order(network, source)
    parents = parents[:source]
    return reached[1:], np.where((parents < 0) | (parents == source), np.arange(source), parents), columns


def _roots(parents: np.ndarray) -> np.ndarray:
    while not np.array_equal(higher := parents.take(parents), parents):
        parents = higher
    return parents


def _transposed(
    graph: sparse.csr_array, partners: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """These rows and columns, with sides swapped: the next search then drops what leads to no free column."""
    rows, columns = np.sort(rows), np.sort(columns[columns >= 0])
    matched = np.flatnonzero(partners[columns] >= 0)
    swapped = np.full(graph.shape[0], -1, np.int32)
    swapped[partners[columns[matched]]] = matched
    return graph[rows].T.tocsr()[columns], swapped[rows]
