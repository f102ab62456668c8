"""The normalized cut's eigenproblem, solved for every connected part of a graph at once, in float64.

Nodes are sorted by part, and `counts` gives the number in each, so a per-part sum is one `np.add.reduceat`.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from classical.checks import require_shape
from classical.graphs import Graph, sum_by


def fiedler_vectors(
    graph: Graph,
    self_weights: np.ndarray,
    counts: np.ndarray,
    *,
    blocks: np.ndarray | None = None,
    tolerance: float = 0.03,
    max_rounds: int = 30,
) -> np.ndarray:
    """Equation 5: within each part, the y of (D - W) y = lambda D y with the second smallest lambda. (N,).

    Runs LOBPCG from a fixed start. It cannot fail: after `max_rounds` it returns the best vectors so far, and
    any vector gives a valid cut.

    Args:
      graph: W off its diagonal.
      self_weights: (N,) W's diagonal.
      counts: the number of nodes in each connected part.
      blocks: (N,) small groups of nodes, whose graph is factorised in place of one too large for that.
      tolerance: the residual to reach, relative to lambda.
    """
    require_shape(("parts",), counts=counts)
    require_shape((graph.n_nodes,), blocks=blocks)
    starts = np.cumsum(counts) - counts
    ties = graph.degrees()
    root = np.sqrt(ties + self_weights)
    upper = sparse.csr_array((graph.weights, (graph.first, graph.second)), (graph.n_nodes,) * 2)
    lower = upper.T
    solve = _preconditioner(graph, ties, root**2, blocks, counts)

    def laplacian(z: np.ndarray) -> np.ndarray:  # normalised: acts on z = D^(1/2) y
        y = z / root
        return (ties * y - upper @ y - lower @ y) / root

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.add.reduceat(a * b, starts)

    def orthonormal(z: np.ndarray, *others: np.ndarray) -> np.ndarray:
        """The unit part of z that is new; zero in a part that the others already span."""
        before = dot(z, z)
        for other in others:
            z = z - dot(z, other).repeat(counts) * other
        after = dot(z, z)
        return z * np.where(after > 1e-16 * before, np.maximum(after, 1e-300) ** -0.5, 0).repeat(counts)

    trivial = orthonormal(root)
    x = np.random.default_rng(0).standard_normal(graph.n_nodes)
    for _ in range(2):
        x = orthonormal(root * solve(root * orthonormal(x, trivial)), trivial)
    lx, p, lp = laplacian(x), np.zeros_like(x), np.zeros_like(x)
    for _ in range(max_rounds):
        value = dot(x, lx)
        residual = lx - value.repeat(counts) * x
        unsettled = dot(residual, residual) > (tolerance * value) ** 2
        if not unsettled.any():
            break
        u = orthonormal(root * solve(root * residual) * unsettled.repeat(counts), trivial, x, p)
        lu = laplacian(u)
        # The best combination of the vector x, the preconditioned residual u and the last direction p.
        small = np.zeros((len(counts), 3, 3))
        small[:, 0, 0], small[:, 1, 0], small[:, 2, 0], small[:, 2, 1] = (
            value,
            dot(u, lx),
            dot(p, lx),
            dot(p, lu),
        )
        for k, own in ((1, dot(u, lu)), (2, dot(p, lp))):
            small[:, k, k] = np.where(own > 0, own, 3)  # an absent direction must lose: lambda is at most 2
        keep, along_u, along_p = np.linalg.eigh(small)[1][:, :, 0].T
        turn = np.hypot(along_u, along_p)
        shares = np.stack([along_u, along_p]) / np.maximum(turn, 1e-300)
        keep, turn, along_u, along_p = np.vstack([keep, turn, shares]).repeat(counts, axis=1)
        step, l_step = along_u * u + along_p * p, along_u * lu + along_p * lp
        x, p = keep * x + turn * step, keep * step - turn * x
        lx, lp = keep * lx + turn * l_step, keep * l_step - turn * lx
    return x / root


def coarse_fiedler_vectors(
    graph: Graph, self_weights: np.ndarray, counts: np.ndarray, blocks: np.ndarray
) -> np.ndarray:
    """As `fiedler_vectors`, but with one value for all of a part's nodes that share one of (N,) `blocks`."""
    groups = _groups_within_parts(blocks, counts)
    coarse = graph.contract(groups)
    within = sum_by(groups, graph.degrees() + self_weights) - coarse.degrees()
    coarse_counts = np.diff(np.maximum.accumulate(groups)[np.cumsum(counts) - 1], prepend=-1)
    return fiedler_vectors(coarse, within, coarse_counts)[groups]


def best_splits(
    graph: Graph,
    self_weights: np.ndarray,
    counts: np.ndarray,
    y: np.ndarray,
    sizes: np.ndarray,
    smallest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Try every splitting point along `y` in each part, and keep the one with the least Ncut (equation 2).

    Returns each node's side, (N,) bool, and each part's Ncut: infinite where no split leaves both sides a
    summed size of the part's `smallest`.
    """
    require_shape((graph.n_nodes,), y=y, sizes=sizes)
    starts, n_nodes = np.cumsum(counts) - counts, graph.n_nodes
    order = np.lexsort((y, np.arange(len(counts)).repeat(counts)))
    rank = np.empty(n_nodes, np.int32)
    rank[order] = np.arange(n_nodes)

    def up_to_and_past(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        running = np.cumsum(values)
        up_to = running - (running - values)[starts].repeat(counts)
        return up_to, up_to[starts + counts - 1].repeat(counts) - up_to

    degrees = graph.degrees()
    # A node that crosses over cuts all its edges, except that it mends those to nodes that crossed before.
    mended = sum_by(np.maximum(rank[graph.first], rank[graph.second]), graph.weights, n_nodes)
    cut = np.maximum(up_to_and_past(degrees[order] - 2 * mended)[0], 0)
    volume_a, volume_b = up_to_and_past((degrees + self_weights)[order])
    valid = (np.minimum(*up_to_and_past(sizes[order])) >= smallest.repeat(counts)) & (volume_b > 0)
    ncuts = np.where(valid, cut / volume_a + cut / np.where(valid, volume_b, 1), np.inf)
    least = np.minimum.reduceat(ncuts, starts)
    point = np.minimum.reduceat(np.where(ncuts == least.repeat(counts), np.arange(n_nodes), n_nodes), starts)
    return rank > point.repeat(counts), least


def _preconditioner(
    graph: Graph, ties: np.ndarray, degrees: np.ndarray, blocks: np.ndarray | None, counts: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Roughly the inverse of D - W."""
    if blocks is None:
        diagonal = ties + 1e-9 * degrees  # D - W itself is singular
        nodes = np.arange(graph.n_nodes)
        rows, columns = (np.concatenate([*ends, nodes]) for ends in (graph[:2], graph[1::-1]))
        matrix = sparse.csc_array(
            (np.concatenate([-graph.weights, -graph.weights, diagonal]), (rows, columns))
        )
        return splu(
            matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, panel_size=1, options={"SymmetricMode": True}
        ).solve
    groups = _groups_within_parts(blocks, counts)
    coarse = graph.contract(groups)
    solve = _preconditioner(coarse, coarse.degrees(), sum_by(groups, degrees), None, counts)
    return lambda residual: solve(sum_by(groups, residual))[groups] + residual / ties


def _groups_within_parts(blocks: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Number the pieces of blocks that lie in different parts separately, in the order of the parts."""
    part = np.arange(len(counts)).repeat(counts)
    return np.unique(part * (blocks.max() + 1) + blocks, return_inverse=True)[1]
