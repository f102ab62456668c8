import functools
import operator

import chex
import jax
import numpy as np
import pytest
from scipy import ndimage, special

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


def test_maec_is_ece_gates_and_a_convolution_for_each_image_and_colour():
    rng = np.random.default_rng(0)
    frames = rng.random((2, 3, 5, 6, 3), "f4")
    shapes = jax.eval_shape(MAEC().init, jax.random.key(0), frames)
    variables = jax.tree.map(lambda leaf: rng.uniform(-0.5, 1, leaf.shape).astype("f4"), shapes)
    variables["params"]["bn"] = {"scale": np.ones(3), "bias": np.zeros(3)}
    variables["batch_stats"]["bn"] = {"mean": np.zeros(3), "var": np.full(3, 0.999)}
    enhanced = jax.jit(MAEC().apply)(variables, frames)
    for image, colour in np.ndindex(2, 3):
        own = jax.tree.map(operator.itemgetter(colour), variables["params"])
        planes, reduce, expand = (
            frames[image, ..., colour],
            own["se"]["conv_reduce"],
            own["se"]["conv_expand"],
        )
        x = np.concatenate([planes, by_loop(planes, own["centre"], own["neighbour"], CROSS)]).clip(0)
        hidden = (x.mean(axis=(1, 2)) @ reduce["kernel"] + reduce["bias"]).clip(0)
        gates = special.expit(hidden @ expand["kernel"] + expand["bias"])
        wanted = sum(
            gate * ndimage.correlate(plane, kernel.reshape(3, 3), mode="constant")
            for gate, plane, kernel in zip(gates, x, own["kernel"].T, strict=True)
        )
        np.testing.assert_allclose(enhanced[image, ..., colour], wanted, atol=1e-4)
