import numpy as np
import pytest

from ecpn_jax.inference.closing import close_grains
from ecpn_jax.inference.fusion import fuse
from ecpn_jax.inference.maps import DIAMETERS_PX, level_of
from ecpn_jax.metrics import score_instances
from ecpn_jax.models.ecpn import DEPTH, SIZE
from ecpn_jax.simulation import fabric

DISC = (np.hypot(*np.indices((240, 240)) - 119.5) < 100).astype(int)
BED = fabric(3, shape=(240, 240), rock="quartzite", grain_size_px=24)


def fused_grains(coarse, fine):
    fuse(coarse, fine, 0.5)
    return close_grains(fine, 0.5)


def covering(truth, labels):
    return score_instances(truth, labels)["covering"]


def test_small_grains_come_from_the_fine_pass_alone(ideal_maps):
    truth = 1 + np.arange(100).reshape(10, 10).repeat(24, 0).repeat(24, 1)
    fine = ideal_maps(truth)
    fuse(ideal_maps(truth[::2, ::2]), fine, 0.5)
    np.testing.assert_array_equal(fine, ideal_maps(truth))


def test_a_large_grain_stays_whole_though_the_fine_pass_sees_a_crack(ideal_maps):
    cracked = DISC * (1 + (np.arange(240) > 100))
    fine = ideal_maps(cracked)
    assert covering(DISC, fused_grains(ideal_maps(DISC[::2, ::2]), fine)) > 0.97
    assert DIAMETERS_PX[fine[SIZE, 120, 120]] == pytest.approx(200, rel=0.07)


def test_many_confident_grains_outvote_one_coarse_grain(ideal_maps):
    assert covering(BED * DISC, fused_grains(ideal_maps(DISC[::2, ::2]), ideal_maps(BED * DISC))) > 0.9


def test_as_many_doubtful_ones_are_only_its_texture(ideal_maps):
    mottled = ideal_maps(BED * DISC)
    mottled[DEPTH] = mottled[DEPTH].clip(level_of(0.3), level_of(0.6))
    assert close_grains(mottled, 0.5).max() > 30
    assert covering(DISC, fused_grains(ideal_maps(DISC[::2, ::2]), mottled)) > 0.97


def test_confident_inclusions_that_fill_little_of_it_do_not_outvote_it(ideal_maps):
    dots = np.pad(np.ones((12, 12), int), 9)
    inclusions = np.pad(np.kron(1 + np.arange(16).reshape(4, 4), dots), 60)
    assert covering(DISC, fused_grains(ideal_maps(DISC[::2, ::2]), ideal_maps(inclusions))) > 0.97


def test_a_packed_patch_stands_though_it_fills_little_of_the_coarse_grain(ideal_maps):
    host = np.pad(np.ones((340, 340), int), 10)
    truth = host.copy()
    truth[40:160, 40:160] = 2 + np.arange(36).reshape(6, 6).repeat(20, 0).repeat(20, 1)
    labels = fused_grains(ideal_maps(host[::2, ::2]), ideal_maps(truth * (truth > 1)))
    assert score_instances(truth, labels)["f1"] > 0.95
    assert covering(truth, labels) > 0.8


def test_a_lone_confident_grain_stands_where_the_coarse_pass_found_none(ideal_maps):
    truth = np.zeros((240, 240), int)
    truth[:60, :60], truth[150:170, 150:170] = 1, 2
    labels = fused_grains(ideal_maps(truth[::2, ::2] * (truth[::2, ::2] == 1)), ideal_maps(truth))
    assert score_instances(truth, labels)["ap90"] == 1
