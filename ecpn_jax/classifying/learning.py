"""Classes from a few named grains: a regularised discriminant analysis in the coordinates of `likeness`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from ecpn_jax.classifying.likeness import Likeness, class_means, turns_within
from ecpn_jax.errors import EcpnError

# Blocks by name, each (N, D) finite float32. The columns of one block are in like units.
Features = dict[str, np.ndarray]

_MOST_FOLDS, _BATCH_GRAINS = 10, 1024
_RIDGE, _RIDGE_OF_ONE_EXAMPLE = 0.005, 0.5
_SAMPLE_EFFECT = 4.0  # how many times over a direction in which whole samples differ counts as noise
_COUNT_POWER = 0.5  # people name rare classes more often than they occur, so counts are half believed
_SHARPNESSES = np.geomspace(1 / 16, 16, 41)
_USUAL_SHARPNESS, _SHARPNESS_LOG_SPREAD = 1.5, 0.5
_SURELY_ANOTHER, _DOUBTED_WEIGHT = 0.75, 0.25
_STRANGE = 4.0  # a grain this much further from the examples than a lone example is half unknown


class Examples(NamedTuple):
    """Named grains. All but the features are (N,)."""

    features: Features
    names: np.ndarray
    samples: np.ndarray
    areas: np.ndarray

    def subset(self, rows: np.ndarray) -> "Examples":
        features = {name: block[rows] for name, block in self.features.items()}
        return Examples(features, self.names[rows], self.samples[rows], self.areas[rows])


@dataclass(frozen=True, eq=False)
class Model:
    """`doubt` is the share of each probability that is spread over all classes, for want of examples."""

    classes: tuple[str, ...]
    likeness: Likeness
    coefficients: np.ndarray
    intercepts: np.ndarray
    doubt: float

    def probabilities(self, features: Features) -> np.ndarray:
        """(M, K), in the order of `classes`. They are nearly equal for a grain unlike every example."""
        batches = [np.zeros((0, len(self.classes)))]
        for batch in _batches(features):
            places, strangeness = self.likeness.place(batch)
            trust = (1 - self.doubt) / (1 + (strangeness[:, None].clip(max=1e3) / _STRANGE) ** 3)
            chances = softmax(places @ self.coefficients + self.intercepts, axis=1)
            batches.append(trust * chances + (1 - trust) / len(self.classes))
        return np.concatenate(batches)


def fit(examples: Examples) -> Model:
    """Larger grains count for more, as they show more and are named more surely.

    One that the other samples surely take for another class counts for less, as it may be named wrongly.
    """
    classes, truth = np.unique(examples.names, return_inverse=True)
    if len(classes) < 2:
        raise EcpnError("there is nothing to tell apart yet; name grains of at least two classes")
    if not examples.features:
        raise EcpnError("the named grains have no features in common; name grains in pictures of one kind")
    weights = np.sqrt(np.maximum(examples.areas, 1, dtype=float))
    model, is_doubted = _fitted(examples, classes, truth, weights, np.ones(len(truth)))
    if is_doubted.any():
        model, _ = _fitted(examples, classes, truth, weights, np.where(is_doubted, _DOUBTED_WEIGHT, 1))
    return model


def _fitted(
    examples: Examples, classes: np.ndarray, truth: np.ndarray, in_full: np.ndarray, trust: np.ndarray
) -> tuple[Model, np.ndarray]:
    """With (N,) whether each example, when held out, is surely taken for another class.

    It learns by the weights `in_full` times `trust`, but is calibrated by the first, lest it grow too sure.
    """
    samples = np.unique(examples.samples, return_inverse=True)[1]
    weights = in_full * trust / np.mean(in_full * trust)
    likeness = Likeness(examples.features, truth, weights)
    places = np.concatenate([likeness.place(batch)[0] for batch in _batches(examples.features)])
    coefficients, intercepts = _discriminant(places, truth, samples, weights)
    priors = _COUNT_POWER * np.log(np.bincount(truth, weights))
    judged, scores = _held_out_scores(places, truth, samples, weights)
    sharpness = _sharpness(scores, truth[judged], in_full[judged] / in_full.mean(), priors)
    chances, is_doubted = softmax(sharpness * scores + priors, axis=1), np.zeros(len(truth), bool)
    is_doubted[judged] = (chances.argmax(axis=1) != truth[judged]) & (chances.max(axis=1) > _SURELY_ANOTHER)
    model = Model(
        tuple(map(str, classes)),
        likeness,
        sharpness * coefficients,
        sharpness * intercepts + priors,
        doubt=(len(classes) - 1) / (len(truth) + len(classes) - 1),
    )
    return model, is_doubted


def cross_validate(examples: Examples) -> np.ndarray:
    """Each example's class as predicted without its sample, or "" where the rest has under two classes.

    If all are of one sample, grains are held out instead.
    """
    truth, samples = (
        np.unique(names, return_inverse=True)[1] for names in (examples.names, examples.samples)
    )
    predicted = np.full(len(truth), "", object)
    for held in _folds(truth, samples):
        if len(np.unique(truth[~held])) > 1:
            model = fit(examples.subset(~held))
            best = model.probabilities(examples.subset(held).features).argmax(axis=1)
            predicted[held] = np.array(model.classes, object)[best]
    return predicted.astype(str)


def _batches(features: Features) -> Iterator[Features]:
    for start in range(0, len(next(iter(features.values()))), _BATCH_GRAINS):
        yield {name: block[start : start + _BATCH_GRAINS] for name, block in features.items()}


def _folds(truth: np.ndarray, samples: np.ndarray) -> list[np.ndarray]:
    """Masks of whole samples, or of grains from each class if there is one sample."""
    units = samples if samples.any() else np.lexsort((turns_within(truth), truth)).argsort()
    return [units % _MOST_FOLDS == fold for fold in np.unique(units % _MOST_FOLDS)]


def _discriminant(
    places: np.ndarray, truth: np.ndarray, samples: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(C, K) coefficients and (K,) intercepts of log likelihoods. Every class must have an example."""
    shares = weights / weights.sum()
    means, _ = class_means(places, truth, shares)
    residuals = places - means[truth]
    offsets, sample_shares = class_means(residuals, samples, shares)
    noise = (residuals.T * shares) @ residuals + _SAMPLE_EFFECT * (offsets.T * sample_shares) @ offsets
    noise += (_RIDGE + _RIDGE_OF_ONE_EXAMPLE / len(truth)) * np.eye(len(noise))
    coefficients = np.linalg.solve(noise, means.T)
    return coefficients, -(coefficients * means.T).sum(axis=0) / 2


def _held_out_scores(
    places: np.ndarray, truth: np.ndarray, samples: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(N,) which examples have their class among the rest, and the (M, K) log likelihoods of those."""
    judged, scores = np.zeros(len(truth), bool), np.full((len(truth), truth.max() + 1), -np.inf)
    for held in _folds(truth, samples):
        known, rest = np.unique(truth[~held], return_inverse=True)
        if len(known) > 1:
            judged |= held & np.isin(truth, known)
            coefficients, intercepts = _discriminant(places[~held], rest, samples[~held], weights[~held])
            scores[np.ix_(held, known)] = places[held] @ coefficients + intercepts
    return judged, scores[judged]


def _sharpness(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, priors: np.ndarray) -> float:
    """The factor on the log likelihoods that best foretells held-out examples."""
    evidence = -np.square(np.log(_SHARPNESSES / _USUAL_SHARPNESS) / _SHARPNESS_LOG_SPREAD) / 2
    for step, sharpness in enumerate(_SHARPNESSES if len(truth) else ()):
        evidence[step] += weights @ log_softmax(sharpness * scores + priors, 1)[np.arange(len(truth)), truth]
    return float(_SHARPNESSES[evidence.argmax()])
