import jax
import numpy as np
import pytest

from ecpn_jax import Stack
from ecpn_jax.models import ECPN, PRESETS, BiDecoder
from ecpn_jax.models.inputs import model_frames


def count(tree):
    return sum(leaf.size for leaf in jax.tree.leaves(tree))


def shapes_of(preset):
    model = ECPN(PRESETS[preset])
    frames = jax.ShapeDtypeStruct((2, model.config.frames, 64, 96, 3), "f4")
    return jax.eval_shape(model.init_with_output, jax.random.key(0), frames)


def test_the_paper_model_has_the_whole_trunk_and_one_edge_map():
    output, variables = shapes_of("paper")
    assert count(variables["params"]["encoder"]) == 19_847_248
    assert [each.shape for each in (output.logits, *output.sides)] == [(2, 64, 96, 1)] * 6


def test_the_tiny_model_is_small_and_has_grain_outputs():
    output, variables = shapes_of("tiny")
    assert 1.5e6 < count(variables["params"]) < 2.5e6
    assert output.logits.shape == (2, 64, 96, 4)


@pytest.mark.parametrize(
    ("links", "reaches_fine", "reaches_coarse"),
    [
        ("none", False, False),
        ("deep_to_shallow", True, False),
        ("shallow_to_deep", False, True),
        ("both", True, True),
    ],
)
def test_decoder_links_carry_features_the_whole_way(links, reaches_fine, reaches_coarse):
    rng = np.random.default_rng(0)
    taps = [rng.random((1, side, side, 2), "f4") for side in (8, 4, 2)]
    shapes = jax.eval_shape(BiDecoder(links).init, jax.random.key(0), taps)
    variables, apply = (
        jax.tree.map(lambda leaf: rng.random(leaf.shape, "f4"), shapes),
        jax.jit(BiDecoder(links).apply),
    )
    before = apply(variables, taps)
    assert (apply(variables, [*taps[:2], taps[2] + 1])[0] != before[0]).any() == reaches_fine
    assert (apply(variables, [taps[0] + 1, *taps[1:]])[2] != before[2]).any() == reaches_coarse


def test_absent_frames_are_black_and_a_photo_stands_in_for_the_papers_frames():
    photo = np.full((4, 4, 3), 9, np.uint8)
    assert model_frames(Stack(photo), PRESETS["tiny"])[:, 0, 0, 0].tolist() == [9, 0, 0, 0]
    assert model_frames(Stack(crossed=(photo,)), PRESETS["tiny"])[:, 0, 0, 0].tolist() == [0, 9, 9, 9]
    assert model_frames(Stack(photo), PRESETS["paper"])[:, 0, 0, 0].tolist() == [9] * 7
