import numpy as np
import pytest
from skimage import measure, segmentation

from classical.graphs import Graph
from classical.merging import merge_breadth_first, merge_tree
from classical.regions import basins, connect, region_borders, region_means, region_moments
from classical.selection import fill_holes, join_unparted


def patchwork(seed):
    return connect(np.random.default_rng(seed).integers(0, 4, (9, 11)))


def same_partition(one, other):
    return len(set(zip(one.flat, other.flat, strict=True))) == len(np.unique(one)) == len(np.unique(other))


def members(tree):
    """(parts, nodes) bool, by walking up from each node."""
    inside = np.zeros((len(tree.parents), len(tree.leaves)), bool)
    for node, part in enumerate(tree.leaves):
        while part >= 0:
            inside[part, node], part = True, tree.parents[part]
    return inside


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (30, 40)])
def test_connect_matches_scikit_image(shape):
    labels = np.random.default_rng(0).integers(0, 3, shape)
    np.testing.assert_array_equal(connect(labels), measure.label(labels, connectivity=1))


def test_small_pieces_join_a_neighbour():
    joined = connect(np.random.default_rng(0).integers(1, 5, (30, 40)), smallest_px=10)
    assert np.bincount(joined.ravel())[1:].min() >= 10
    np.testing.assert_array_equal(joined, measure.label(joined, connectivity=1))


@pytest.mark.parametrize("step", [1, 2**27], ids=["few nodes", "too many to pack with their places"])
def test_contracting_sums_parallel_edges(step):
    rng = np.random.default_rng(0)
    (first, second), weights, groups = rng.integers(20, size=(2, 90)), rng.random(90), np.arange(20) % 7
    expected = np.zeros((7, 7))
    np.add.at(expected, (groups[first], groups[second]), weights)
    expected = np.triu(expected + expected.T, 1)
    found = Graph(first, second, weights, 20).contract(groups * step)
    np.testing.assert_array_equal(found[:2], step * np.array(expected.nonzero()))
    np.testing.assert_allclose(found.weights, expected[expected > 0])


def test_basins_match_a_watershed_away_from_its_ridges():
    y, x = np.indices((60, 60))
    relief = np.cos(y / 3.1) + np.cos(x / 4.3)
    found, expected = basins(relief), segmentation.watershed(relief)
    inner = ~segmentation.find_boundaries(expected)
    assert same_partition(found[inner], expected[inner])


def test_a_flat_is_one_basin_and_the_mask_none():
    mask = np.indices((20, 30))[1] != 10
    np.testing.assert_array_equal(basins(np.zeros(mask.shape), mask=mask), measure.label(mask))


@pytest.mark.parametrize("seed", range(3))
def test_region_statistics_match_loops(seed):
    labels, plane = patchwork(seed), np.random.default_rng(seed).random((9, 11), np.float32)
    moments, means = region_moments(labels), region_means(labels, [plane])
    for node in range(labels.max()):
        y, x = np.nonzero(labels == node + 1)
        assert moments[:, node] == pytest.approx([len(y), y.sum(), x.sum(), y @ y, x @ x, x @ y])
        assert means[0, node] == pytest.approx(plane[y, x].mean(), rel=1e-5)
    expected = {}
    for here in np.ndindex(labels.shape):
        for there in ((here[0] + 1, here[1]), (here[0], here[1] + 1)):
            if there[0] < 9 and there[1] < 11 and 0 != labels[here] != labels[there] != 0:
                pair = tuple(sorted((labels[here] - 1, labels[there] - 1)))
                expected[pair] = expected.get(pair, 0) + np.array([1, max(plane[here], plane[there])])
    borders = region_borders(labels, plane)
    assert list(zip(borders.first, borders.second, strict=True)) == sorted(expected)
    np.testing.assert_allclose(borders.weights.T, [expected[pair] for pair in sorted(expected)], rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_tree_sums_and_best_parts_match_recursion(seed):
    rng, labels = np.random.default_rng(seed), patchwork(seed)
    borders, areas = region_borders(labels, rng.random(labels.shape)), region_moments(labels)[0]
    tree = merge_tree(borders, areas, rng.random((3, len(areas))))
    inside = members(tree)
    assert (tree.parents < 0).sum() == measure.label(labels > 0, connectivity=1).max()
    np.testing.assert_allclose(tree.totals(areas[None])[0], inside @ areas)
    leaving = inside[:, borders.first] != inside[:, borders.second]
    np.testing.assert_allclose(tree.rims(borders), borders.weights @ leaving.T, atol=1e-4)

    worth = rng.normal(size=len(inside)) * inside.sum(axis=1)

    def most(part):
        within = sum(most(child) for child in np.flatnonzero(tree.parents == part))
        return max(within, worth[part]) if part >= 0 else within

    chosen = tree.best_parts(worth)
    assert inside[chosen].sum(axis=0).max() == 1
    assert worth[chosen].sum() == pytest.approx(most(-1))


def chain(n_nodes):
    return Graph(np.arange(n_nodes - 1), np.arange(1, n_nodes), np.ones((2, n_nodes - 1)), n_nodes)


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0, [0, 0, 1, 2]), (0.2, [0, 0, 0, 1]), (1, [0, 0, 0, 0])]
)
def test_breadth_first_threshold_lies_between_the_least_and_greatest_distance(threshold, expected):
    assert (
        merge_breadth_first(chain(4), np.array([[0.0, 1, 3, 14]]), threshold=threshold).tolist() == expected
    )


def test_best_first_joins_like_colours_before_unlike():
    tree = merge_tree(chain(4), np.ones(4), np.array([[0.0, 1, 200, 201]]))
    assert members(tree)[tree.parents == 0].astype(int).tolist() == [[0, 0, 1, 1], [1, 1, 0, 0]]


def test_a_flat_area_merges_in_few_rounds():
    assert len(merge_tree(chain(2000), np.ones(2000), np.zeros((1, 2000))).generations) < 40


def test_grains_with_no_outline_between_them_are_joined():
    borders = chain(4)._replace(weights=np.array([[10, 10, 10], [0, 1, 9.0]]))
    assert join_unparted(np.array([0, 1, 2, 3]), borders).tolist() == [0, 1, 1, 2]


def test_holes_are_filled_but_not_the_ground_around_a_grain():
    filled = fill_holes(np.array([0, 2, 1]), chain(3), np.array([500.0, 100, 5]))
    assert filled.tolist() == [0, 1, 1]
