import numpy as np
import pytest
from scipy.special import softmax

from ecpn_jax.classifying import learning
from ecpn_jax.classifying.learning import Examples, cross_validate, fit
from ecpn_jax.errors import EcpnError

NAMES = np.array(["feldspar", "lithic", "quartz"])


def clouds(counts, *, apart=6.0, samples=1, seed=0):
    """Unit Gaussians, with class k's centre `apart` along axis k."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)
    rows = rng.normal(size=(len(truth), 5)) + apart * np.eye(5)[truth]
    return examples({"a": rows}, NAMES[truth], np.arange(len(truth)) % samples)


def examples(features, names, samples=0):
    features = {name: np.asarray(block, np.float32) for name, block in features.items()}
    samples = np.broadcast_to(samples, len(names)).astype(str)
    return Examples(features, np.array(names), samples, np.full(len(names), 100.0))


def named(model, features):
    return np.array(model.classes)[model.probabilities(features).argmax(axis=1)]


@pytest.mark.parametrize("counts", [(1, 1), (3, 3, 3), (200, 2, 10), (1500, 1500, 4)])
def test_classes_that_lie_apart_are_learnt_however_unequal(counts):
    model, new = fit(clouds(counts, apart=10)), clouds([400] * len(counts), apart=10, seed=1)
    assert model.classes == tuple(NAMES[: len(counts)])
    assert np.mean(named(model, new.features) == new.names) > 0.97
    assert model.probabilities(new.features).sum(axis=1) == pytest.approx(1)


def test_probabilities_are_near_those_of_bayes():
    new = clouds([300] * 3, apart=2, seed=1)
    chances = fit(clouds([200] * 3, apart=2, samples=5)).probabilities(new.features)
    assert np.abs(chances - softmax(2 * new.features["a"][:, :3], axis=1)).mean() < 0.05


def test_two_examples_make_nothing_sure():
    assert fit(clouds([1, 1])).probabilities(clouds([50, 50]).features).max() < 0.85


def test_names_given_at_random_make_nothing_sure():
    chances = fit(clouds([60] * 3, apart=0)).probabilities(clouds([200], apart=0, seed=1).features)
    assert chances.max(axis=1).mean() < 0.48


@pytest.mark.parametrize("far", [60, 1e30])
def test_a_grain_unlike_every_example_is_unknown(far):
    rows = np.float32([[6, 0, 0, 0, 0], [far, 0, 0, 0, 0]])
    usual, strange = fit(clouds([30] * 3)).probabilities({"a": rows})
    assert usual[0] > 0.9
    assert strange == pytest.approx(1 / 3, abs=0.02)


def test_a_class_may_lie_on_both_sides_of_another():
    places = np.random.default_rng(0).normal(np.tile([-5, 0, 5], 20), 0.5)[:, None]
    model = fit(examples({"a": places}, ["lithic", "quartz", "lithic"] * 20))
    assert list(named(model, {"a": np.float32([[-5], [0], [5]])})) == ["lithic", "quartz", "lithic"]


def test_a_minor_block_decides_where_only_it_tells():
    def with_noise(part, seed):
        rng = np.random.default_rng(seed)
        noise = {name: rng.normal(size=(len(part.names), 8)) for name in ("plane-traits", "plane-encoder")}
        return examples({"shape": part.features["a"]} | noise, part.names)

    new = with_noise(clouds([100, 100], seed=1), 2)
    assert np.mean(named(fit(with_noise(clouds([15, 15]), 3)), new.features) == new.names) > 0.9


def test_units_further_blocks_and_constant_blocks_change_nothing():
    given = clouds([8, 8, 8], apart=2)
    other = {"a": 1000 * given.features["a"] + 7, "flat": np.ones((24, 2), np.float32)}
    chances = fit(given._replace(features=other)).probabilities(other | {"unknown": np.zeros((24, 1))})
    assert chances == pytest.approx(fit(given).probabilities(given.features), abs=1e-4)


def test_examples_that_look_the_same_give_even_chances():
    model = fit(examples({"a": np.ones((2, 3))}, ["x", "y"]))
    assert model.probabilities({"a": np.zeros((1, 3), np.float32)}) == pytest.approx(0.5)
    assert model.probabilities({"a": np.zeros((0, 3), np.float32)}).shape == (0, 2)


def test_a_fit_is_the_same_each_time():
    given = clouds([200, 200], apart=1)
    assert np.array_equal(*(fit(given).probabilities(given.features) for _ in range(2)))


def test_one_class_or_no_features_are_refused():
    with pytest.raises(EcpnError, match="two classes"):
        fit(clouds([5]))
    with pytest.raises(EcpnError, match="no features"):
        fit(clouds([5, 5])._replace(features={}))


@pytest.mark.parametrize("samples", [1, 3, 25])
def test_cross_validation_names_clear_classes(samples):
    given = clouds([20, 20, 10], apart=10, samples=samples)
    assert list(cross_validate(given)) == list(given.names)


def test_cross_validation_sees_nothing_of_the_sample_held_out():
    given = clouds([10, 10, 10])
    predicted = cross_validate(given._replace(samples=given.names))
    assert all(predicted != given.names)
    assert all(predicted != "")


def test_cross_validation_is_silent_where_one_class_is_left():
    given = clouds([4, 4])._replace(samples=np.array(list("aaaaaabb")))
    assert list(cross_validate(given)) == [""] * 6 + ["lithic"] * 2
    assert len(cross_validate(given.subset(np.zeros(8, bool)))) == 0


def test_doubting_wrongly_named_examples_helps(monkeypatch):
    taught, new = clouds([60, 60], apart=4, samples=6), clouds([2000, 2000], apart=4, seed=1)
    taught.names[:15] = NAMES[1]
    right = np.mean(named(fit(taught), new.features) == new.names)
    monkeypatch.setattr(learning, "_DOUBTED_WEIGHT", 1)
    assert right > np.mean(named(fit(taught), new.features) == new.names)
