import numpy as np
import pytest

from ecpn_jax.inference.confidence import confidence
from ecpn_jax.inference.maps import level_of
from ecpn_jax.models.ecpn import EDGE
from ecpn_jax.simulation import fabric

PAIR = np.pad(np.repeat([[1, 2]], 30, axis=1).repeat(30, axis=0), 5)


def test_grains_that_fit_sure_maps_are_likely(ideal_maps):
    truth = fabric(0, shape=(200, 260), rock="loose_sand", grain_size_px=36)
    assert np.median(confidence(ideal_maps(truth), truth)) > 0.9


def test_a_grain_that_spans_many_is_near_certainly_wrong(ideal_maps):
    bed = fabric(0, shape=(200, 260), rock="quartzite", grain_size_px=24)
    assert confidence(ideal_maps(bed), np.pad(np.ones((180, 240), int), 10)) < 0.1


def test_half_a_grain_is_less_sure_than_a_whole_one(ideal_maps):
    assert (confidence(ideal_maps(PAIR.clip(max=1)), PAIR) < confidence(ideal_maps(PAIR), PAIR)).all()


def test_with_edges_alone_it_is_the_chance_of_no_edge():
    maps = np.full((1, *PAIR.shape), level_of(0.5), "u1")
    maps[EDGE, PAIR == 2] = level_of(0.1)
    assert confidence(maps, PAIR) == pytest.approx([0.5, 0.9], abs=0.01)
