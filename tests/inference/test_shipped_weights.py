"""The shipped weights, as users call them."""

import subprocess
import sys

import jax
import numpy as np
import pytest
from skimage.data import gravel

import ecpn_jax
from ecpn_jax.inference.network import tile_network
from ecpn_jax.io.images import read_image
from ecpn_jax.io.labelled import find_labelled, read_truth
from ecpn_jax.metrics import score_instances
from ecpn_jax.resizing import resized, resized_labels
from ecpn_jax.simulation import simulate
from ecpn_jax.weights import load_weights

pytestmark = pytest.mark.xdist_group("shipped")


@pytest.mark.parametrize(
    ("rock", "grain_size_px"), [("loose_sand", 24), ("quartzite", 60), ("troctolite", 90)]
)
def test_simulated_sections(rock, grain_size_px):
    section = simulate(123_456, shape=(320, 400), rock=rock, grain_size_px=grain_size_px)
    assert score_instances(section.labels, ecpn_jax.segment(section.stack).labels)["covering"] > 0.7


@pytest.mark.parametrize("grain_size", [None, 480])
def test_huge_grains_are_found_whole(grain_size):
    section = simulate(123_457, shape=(128, 128), rock="loose_sand", grain_size_px=60, angles_deg=())
    found = ecpn_jax.segment(resized(section.stack.plane, (1024, 1024)), grain_size=grain_size)
    assert score_instances(resized_labels(section.labels, (1024, 1024)), found.labels)["covering"] > 0.8


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1), (200, 300)])
def test_a_blank_image_has_no_grains(level, shape):
    result = ecpn_jax.segment(np.full((*shape, 3), level, np.uint8))
    assert (result.labels.shape, result.labels.max(), len(result.table["label"])) == (shape, 0, 0)


def test_new_sizes_compile_nothing(caplog):
    rng = np.random.default_rng(0)
    ecpn_jax.segment(rng.integers(256, size=(40, 40, 3), dtype="u1"))
    with jax.log_compiles():
        for shape in ((33, 70), (301, 157)):
            ecpn_jax.segment(rng.integers(256, size=(*shape, 3), dtype="u1"))
    assert "ompil" not in caplog.text


def test_real_gravel(real_data):
    for pair in find_labelled(real_data / "gravel/val")[:2]:
        found = ecpn_jax.segment(read_image(pair.sample.files[0])[0])
        assert score_instances(read_truth(pair.label_path).labels, found.labels)["f1"] > 0.8


def test_the_demo_writes_everything_and_can_run_again(tmp_path):
    for expected in ("1 written", "1 up to date"):
        done = subprocess.run(
            [sys.executable, "-m", "ecpn_jax", "demo"], cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert expected in done.stdout
    written = {path.name for path in (tmp_path / "ecpn-demo").rglob("*")}
    assert {"labels.tif", "edges.png", "overlay.jpg", "grains.csv", "summary.csv", "report.html"} < written


def test_a_photo_alone_equals_one_with_black_crossed_frames():
    frames = np.zeros((4, 256, 256, 3), np.uint8)
    frames[0] = simulate(1, shape=(256, 256), angles_deg=()).stack.plane
    network = tile_network(load_weights())
    np.testing.assert_allclose(network(frames[:1]), network(frames), atol=1e-3)


def test_a_bed_of_fine_grains_is_not_taken_for_one_large_grain():
    assert ecpn_jax.segment(gravel()).labels.max() > 800
