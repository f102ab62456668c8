import chex
import jax
import numpy as np
import pytest
from scipy import ndimage

from ecpn_jax.training.losses import compound_loss
from ecpn_jax.training.optimizer import OptimizerConfig, warm_restarts

RNG = np.random.default_rng(0)
LOGITS, EDGE, LABELLED = 3 * RNG.normal(size=(9, 11)), RNG.random((9, 11)) < 0.1, RNG.random((9, 11)) < 0.7
DISTANCE = ndimage.distance_transform_edt(~EDGE)


def by_loop(with_distance):
    share, total = EDGE[LABELLED].mean(), 0
    for logit, edge, distance in zip(LOGITS[LABELLED], EDGE[LABELLED], DISTANCE[LABELLED], strict=True):
        right = 1 / (1 + np.exp(-logit if edge else logit))
        total -= ((1 - share if edge else share) + with_distance / max(distance, 1)) * np.log(right)
    return total / LABELLED.sum()


class TestCompoundLoss(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_it_equals_a_float64_loop(self):
        for distance in (DISTANCE, None):
            loss = self.variant(compound_loss)(LOGITS, EDGE, distance, labelled=LABELLED)
            assert float(loss) == pytest.approx(by_loop(distance is not None), rel=1e-5)

    @chex.variants(with_jit=True, without_jit=True)
    def test_unlabelled_pixels_get_no_gradient(self):
        gradient = self.variant(jax.grad(compound_loss))(LOGITS, EDGE, DISTANCE, labelled=LABELLED)
        np.testing.assert_array_equal(gradient != 0, LABELLED)


def test_a_distance_map_that_would_only_broadcast_is_refused():
    with pytest.raises(AssertionError, match="different shapes"):
        compound_loss(LOGITS, EDGE, DISTANCE[:1])


def test_no_edges_and_no_labels_are_finite():
    nothing, far = np.zeros((9, 11), bool), np.full((9, 11), np.inf)
    assert 0 < jax.jit(compound_loss)(LOGITS, nothing, far) < 1
    assert jax.jit(compound_loss)(LOGITS, EDGE, DISTANCE, labelled=nothing) == 0


def test_the_papers_restarts_equal_the_closed_form():
    config = OptimizerConfig(1e-6, 1e-9, first_cycle_epochs=3, cycle_growth=2, warmup_steps=0)
    epochs, restarts = np.arange(1200) / 10, np.array([0, 3, 9, 21, 45, 93, 189])
    cycle = restarts.searchsorted(epochs, "right") - 1
    wanted = (
        1e-9 + (1e-6 - 1e-9) * (1 + np.cos(np.pi * (epochs - restarts[cycle]) / np.diff(restarts)[cycle])) / 2
    )
    np.testing.assert_allclose(jax.jit(warm_restarts(config, 1200, 120))(np.arange(1200)), wanted, atol=1e-12)


@pytest.mark.parametrize("steps", [100, 301, 3000])
def test_the_default_schedule_ends_on_a_cycles_boundary(steps):
    assert jax.jit(warm_restarts(OptimizerConfig(), steps, 3))(steps - 1) < 3e-6
