import json

import jax
import numpy as np
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.models.hiera import STAGES, Hiera
from ecpn_jax.weights.sam import PREFIX, port_hiera
from scripts.compare_with_sam import FIXTURE, our_taps
from scripts.compare_with_timm import drawn_array, drawn_image, relative_errors


@pytest.fixture(scope="module")
def arrays():
    shapes = json.loads(str(np.load(FIXTURE)["shapes"]))
    return {name: drawn_array(name, tuple(shape)) for name, shape in shapes.items()}


def test_all_three_taps_match_the_transformers_library(arrays):
    recorded = [np.load(FIXTURE)[f"arr_{tap}"] for tap in range(3)]
    ours = [tap[..., ::16] for tap in our_taps(arrays, drawn_image(64, 64))]
    assert max(relative_errors(ours, recorded)) < 1e-4


def test_further_images_count_for_nothing_while_they_are_zero(arrays):
    def first_tap(image):
        model = Hiera(STAGES[:1])
        variables = port_hiera(arrays, jax.eval_shape(model.init, jax.random.key(0), image))
        return jax.jit(model.apply)(variables, image)[0]

    image = drawn_image(64, 64)
    np.testing.assert_allclose(
        first_tap(np.concatenate([image, *[0 * image] * 3], -1)), first_tap(image), atol=1e-4
    )


def test_other_weights_are_named(arrays):
    like = jax.eval_shape(Hiera(STAGES[:1]).init, jax.random.key(0), drawn_image(32, 32))
    for others in ({}, arrays | {f"{PREFIX}blocks.0.attn.proj.weight": np.zeros((2, 2))}):
        with pytest.raises(EcpnError, match="not the weights of facebook/sam2"):
            port_hiera(others, like)
