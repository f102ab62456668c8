import json

import jax
import numpy as np
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.models import EfficientNetV2
from ecpn_jax.models.efficientnet import STAGES
from ecpn_jax.weights.imagenet import port_encoder, read_timm
from scripts.compare_with_timm import FIXTURE, drawn_array, drawn_image, our_taps, relative_errors


@pytest.fixture(scope="module")
def arrays():
    shapes = json.loads(str(np.load(FIXTURE)["shapes"]))
    return {name: drawn_array(name, tuple(shape)) for name, shape in shapes.items()}


def test_all_five_taps_match_timm_on_an_odd_by_even_image(arrays):
    recorded = [np.load(FIXTURE)[f"arr_{tap}"] for tap in range(5)]
    assert max(relative_errors(our_taps(arrays, drawn_image(33, 32)), recorded)) < 1e-4


def test_a_wider_stem_gives_its_first_image_the_imagenet_kernel(arrays):
    like = jax.eval_shape(EfficientNetV2(STAGES[:1]).init, jax.random.key(0), np.zeros((1, 8, 8, 9), "f4"))
    kernel = port_encoder(arrays, like)["params"]["conv_stem"]["kernel"]
    np.testing.assert_array_equal(kernel[1, 2, :3, 5], arrays["conv_stem.weight"][5, :, 1, 2])
    with pytest.raises(EcpnError, match=r"blocks\.0\.1\.conv does not fit"):
        port_encoder(arrays | {"blocks.0.1.conv.weight": np.zeros((2, 2, 3, 3))}, like)


def test_a_folder_without_the_weights_is_named(tmp_path):
    with pytest.raises(EcpnError, match=f"{tmp_path}: cannot load the ImageNet weights"):
        read_timm(tmp_path)
