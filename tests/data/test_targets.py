import jax
import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.data.canvas import DRAWN_EDGE, OUTSIDE
from ecpn_jax.data.targets import distance_to, draw_targets, edge_mask
from ecpn_jax.simulation import fabric


@pytest.mark.parametrize("density", [0.001, 0.02, 0.5])
def test_distances_equal_scipys(density):
    mask = np.random.default_rng(0).random((45, 61)) < density
    np.testing.assert_allclose(jax.jit(distance_to)(mask), ndimage.distance_transform_edt(~mask), rtol=1e-6)


def test_edges_equal_scikit_images_thick_boundaries():
    labels = fabric(0, shape=(48, 64), grain_size_px=14)
    np.testing.assert_array_equal(jax.jit(edge_mask)(labels), find_boundaries(labels, connectivity=2))


def test_only_a_grains_own_side_of_an_unlabelled_area_is_an_edge():
    row = [0, -1, -1, 5, 5, 5, OUTSIDE, 6, DRAWN_EDGE, 7]
    assert jax.jit(edge_mask)(np.array([row]))[0].tolist() == [0, 0, 0, 1, 0, 0, 0, 0, 1, 0]


def test_a_patch_without_edges_has_finite_targets():
    targets = jax.jit(draw_targets)(np.ones((8, 8), int), np.full((8, 8), 128.0))
    assert np.isinf(targets.distance_px).all()
    assert (targets.depth == 1).all()
    assert (targets.size == 2).all()
