"""Learning classes from the features of a few named grains."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

# Blocks by name, each (N, D) finite float32.
Features = dict[str, np.ndarray]

_MOST_FOLDS = 10


class Examples(NamedTuple):
    """Named grains. All but the features are (N,)."""

    features: Features
    names: np.ndarray
    samples: np.ndarray
    areas: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    classes: tuple[str, ...]
    blocks: tuple[str, ...]
    mean: np.ndarray
    coefficients: np.ndarray

    def probabilities(self, features: Features) -> np.ndarray:
        """(M, K), in the order of `classes`."""
        rows = np.hstack([features[name] for name in self.blocks])
        return softmax(4 * (rows - self.mean) @ self.coefficients, axis=1)


def fit(examples: Examples) -> Model:
    classes, truth = np.unique(examples.names, return_inverse=True)
    blocks = tuple(sorted(examples.features))
    rows = np.hstack([examples.features[name] for name in blocks]).astype(float)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    rows = (rows - mean) / spread
    gram = rows.T @ rows + len(mean) * np.eye(len(mean))
    coefficients = np.linalg.solve(gram, rows.T @ np.eye(len(classes))[truth])
    return Model(tuple(map(str, classes)), blocks, mean, coefficients / spread[:, None])


def cross_validate(examples: Examples) -> np.ndarray:
    """Each example's class as predicted without its sample, or "" where the rest has under two classes."""
    samples, folds = np.unique(examples.samples, return_inverse=True)
    folds = (folds if len(samples) > 1 else np.arange(len(folds))) % _MOST_FOLDS
    predicted = np.full(len(folds), "", object)
    for fold in np.unique(folds):
        rest, held = (
            Examples({k: v[rows] for k, v in examples.features.items()}, *(c[rows] for c in examples[1:]))
            for rows in (folds != fold, folds == fold)
        )
        if len(set(rest.names)) > 1:
            model = fit(rest)
            predicted[folds == fold] = np.array(model.classes)[model.probabilities(held.features).argmax(1)]
    return predicted.astype(str)
