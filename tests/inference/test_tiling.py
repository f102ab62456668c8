import numpy as np
import pytest

from ecpn_jax import Stack
from ecpn_jax.inference.maps import LEVELS_PER_LOGIT, LOGITS
from ecpn_jax.inference.tiling import Network, Pass, Runner, spans
from ecpn_jax.models import PRESETS
from ecpn_jax.workers import Threads


def pointwise(calls, batch=1):
    """A network whose logits are a ramp of the red level."""

    def run(frames, ramps):
        calls.append(frames.shape)
        logits = np.einsum("nhw,nh,nw->nhw", frames[:, 0, ..., 0] / 16 - 8, ramps[:, 0], ramps[:, 1])
        return np.rint(LEVELS_PER_LOGIT * logits[:, None]).astype("i1").repeat(4, axis=1)

    return Network(run, batch)


def predicted(network, stack):
    with Threads(3) as threads:
        return Pass(Runner(network, PRESETS["tiny"], 128, threads), stack).start().maps()


@pytest.mark.parametrize("overlap_px", [6, 32])
def test_weights_add_up_to_one_at_any_length(overlap_px):
    for length in [1, 255, 256, 257, *np.random.default_rng(0).integers(258, 5000, 40)]:
        total = np.zeros(length)
        for place, weights in spans(length, 256, overlap_px):
            total[place] += weights
        np.testing.assert_allclose(total, 1, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (31, 300), (128, 128), (333, 401)])
@pytest.mark.parametrize("batch", [1, 5])
def test_tiles_of_one_shape_rebuild_a_pointwise_function(shape, batch):
    calls = []
    photo = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype="u1")
    maps = predicted(pointwise(calls, batch), Stack(photo))
    np.testing.assert_allclose(LOGITS[maps[2]], photo[..., 0] / 16 - 8, atol=0.17)
    assert {shape[1:] for shape in calls} == {(1, 128, 128, 3)}
    assert sum(shape[0] != batch for shape in calls) <= 1


def test_masked_tiles_are_not_run():
    calls, wanted = [], np.zeros((900, 900), bool)
    wanted[5, 5] = True
    stack = Stack(np.zeros((900, 900, 3), "u1"), mask=wanted)
    maps = predicted(pointwise(calls), stack)
    assert (len(calls), LOGITS[maps[0, 5, 5]]) == (1, -8)
