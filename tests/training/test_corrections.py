from pathlib import Path

import numpy as np
import pytest

from ecpn_jax import Stack
from ecpn_jax.data.cache import cached
from ecpn_jax.data.cutting import cut_from_disk
from ecpn_jax.data.dataset import Split
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.data.sampling import mixed_sampler
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.data.targets import draw_targets
from ecpn_jax.models import PRESETS
from ecpn_jax.stack import Segmentation
from ecpn_jax.training.comparison import StartingWeights, compare
from ecpn_jax.training.corrections import overruled, with_corrections
from ecpn_jax.training.losses import LossConfig, pixel_weight
from ecpn_jax.truth import Truth


def test_deleted_added_merged_and_split_grains_are_overruled_and_no_others():
    found = np.array([[1, 1, 1, 1, 2, 2, 0, 0, 3, 4, 5, 5, 6, 0]])
    truth = np.array([[9, 9, 9, 0, 0, 0, 7, 0, 3, 3, 1, 2, -1, 0]])
    assert overruled(truth, found).tolist() == [[0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 0, 0]]


def test_half_of_the_windows_show_a_small_correction_in_a_large_field(tmp_path):
    truth = 1 + np.arange(400).reshape(20, 20).repeat(40, 0).repeat(40, 1)
    found = truth.copy()
    truth[40:80, 600:640] = 0
    field = Field("a", "", "a", lambda: Example(Stack(np.zeros((800, 800, 3), "u1")), Truth(truth)))
    split = with_corrections(Split("", [field], [], []), lambda *_: found, "weights")
    config = DataConfig(patch_px=64, grain_sizes_px=(30, 45, 60))
    fields = [cached(split.training[0], tmp_path, config, PRESETS["tiny"])]
    plan = mixed_sampler([fields], config, PRESETS["tiny"], seed=0).plan
    windows = [cut_from_disk(plan(number).base, 96) for number in range(200)]
    assert np.mean([window.corrected[16:-16, 16:-16].any() for window in windows]) == pytest.approx(
        0.5, abs=0.1
    )
    assert not any(window.labels[window.corrected].any() for window in windows)


def test_pixels_weigh_more_in_small_grains_and_where_corrected():
    labels, diameters_px = np.array([[1, 1, 2, 3, 0, 0]]), np.array([[48.0, 48, 12, 999, 0, 0]])
    targets = draw_targets(labels, diameters_px, np.array([[0, 1, 0, 0, 0, 1]], bool))
    weights = pixel_weight(targets, LossConfig(small_grains=0.5, corrections=6))
    np.testing.assert_allclose(weights, [[1, 6, 2, 0.7, 1, 6]], rtol=1e-5)


def test_the_starting_weights_segment_a_field_once_for_corrections_and_comparison(tmp_path, monkeypatch):
    truth, asked = 1 + np.arange(4).reshape(2, 2).repeat(40, 0).repeat(40, 1), []

    def build(settings):
        found = truth * (truth > 1) if settings.weights == "default" else truth
        return lambda _: asked.append(settings.weights) or Segmentation(found, found)

    monkeypatch.setattr("ecpn_jax.segmenters.ecpn.build", build)
    field = Field("a", "", "a", lambda: Example(Stack(np.zeros((80, 80, 3), "u1")), Truth(truth)))
    before = StartingWeights("default", tmp_path)
    marked = with_corrections(Split("", [field], [], []), before.labels, before.digest)
    np.testing.assert_array_equal(marked.training[0].load().corrected, truth == 1)
    assert compare(StartingWeights("default", tmp_path), Path("run"), [field])["recall"] == (0.75, 1)
    assert asked == ["default", "run"]
