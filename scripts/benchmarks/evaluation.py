"""Scoring, beside pyEdgeEval, which wraps the Berkeley benchmark's own matching code."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ecpn_jax import metrics
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.simulation import fabric
from scripts.benchmarks.timing import Row, best_of, run_command

_FEW_THRESHOLDS = np.array([0.3, 0.6])


def _scene(side_px: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """True labels, the same a pixel off, and a noisy edge map of those."""
    truth = fabric(1, shape=(side_px, side_px), rock="lithic_sandstone", grain_size_px=50)
    labels = np.roll(truth, 1, axis=0)
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=truth.shape), 2)
    strength = ndimage.gaussian_filter(1.3 * metrics.outline_band(labels), 1.2) + noise
    return truth, labels, (255 * strength.clip(0, 1)).astype(np.uint8)


def _berkeley(lines: np.ndarray, edges: np.ndarray) -> None:
    from pyEdgeEval._lib import correspond_pixels
    from pyEdgeEval.preprocess import binary_thin

    for threshold in _FEW_THRESHOLDS:
        correspond_pixels(binary_thin(edges >= 255 * threshold), lines, max_dist=2 / np.hypot(*edges.shape))


def run() -> Iterator[Row]:
    truth, _, edges = _scene(512)
    lines = metrics.outlines(truth)
    ours = best_of(partial(metrics.matched_counts, lines, edges, thresholds=_FEW_THRESHOLDS))
    try:
        peer_seconds = best_of(partial(_berkeley, lines, edges), repeats=0)[0]
    except ImportError:
        peer_seconds = None
    yield Row("matched edges, 512 px, 2 thresholds", *ours, peer="pyEdgeEval", peer_seconds=peer_seconds)

    for side_px in (512, 1620):
        truth, labels, edges = _scene(side_px)
        yield Row(f"grain scores, {side_px} px", *best_of(partial(metrics.score_instances, truth, labels)))
        with tempfile.TemporaryDirectory() as scratch:
            true, found = Path(scratch, "labels"), Path(scratch, "out", "a")
            true.mkdir()
            found.mkdir(parents=True)
            write_labels(true / "a.tif", truth)
            write_labels(found / "labels.tif", labels)
            Image.fromarray(edges).save(found / "edges.png")
            seconds, peak_gb = run_command("evaluate", true, "--predictions", found.parent)
        yield Row(f"ecpn evaluate, {side_px} px, every score, 99 thresholds", seconds, peak_gb=peak_gb)
