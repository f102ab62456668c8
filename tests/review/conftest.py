import csv

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax import segmenters
from ecpn_jax.batch import segment_all
from ecpn_jax.review import refreshing
from ecpn_jax.review.actions import Order, perform
from ecpn_jax.review.session import Session
from ecpn_jax.segmenters.method import _kept_segmenter
from ecpn_jax.stack import Segmentation


def stones(shift=0):
    """A disc at each (50 + 100 i, 50 + 100 j), of radius 20 + 2 i + 4 j."""
    y, x = np.mgrid[:400, :600] + 0.5
    inside = np.hypot(x % 100 - 50, y % 100 - 50) < 20 + 2 * (x // 100) + 4 * (y // 100)
    return np.where(inside[..., None], (220, 200, 180 - shift), (30, 40, 50)).astype(np.uint8)


def misses_one_stone(stack):
    """That at (250, 150). It doubts the one at (450, 250), and less so the smaller one at (50, 50)."""
    red = stack.frames[0][..., 0]
    found = (red > 127) & (True if stack.mask is None else stack.mask)
    found[100:200, 200:300] = False
    labels, count = ndimage.label(found)
    edges = ndimage.gaussian_filter(find_boundaries(red > 70) * 400.0, 1).clip(0, 255).astype(np.uint8)
    confidence = np.full(count + 1, 0.98)
    confidence[[labels[250, 450], labels[50, 50]]] = 0.5, 0.6
    return Segmentation(labels.astype(np.int32), edges, confidence[1:])


@pytest.fixture
def out(tmp_path, monkeypatch):
    """The results of the photos `a` and `b`, which lie in `photos` beside them."""
    monkeypatch.setattr(segmenters, "load_segmenter", lambda *_: misses_one_stone)
    _kept_segmenter.cache_clear()
    (tmp_path / "photos").mkdir()
    Image.fromarray(stones()).save(tmp_path / "photos/a.png")
    Image.fromarray(stones(shift=30)[:300, :500]).save(tmp_path / "photos/b.png")
    segment_all([tmp_path / "photos"], tmp_path / "out")
    yield tmp_path / "out"
    _kept_segmenter.cache_clear()


@pytest.fixture
def open_session(monkeypatch):
    """Its tables are written only when a test says so."""
    monkeypatch.setattr(refreshing, "_PAUSE_S", 3600)
    return Session


@pytest.fixture
def do():
    def do(editor, action, *points, texts=(), others=(), revision=None):
        points = np.array(points, float).reshape(-1, 2)
        return perform(editor, action, Order(revision or editor.revision, points, texts, others))

    return do


@pytest.fixture
def read_table():
    def read_table(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read_table
