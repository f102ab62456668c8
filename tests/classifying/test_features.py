import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import safetensors

from ecpn_jax.classifying.features import TRAITS_PATH, features_version, grain_features
from ecpn_jax.classifying.learning import Examples, cross_validate
from ecpn_jax.errors import EcpnError
from ecpn_jax.extinction import linear_to_srgb
from ecpn_jax.io.files import checksum
from ecpn_jax.simulation.section import simulate
from ecpn_jax.stack import Stack
from ecpn_jax.weights.paths import DEFAULT_PATH


@pytest.fixture(scope="module")
def section():
    return simulate(3, shape=(200, 300), rock="arkose", grain_size_px=60, angles_deg=(0, 30, 60))


@pytest.fixture(scope="module")
def features(section):
    return grain_features(section.stack, section.labels)


def block(features, start):
    (name,) = (name for name in features if name.startswith(start))
    return features[name]


def assert_same(one, other):
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_allclose(one[name], other[name], rtol=1e-4, atol=1e-4, err_msg=name)


def test_a_grain_is_described_alike_without_the_others_and_under_any_number(section, features):
    only = np.array([2, 7, section.labels.max()])
    expected = {name: rows[only - 1] for name, rows in features.items()}
    assert_same(grain_features(section.stack, section.labels, only), expected)
    alone = np.where(np.isin(section.labels, only), 1000 * section.labels, 0)
    assert_same(grain_features(section.stack, alone), expected)


@pytest.mark.parametrize(
    ("change", "absent"),
    [
        ({"plane": None}, ("plane",)),
        ({"angles_deg": None}, ("extinction",)),
        ({"angles_deg": (0, 45, 90)}, ("extinction",)),
        ({"crossed": (), "angles_deg": None}, ("crossed", "extinction")),
    ],
)
def test_blocks_that_the_frames_cannot_give_are_absent(section, features, change, absent):
    found = grain_features(dataclasses.replace(section.stack, **change), section.labels, np.array([1]))
    assert {name: rows.shape[1] for name, rows in found.items()} == {
        name: rows.shape[1] for name, rows in features.items() if not name.startswith(absent)
    }


def test_without_grains_every_block_is_empty(section, features):
    found = grain_features(section.stack, 0 * section.labels)
    assert {k: v.shape for k, v in found.items()} == {k: (0, v.shape[1]) for k, v in features.items()}


@pytest.mark.parametrize("level", [0, 255])
def test_specks_threads_and_giants_on_a_blank_picture_have_finite_features(level):
    labels = np.ones((701, 1003), np.int32)
    labels[-1, -1], labels[5, :200], labels[20:32, 20:32] = 2, 3, 4
    labels[100::2, 200:500] = 5
    for rows in grain_features(Stack(np.full((*labels.shape, 3), level, np.uint8)), labels).values():
        assert (len(rows), rows.dtype) == (5, np.float32)
        assert np.isfinite(rows).all()


def test_what_the_mask_hides_is_not_seen(section):
    mask = np.broadcast_to(np.arange(300) < 231, (200, 300))
    labels = np.where(np.arange(200)[:, None] < 190, 1, 2) * mask
    stack = Stack(section.stack.plane, mask=mask)
    painted = Stack(np.where(mask[..., None], stack.plane, np.uint8(255)), mask=mask)
    assert_same(grain_features(stack, labels), grain_features(painted, labels))


def test_colour_is_that_of_the_grain_against_white_under_any_lamp():
    picture, labels = np.full((300, 600, 3), 200.0), np.zeros((300, 600), np.int32)
    for label, box in enumerate([np.s_[250:262, 250:262], np.s_[20:280, 330:590]], 1):
        picture[box], labels[box] = (200, 100, 50), label
    red, green, blue = np.log(np.array([1, 0.5, 0.25]) + 0.08)
    expected = 2 * [[(red + green + blue) / 3, red - blue, green - (red + blue) / 2]]
    for lamp in ((1, 1, 1), (1.2, 0.9, 0.6)):
        found = grain_features(Stack(np.uint8(np.rint(picture * lamp))), labels)
        np.testing.assert_allclose(block(found, "plane-colour"), expected, atol=0.01)


def test_extinction_tells_a_crystal_from_twins_and_from_glass():
    labels = np.broadcast_to(np.arange(96) // 32 + 1, (32, 96))
    dark_at_deg, depth = 10 + 45 * (labels == 2) * (np.arange(32)[:, None] // 4 % 2), 0.8 * (labels < 3)
    angles_deg = (0, 15, 30, 45, 60)
    light = (0.4 * (1 - depth * np.cos(4 * np.deg2rad(angle - dark_at_deg))) for angle in angles_deg)
    crossed = tuple(linear_to_srgb(np.dstack([level] * 3)) for level in light)
    discord, depths, _ = block(grain_features(Stack(None, crossed, angles_deg), labels), "extinction").T
    assert discord[:2] == pytest.approx([0, 1], abs=0.05)
    assert depths == pytest.approx([0.8, 0.8, 0], abs=0.02)


def test_sizes_with_and_without_a_scale_are_different_blocks(section, features):
    scaled = grain_features(section.stack, section.labels, np.array([1]), pixel_size_mm=0.5)
    assert np.exp(block(scaled, "size-mm")) == pytest.approx(np.sum(section.labels == 1) / 4, rel=1e-5)
    assert np.exp(block(features, "size-px")[0]) == pytest.approx(np.sum(section.labels == 1), rel=1e-5)


def test_labels_that_do_not_fit_are_refused(section):
    with pytest.raises(EcpnError, match="do not fit"):
        grain_features(section.stack, section.labels[1:])
    with pytest.raises(EcpnError, match="no grain 999"):
        grain_features(section.stack, section.labels, np.array([999]))


def test_simulated_minerals_are_named_in_a_section_held_out():
    sections = [
        simulate(seed, rock="lithic_sandstone", grain_size_px=80, angles_deg=(0,)) for seed in range(4)
    ]
    found = [grain_features(section.stack, section.labels) for section in sections]
    examples = Examples(
        {name: np.concatenate([one[name] for one in found]) for name in found[0]},
        np.concatenate([section.minerals for section in sections]),
        np.concatenate([[str(n)] * len(section.minerals) for n, section in enumerate(sections)]),
        np.concatenate([np.bincount(section.labels.ravel())[1:] for section in sections]),
    )
    assert np.average(cross_validate(examples) == examples.names, weights=examples.areas) > 0.75


def test_the_traits_were_fitted_to_the_shipped_weights():
    with safetensors.safe_open(TRAITS_PATH, "numpy") as file:
        assert file.metadata()["weights"] == checksum(DEFAULT_PATH), "run scripts/fit_traits.py"


def test_the_version_is_told_without_jax():
    code = "import sys, ecpn_jax.classifying.features as f; print(f.features_version(), 'jax' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert said.split() == [features_version(), "False"]
