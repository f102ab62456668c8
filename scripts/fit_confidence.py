"""Fit the coefficients of ecpn_jax/inference/confidence.py, and print them.

usage: python -m scripts.fit_confidence DATA FOLDER [WEIGHTS]

FOLDER is that of make_weights.py. No val set is used. The model has seen the real images, so they are shown
to it worsened; the simulated ones are new.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from ecpn_jax.data.simulated import simulated_example
from ecpn_jax.inference.confidence import Signs, signs
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.outlining import outline_grains
from ecpn_jax.inference.zooms import predict_levels
from ecpn_jax.resizing import resized, resized_labels, zoomed_shape
from ecpn_jax.simulation import KINDS
from ecpn_jax.stack import Stack
from ecpn_jax.weights import load_weights
from scripts.fitting.regression import Rows, logistic_regression
from scripts.make_weights import labelled_sources
from scripts.scoring.labelled import area_under_roc, fields, verdicts

UNSEEN_SEED, SIMULATED_FIELDS, SIDE_PX = 77, 90, 448
LONGEST_SIDE_PX = 900


def worsened(rng: np.random.Generator, stack: Stack, truth: np.ndarray) -> tuple[Stack, np.ndarray]:
    """Smaller, softer, flatter and noisier, with its colours swapped."""
    shape = zoomed_shape(stack.shape, min(LONGEST_SIDE_PX / max(stack.shape), 1) * rng.uniform(0.6, 1))
    blur, contrast, colours = (
        ImageFilter.GaussianBlur(rng.uniform(0, 1.5)),
        rng.uniform(0.5, 1),
        rng.permutation(3),
    )

    def changed(frame: np.ndarray) -> np.ndarray:
        soft = np.asarray(Image.fromarray(resized(frame, shape)).filter(blur))[..., colours]
        return (contrast * soft + rng.normal(20, 4, soft.shape)).clip(0, 255).astype(np.uint8)

    return Stack(stack.plane, stack.crossed, stack.angles_deg).map(changed), resized_labels(truth, shape)


def examples(data: Path, folder: Path) -> Iterator[tuple[Stack, np.ndarray]]:
    rng = np.random.default_rng(UNSEEN_SEED)
    for source in labelled_sources(data, folder):
        yield from (worsened(rng, *field) for field in fields(source) for _ in range(2))
    for number in range(SIMULATED_FIELDS):
        stack, truth, _ = simulated_example((UNSEEN_SEED, number), SIDE_PX, rocks=list(KINDS))
        yield Stack(stack.plane) if number % 2 else stack, truth.labels


def main(data: str, folder: str, weights_name: str = "default") -> None:
    weights, rows = load_weights(weights_name), []
    network = tile_network(weights)
    for stack, truth in examples(Path(data), Path(folder)):
        maps = predict_levels(network, weights, stack)
        labels = outline_grains(maps, edge_threshold=weights.edge_threshold, least_confidence=0).labels
        judged, right = verdicts(truth, labels, partial=False)
        # An image of many grains counts for more than one of few, but not in proportion.
        weight = np.full(len(right), max(judged.sum(), 1) ** -0.5)
        rows.append(np.column_stack([right, weight, np.ones(len(right)), *signs(maps, labels)])[judged])
    table = np.concatenate(rows)
    right, design = table[:, 0] > 0, table[:, 2:]
    fitted = logistic_regression([Rows(design, right, table[:, 1])])
    print(f"{len(right)} grains, {right.mean():.0%} right; AUC {area_under_roc(design @ fitted, right):.3f}")
    print(f"INTERCEPT = {fitted[0]:.2f}\nCOEFFICIENTS = {Signs(*fitted[1:])}")


if __name__ == "__main__":
    main(*sys.argv[1:4])
