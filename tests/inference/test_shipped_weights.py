"""The shipped weights, as users call them."""

import functools

import jax
import numpy as np
import pytest
from scipy import ndimage
from skimage.data import gravel
from skimage.segmentation import find_boundaries
from typer.testing import CliRunner

import ecpn_jax
from ecpn_jax import simulation
from ecpn_jax.cli import app
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.inference import zooms
from ecpn_jax.inference.network import tile_network
from ecpn_jax.io.masks import read_truth
from ecpn_jax.metrics import score_instances
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.resizing import resized, resized_labels
from ecpn_jax.simulation import simulate
from ecpn_jax.training.validation import validate
from ecpn_jax.truth import Truth
from ecpn_jax.weights import load_weights

pytestmark = pytest.mark.xdist_group("shipped")

DISC = np.hypot(*np.indices((512, 512)) - 255.5) < 245


@functools.cache
def found_in_whole(rock):
    photo = simulate(123_459, shape=DISC.shape, rock=rock, grain_size_px=50, angles_deg=()).stack.plane
    return photo, ecpn_jax.segment(photo).labels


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
    jax.config.update("jax_log_compiles", True)  # in all threads, unlike `jax.log_compiles`
    try:
        for shape in ((33, 70), (301, 157)):
            ecpn_jax.segment(rng.integers(256, size=(*shape, 3), dtype="u1"))
        assert "ompil" not in caplog.text
        jax.jit(lambda x: x + 1)(np.ones(3))  # the control: a new program does show
    finally:
        jax.config.update("jax_log_compiles", False)
    assert "ompil" in caplog.text


@pytest.mark.parametrize(
    ("name", "f1"), {"beach": 0.83, "creek": 0.86, "powder": 0.88, "river": 0.86}.items()
)
def test_real_images_that_it_was_not_trained_on(crops, name, f1):
    truth = read_truth(crops / f"labelled/labels/{name}.png").labels
    scores = score_instances(truth, ecpn_jax.segment(crops / f"labelled/images/{name}.jpg").labels)
    assert scores["f1"] > f1 and scores["covering"] > 0.8 and scores["d50_error"] < 0.08


def test_the_float_maps_show_the_true_grains(crops):
    truth = read_truth(crops / "labelled/labels/creek.png").labels
    keep = np.indices(truth.shape)[1] < 600
    maps = ecpn_jax.predict_maps(crops / "labelled/images/creek.jpg", mask=keep)
    for values in maps:
        assert values.dtype == np.float32
        np.testing.assert_array_equal(np.isfinite(values), keep)
    outline = find_boundaries(truth)
    deep = keep & (ndimage.distance_transform_edt((truth > 0) & ~outline) > 15)
    assert maps.edge[outline & keep].mean() > 0.4 > 0.05 > maps.edge[deep].mean()
    assert maps.inside[deep].mean() > 0.9 and maps.depth[deep].mean() > 0.8
    diameter_px = np.sqrt(4 / np.pi * np.bincount(truth.ravel()))[truth]
    assert np.median(maps.diameter_px[deep] / diameter_px[deep]) == pytest.approx(1, abs=0.25)


def test_the_demo_writes_everything_and_can_run_again(tmp_path, monkeypatch):
    """On a smaller section. `.ci/run` runs the whole one from the wheel."""
    monkeypatch.setattr(
        simulation, "simulate", lambda seed, shape, **rock: simulate(seed, shape=(256, 256), **rock)
    )
    monkeypatch.chdir(tmp_path)
    for expected in ("1 written", "1 up to date"):
        done = CliRunner().invoke(app, "demo", catch_exceptions=False)
        assert (done.exit_code, done.stderr) == (0, "")
        assert expected in done.stdout
    written = {path.name for path in (tmp_path / "ecpn-demo").rglob("*")}
    assert {"labels.tif", "edges.png", "overlay.jpg", "grains.csv", "summary.csv", "report.html"} < written


def test_a_photo_alone_equals_one_with_black_crossed_frames():
    frames = np.zeros((4, 256, 256, 3), np.uint8)
    frames[0] = simulate(1, shape=(256, 256), angles_deg=()).stack.plane
    run, ramps = tile_network(load_weights(), "float32").run, np.ones((1, 2, 256), np.float32)
    differences = np.abs(run(frames[None, :1], ramps) - run(frames[None], ramps))
    assert differences.max() <= 1 and differences.mean() < 0.01


def test_a_heap_on_a_coloured_sheet_is_not_taken_for_one_large_grain():
    heap = np.where(DISC[..., None], gravel()[..., None], np.uint8([40, 90, 160]))
    assert ecpn_jax.segment(heap).labels.max() > 500


@pytest.mark.parametrize(("level", "mask"), [(4, None), (255, None), (128, DISC)])
@pytest.mark.parametrize("rock", ["river_gravel", "quartz_sandstone"])
def test_a_surround_leaves_the_grains_as_they_were(rock, level, mask):
    photo, whole = found_in_whole(rock)
    labels = ecpn_jax.segment(np.where(DISC[..., None], photo, np.uint8(level)), mask=mask).labels
    assert score_instances(whole * DISC, labels)["covering"] > 0.9


def test_confidence_is_the_chance_of_being_right():
    chances, right = [], []
    for rock in ("wacke", "granite", "clayey_sandstone", "sandy_gravel", "crushed_rock"):
        section = simulate(123_458, shape=(256, 256), rock=rock, grain_size_px=28, angles_deg=())
        labels, _, table = ecpn_jax.segment(section.stack, settings={"least_confidence": 0})
        chances.extend(table["confidence"])
        right.extend(best_ious(section.labels, labels)[1][1:] > 0.5)
    chances, right = np.array(chances), np.array(right)
    assert chances.mean() == pytest.approx(right.mean(), abs=0.1)
    assert np.mean(chances[right, None] > chances[~right]) > 0.8


def test_doubtful_grains_are_left_out_and_the_rest_keep_their_outlines():
    stack = simulate(123_458, shape=(256, 256), rock="wacke", grain_size_px=28, angles_deg=()).stack
    every, sure = (ecpn_jax.segment(stack, settings={"least_confidence": least}) for least in (0, 0.9))
    kept = every.table["confidence"] >= 0.9
    assert 0 < sure.labels.max() == kept.sum() < len(kept)
    np.testing.assert_array_equal(sure.labels > 0, np.append(False, kept)[every.labels])
    np.testing.assert_array_equal(sure.table["confidence"], every.table["confidence"][kept])


def test_a_bed_of_fine_grains_is_not_taken_for_one_large_grain():
    assert ecpn_jax.segment(gravel()).labels.max() > 800


def test_a_given_edge_threshold_holds_at_every_scale(monkeypatch):
    thresholds = []
    monkeypatch.setattr(zooms, "fuse", lambda coarse, fine, threshold, mask: thresholds.append(threshold))
    ecpn_jax.segment(gravel()[:160, :160], settings={"edge_threshold": 0.7})
    assert set(thresholds) == {0.7}


def test_validation_scores_the_grains_that_a_user_would_get():
    section = simulate(123_458, shape=(256, 256), rock="wacke", grain_size_px=28, angles_deg=())
    field = Field("a", "", "", lambda: Example(section.stack, Truth(section.labels)))
    scores, threshold, _ = validate(load_weights(), [field], "auto")
    found = ecpn_jax.segment(section.stack, settings={"edge_threshold": threshold})
    assert scores["pq"] == pytest.approx(score_instances(section.labels, found.labels)["pq"], abs=0.002)
