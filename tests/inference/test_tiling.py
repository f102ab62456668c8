import numpy as np
import pytest

from ecpn_jax import Stack
from ecpn_jax.inference.maps import LOGITS
from ecpn_jax.inference.tiling import predict_tiles, spans
from ecpn_jax.models import PRESETS


def test_weights_add_up_to_one_at_any_length():
    for length in [1, 255, 256, 257, *np.random.default_rng(0).integers(258, 5000, 40)]:
        total = np.zeros(length)
        for place, weights in spans(length, 256):
            total[place] += weights
        np.testing.assert_allclose(total, 1, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (31, 300), (128, 128), (333, 401)])
def test_tiles_of_one_shape_rebuild_a_pointwise_function(shape):
    def network(frames):
        assert frames.shape == (1, 128, 128, 3)
        return np.stack([frames[0, ..., 0] / 16 - 8] * 4)

    photo = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype="u1")
    maps = predict_tiles(network, PRESETS["tiny"], 128, Stack(photo))
    np.testing.assert_allclose(LOGITS[maps[2]], photo[..., 0] / 16 - 8, atol=0.17)


def test_masked_tiles_are_not_run():
    calls, wanted = [], np.zeros((900, 900), bool)
    wanted[5, 5] = True
    stack = Stack(np.zeros((900, 900, 3), "u1"), mask=wanted)
    maps = predict_tiles(lambda x: calls.append(x) or np.ones((4, 128, 128)), PRESETS["tiny"], 128, stack)
    assert (len(calls), LOGITS[maps[0, 5, 5]]) == (1, 1)
