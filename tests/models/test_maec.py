import functools

import chex
import jax
import numpy as np
import pytest

from ecpn_jax.models import MAEC, extinction_consistency
from ecpn_jax.models.maec import CROSS

PRINTED = ((-1, -1), (-1, 0), (-1, 1), (0, -1))


def by_loop(frames, centre, neighbour, offsets):
    _, height, width = frames.shape
    out = np.zeros(frames.shape)
    for y, x in np.ndindex(height, width):
        around = [frames[:, np.clip(y + i, 0, height - 1), np.clip(x + j, 0, width - 1)] for i, j in offsets]
        keys = np.array(around, np.float64) @ neighbour
        attention = np.exp(keys @ (frames[:, y, x] @ centre))
        out[:, y, x] = attention @ keys / attention.sum()
    return out


def inputs(angles=7):
    rng = np.random.default_rng(0)
    return rng.random((angles, 5, 6)), rng.normal(size=(angles, angles)), rng.normal(size=(angles, angles))


class TestEce(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_it_matches_a_float64_loop(self):
        for offsets in (CROSS, PRINTED, ((0, 2), (-2, 1))):
            ece = self.variant(functools.partial(extinction_consistency, offsets=offsets))
            np.testing.assert_allclose(ece(*inputs()), by_loop(*inputs(), offsets), atol=2e-5)


def test_wrong_shapes_are_refused():
    frames, centre, neighbour = inputs()
    with pytest.raises(AssertionError, match="shape"):
        extinction_consistency(frames[:3], centre, neighbour)
    with pytest.raises(AssertionError, match="rank"):
        MAEC().init(jax.random.key(0), frames)


def test_ece_gradients_match_differences_of_the_loop():
    arguments = inputs(3)
    grads = jax.jit(jax.grad(lambda *a: (extinction_consistency(*a) ** 2).sum(), (0, 1, 2)))(*arguments)
    steps = [1e-6 * np.random.default_rng(1).normal(size=argument.shape) for argument in arguments]
    after, before = (
        (by_loop(*(a + sign * step for a, step in zip(arguments, steps, strict=True)), CROSS) ** 2).sum()
        for sign in (1, -1)
    )
    predicted = sum((np.asarray(grad) * step).sum() for grad, step in zip(grads, steps, strict=True))
    assert predicted == pytest.approx((after - before) / 2, rel=1e-3)


def test_maec_keeps_colours_apart():
    frames = np.random.default_rng(0).random((1, 3, 8, 8, 3), "f4")
    variables, apply = jax.jit(MAEC().init)(jax.random.key(0), frames), jax.jit(MAEC().apply)
    changed = np.abs(apply(variables, frames * [1, 0.5, 1]) - apply(variables, frames)).max(axis=(0, 1, 2))
    assert changed[0] == changed[2] == 0 < changed[1]
