"""Fit the coefficients of ecpn_jax/review/gaps.py, and print them.

usage: python -m scripts.fit_gaps DATA FOLDER [WEIGHTS]

The images are those of fit_confidence.py, and enlarged corners of some, as they have no large grains.
"""

import functools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ecpn_jax.metrics.instances import counted_grains
from ecpn_jax.metrics.overlaps import best_ious, renumbered
from ecpn_jax.resizing import resized, resized_labels, zoomed_shape
from ecpn_jax.review.gaps import Signs, find_candidates
from ecpn_jax.review.proposals import Scene, propose_grain
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack
from scripts.fit_confidence import examples
from scripts.fitting.regression import Rows, logistic_regression
from scripts.scoring.labelled import area_under_roc

ENLARGED_EVERY, CORNER_PX, ZOOM = 4, 280, 4


def with_enlargements(fields: Iterable[tuple[Stack, np.ndarray]]) -> Iterator[tuple[Stack, np.ndarray]]:
    for number, (stack, truth) in enumerate(fields):
        yield stack, truth
        if number % ENLARGED_EVERY == 0:
            corner = stack.map(lambda image: image[:CORNER_PX, :CORNER_PX])
            shape = zoomed_shape(corner.shape, ZOOM)
            enlarged = corner.map(functools.partial(resized, shape=shape))
            yield enlarged, resized_labels(truth[:CORNER_PX, :CORNER_PX], shape)


def finds_missed_grain(scene: Scene, truth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N,) whether each click proposes a true grain that counts, and that no label matches."""
    truth = renumbered(truth)
    is_missed = np.pad(counted_grains(truth), (1, 0)) & (best_ious(truth, scene.labels)[0] <= 0.5)
    areas = np.bincount(truth.ravel())

    def finds(x: int, y: int) -> bool:
        grain = truth[y, x]
        if not (is_missed[grain] and (proposal := propose_grain(*scene, x, y))):
            return False
        covered = truth[proposal.box][proposal.pixels]
        shared_px = np.count_nonzero(covered == grain)
        return bool(2 * shared_px > areas[grain] + len(covered) - shared_px)

    return np.array([finds(x, y) for x, y in points], bool)


def main(data: str, folder: str, weights_name: str = "default") -> None:
    segmenter, rows = load_segmenter("ecpn", {"weights": weights_name}), []
    for stack, truth in with_enlargements(examples(Path(data), Path(folder))):
        found = segmenter(stack)
        scene = Scene(found.edges, found.labels, stack.mask)
        points, _, _, signs = find_candidates(scene, stack.backdrop[0])
        judged = truth[points[:, 1], points[:, 0]] >= 0
        right = finds_missed_grain(scene, truth, points[judged])
        # An image of many places counts for more than one of few, but not in proportion.
        rows.append(Rows(signs[judged], right, np.full(len(right), max(len(right), 1) ** -0.5)))
    signs, right, shares = map(np.concatenate, zip(*rows, strict=True))
    print(f"{len(right)} places, {right.mean():.1%} of them missed grains")
    colourless = signs * (np.array(Signs._fields) != "colour")
    for name, terms in (("WITH_PICTURE", signs), ("WITHOUT_PICTURE", colourless)):
        fitted = logistic_regression([Rows(terms, right, shares)])
        print(f"{name} = {Signs(*fitted)}  # AUC {area_under_roc(terms @ fitted, right):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:4])
