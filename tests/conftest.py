import gc
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the workers and commands, which have a core each
if (
    "PYTEST_XDIST_WORKER" not in os.environ
):  # workers and commands share this cache, and leave the user's alone
    _cache = tempfile.TemporaryDirectory()
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _cache.name

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage walks through every module and test


@pytest.fixture(scope="session")
def crops():
    """The folder of small crops of real images."""
    return Path(__file__).with_name("crops")


@pytest.fixture(scope="session")
def real_data():
    """The whole public sets, which are too large or not free to be part of the project."""
    folder = Path(os.environ.get("ECPN_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public rock images are absent; ECPN_TEST_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def pebbles():
    """A function that makes a 90 x 120 photo of `count` bright discs, each 20 px across."""

    def photo(count=5):
        y, x = np.mgrid[:90, :120]
        discs = [np.hypot(x - 15 - 30 * (n % 4), y - 15 - 30 * (n // 4)) < 10 for n in range(count)]
        lit = sum(discs, np.zeros((90, 120))) > 0
        return np.where(lit[..., None], (220, 200, 180), (30, 40, 50)).astype(np.uint8)

    return photo


@pytest.fixture
def stand_in(monkeypatch):
    """Replaces every method by a threshold. The list that it gives collects each call's stack and options."""
    from scipy import ndimage

    from ecpn_jax import segmenters
    from ecpn_jax.segmenters.method import _kept_segmenter
    from ecpn_jax.stack import Segmentation

    calls = []

    def load_segmenter(method, options):
        def threshold(stack):
            calls.append((stack, options))
            bright = stack.frames[0][..., 0] > 127
            labels, count = ndimage.label(bright if stack.mask is None else bright & stack.mask)
            return Segmentation(
                labels.astype(np.int32), np.zeros(stack.shape, np.uint8), np.linspace(0.7, 0.99, count)
            )

        return threshold

    monkeypatch.setattr(segmenters, "load_segmenter", load_segmenter)
    _kept_segmenter.cache_clear()
    yield calls
    _kept_segmenter.cache_clear()


@pytest.fixture
def plain_features(monkeypatch):
    """Describes grains by their mean colours alone. The list that it gives collects each call's labels."""
    from ecpn_jax.classifying import feature_store

    calls = []

    def mean_colours(stack, labels, only, **_):
        calls.append(only.tolist())
        frames = {"plane": stack.plane, "crossed": next(iter(stack.crossed), None)}
        return {
            light: np.array([frame[labels == label].mean(axis=0) / 255 for label in only], np.float32)
            for light, frame in frames.items()
            if frame is not None
        }

    monkeypatch.setattr(feature_store, "grain_features", mean_colours)
    return calls
