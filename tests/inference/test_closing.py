import numpy as np
import pytest
from skimage.measure import label

from ecpn_jax.inference import closing
from ecpn_jax.inference.closing import close_grains
from ecpn_jax.inference.maps import level_of
from ecpn_jax.metrics import score_instances
from ecpn_jax.models.ecpn import DEPTH, EDGE, INSIDE
from ecpn_jax.simulation import fabric


@pytest.mark.parametrize("seed", range(3))
def test_ideal_maps_give_back_their_grains_connected_and_numbered(ideal_maps, seed):
    truth = fabric(seed, shape=(200, 260), grain_size_px=36)
    labels = close_grains(ideal_maps(truth), 0.5)
    assert score_instances(truth, labels)["pq"] > 0.9
    assert label(labels, connectivity=1).max() == labels.max() == len(np.unique(labels[labels > 0]))


def test_edges_alone_close_across_a_gap(ideal_maps):
    truth = 1 + (np.indices((40, 60))[1] >= 30)
    edges = ideal_maps(truth)[:1]
    assert score_instances(truth, close_grains(edges, 0.5))["f1"] == 1
    maps = ideal_maps(truth)
    maps[EDGE, 18:21] = 0
    assert score_instances(truth, close_grains(maps, 0.5))["f1"] == 1


def test_two_seeds_with_no_edge_between_are_one_grain_and_inclusions_belong_to_it(ideal_maps):
    maps = ideal_maps(np.pad(np.ones((30, 60), int), 5))
    maps[DEPTH, :, 33:37] = 0
    maps[INSIDE, 18:22, 15:19] = 0
    np.testing.assert_array_equal(close_grains(maps, 0.5), np.pad(np.ones((30, 60)), 5))


def test_a_grain_does_not_flood_the_seedless_matrix_beyond_its_outline(ideal_maps):
    truth = np.pad(np.repeat([[1, 2]], 30, axis=1).repeat(30, axis=0), 5)
    maps = ideal_maps(truth)
    maps[DEPTH, truth == 2] = level_of(0.2)
    assert np.mean(close_grains(maps, 0.5) == (truth == 1)) > 0.98


def test_blocks_and_strips_leave_no_seams(ideal_maps, monkeypatch):
    maps = ideal_maps(fabric(1, shape=(300, 340), rock="lithic_sandstone", grain_size_px=40))
    whole = close_grains(maps, 0.5)
    monkeypatch.setattr(closing, "_BLOCK_PX", 70)
    monkeypatch.setattr(closing, "_HALO_PX", 30)
    monkeypatch.setattr("ecpn_jax.strips._STRIP_PIXELS", 5000)
    pieces = close_grains(maps, 0.5)
    assert pieces.max() == whole.max()
    assert np.mean(pieces == whole) > 0.995


def test_nothing_lies_outside_the_mask(ideal_maps):
    mask = np.ones((40, 40), bool)
    mask[18:22, 18:22] = False
    labels = close_grains(ideal_maps(np.pad(np.ones((30, 30), int), 5)), 0.5, mask)
    assert (labels.max(), labels[~mask].max()) == (1, 0)
