import itertools

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import linalg

from classical.affinities import OFFSETS, pixel_affinities, pixel_graph
from classical.colour import to_hsv_cone
from classical.cuts import best_leaves, cut_tree
from classical.graphs import Graph
from classical.spectral import best_splits, coarse_fiedler_vectors, fiedler_vectors


def as_graph(matrix):
    first, second = np.nonzero(np.triu(matrix, 1))
    return Graph(first, second, matrix[first, second], len(matrix)), matrix.diagonal()


def random_affinity(seed, n_nodes):
    points = np.random.default_rng(seed).random((n_nodes, 2)) * (3, 1)
    return np.exp(-((points[:, None] - points) ** 2).sum(axis=-1) / 0.1)


def dense_fiedler(matrix):
    degrees = np.diag(matrix.sum(axis=1))
    return linalg.eigh(degrees - matrix, degrees)[1][:, 1]


def ncut_value(matrix, side):
    cut = matrix[side][:, ~side].sum()
    return cut / matrix[side].sum() + cut / matrix[~side].sum()


def cosine(one, other):
    return abs(one @ other) / np.linalg.norm(one) / np.linalg.norm(other)


def equation_6(features):
    """The affinity of each pixel, in reading order, to each later one. (pixels, pixels)."""
    pixels = list(np.ndindex(features.shape[1:]))
    matrix = np.zeros((len(pixels), len(pixels)))
    for (row, i), (column, j) in itertools.combinations(enumerate(pixels), 2):
        if (apart := np.subtract(i, j) @ np.subtract(i, j)) < 3**2:
            unlike = ((features[:, *i].astype(float) - features[:, *j]) ** 2).sum()
            matrix[row, column] = np.exp(-unlike / 0.07**2) * np.exp(-apart / 4**2)
    return matrix


class TestPixelAffinities(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_they_are_equation_6(self):
        features = np.random.default_rng(0).random((3, 6, 7), np.float32) / 8
        found = np.zeros((6, 7, 6, 7))
        for (k, y, x), affinity in np.ndenumerate(self.variant(pixel_affinities)(features)):
            dy, dx = OFFSETS[k]
            if y + dy < 6 and 0 <= x + dx < 7:
                found[y, x, y + dy, x + dx] = affinity
        np.testing.assert_allclose(found.reshape(42, 42), equation_6(features), rtol=1e-4)


def test_pixel_graph_is_equation_6():
    frames = np.random.default_rng(0).integers(100, 130, (1, 3, 6, 7), np.uint8)
    pixels = np.arange(42).reshape(6, 7)  # the first pixel is masked out
    expected = equation_6(to_hsv_cone(frames[0]))[1:, 1:]
    graph, found = pixel_graph(frames, pixels), np.zeros((41, 41))
    found[graph.first, graph.second] = graph.weights
    np.testing.assert_allclose(found, expected + 1e-4 * (expected > 0), rtol=1e-4)


def test_affinities_have_a_gradient():
    features = jnp.asarray(np.random.default_rng(0).random((3, 8, 8), np.float32))

    def total(delta_i):
        return pixel_affinities(features, delta_i=delta_i).sum()

    assert float(jax.grad(total)(0.5)) == pytest.approx(float(total(0.51) - total(0.49)) / 0.02, rel=1e-2)


@pytest.mark.parametrize("blocks", [None, np.arange(165) // 4], ids=["factorised", "blocks"])
def test_eigenvectors_and_cuts_match_a_dense_solve(blocks):
    counts = np.array([60, 2, 3, 100])
    matrices = [random_affinity(seed, count) + 1e-3 for seed, count in enumerate(counts)]
    problem = *as_graph(linalg.block_diag(*matrices)), counts
    y = fiedler_vectors(*problem, blocks=blocks, tolerance=1e-6, max_rounds=300)
    side, ncuts = best_splits(*problem, y, np.ones(165), np.ones(4))
    for matrix, nodes, ncut in zip(matrices, np.split(np.arange(165), counts.cumsum()), ncuts, strict=False):
        expected = dense_fiedler(matrix)
        assert cosine(y[nodes], expected) == pytest.approx(1, abs=1e-8)
        assert ncut == pytest.approx(min(ncut_value(matrix, expected > t) for t in np.sort(expected)[:-1]))
        assert ncut == pytest.approx(ncut_value(matrix, side[nodes]))


def test_default_tolerance_and_the_coarse_graph_are_near_the_dense_solve():
    matrix = random_affinity(0, 200)
    expected, problem = dense_fiedler(matrix), (*as_graph(matrix), np.array([200]))
    assert cosine(fiedler_vectors(*problem), expected) > 0.999
    assert cosine(coarse_fiedler_vectors(*problem, expected.argsort().argsort() // 5), expected) > 0.99


def test_a_solver_stopped_early_still_gives_a_true_cut():
    matrix = random_affinity(0, 50)
    problem = *as_graph(matrix), np.array([50])
    side, ncuts = best_splits(*problem, fiedler_vectors(*problem, max_rounds=0), np.ones(50), np.array([5]))
    assert 5 <= side.sum() <= 45
    assert ncuts[0] == pytest.approx(ncut_value(matrix, side))


@pytest.mark.parametrize("most_nodes", [np.inf, 15])
@pytest.mark.parametrize(("n_segments", "expected"), [(1, "0001"), (3, "0012"), (4, "0123")])
def test_the_weakest_link_is_cut_first_and_loose_parts_before_any(n_segments, expected, most_nodes):
    matrix = linalg.block_diag(*[np.ones((10, 10))] * 4)
    matrix[9, 10], matrix[19, 20] = 0.5, 0.01
    tree, ncuts = cut_tree(*as_graph(matrix), np.ones(40), smallest=3, most_nodes=most_nodes)
    labels = tree.labels(best_leaves(tree, ncuts, np.ones(len(ncuts), bool), n_segments))
    wanted = np.repeat(list(expected), 10)
    np.testing.assert_array_equal(labels[:, None] == labels, wanted[:, None] == wanted)
