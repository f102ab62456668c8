"""The classes of a drawing, by the labels that its grains were painted with."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from ecpn_jax.classes import spellings
from ecpn_jax.io.outlines.polygons import Drawing, distinct_labels


def classes_on(
    labels: np.ndarray, drawing: Drawing, to_pixels: Callable[[np.ndarray], np.ndarray]
) -> dict[int, str]:
    """Points overrule the class of the outline beneath them. A grain that covers no pixel is left out."""
    classes = {}
    if drawing.classes:
        numbers, painted = distinct_labels([name for name, _ in drawing.grains]), _grains_in(labels)
        classes = {numbers[i]: name for i, name in drawing.classes.items() if numbers[i] in painted}
    return classes | _pointed_at(labels, drawing, to_pixels)


def _grains_in(labels: np.ndarray) -> set[int]:
    run_starts = labels[:, 1:][labels[:, 1:] != labels[:, :-1]]
    return {label for label in np.union1d(labels[:, 0], run_starts).tolist() if label > 0}


def _pointed_at(
    labels: np.ndarray, drawing: Drawing, to_pixels: Callable[[np.ndarray], np.ndarray]
) -> dict[int, str]:
    """Files do not say which point came last, so most points win, and a tie says nothing."""
    votes = defaultdict[int, Counter[str]](Counter)
    spelt = spellings(drawing.named_points)
    for name, points in drawing.named_points.items():
        pixels = to_pixels(points)
        x, y = pixels[((pixels >= 0) & (pixels < labels.shape[::-1])).all(axis=1)].astype(int).T
        for label in labels[y, x].tolist():
            votes[label][spelt[name]] += 1
    ranked = {label: counts.most_common(2) for label, counts in votes.items() if label > 0}
    return {label: top[0][0] for label, top in ranked.items() if len(top) == 1 or top[0][1] > top[1][1]}
