"""How far a classifier can be trusted, from its own examples when they are held out."""

from collections import Counter

import numpy as np

from ecpn_jax.classifying.classifier import Classifier, Trial
from ecpn_jax.results.classification import Classification

_LEAST_SHARE_TRIED = 0.5


def classification_of(learner: Classifier, borrowed_from: str | None) -> Classification:
    trial, classes = learner.trial(), learner.classes
    pairs = Counter(zip(trial.names.tolist(), trial.predicted.tolist(), strict=True))
    by_number, by_area = accuracies_percent(trial)
    return Classification(
        classes=classes,
        confusion=[[pairs[true, taken] for taken in classes] for true in classes],
        accuracy_by_number_percent=by_number,
        accuracy_by_area_percent=by_area,
        held_out="samples" if trial.is_by_sample.all() else "grains",
        examples=sum(len(lesson.ids) for lesson in learner.lessons),
        samples=len({lesson.picture for lesson in learner.lessons}),
        classifier=borrowed_from,
    )


def accuracies_percent(trial: Trial) -> tuple[float | None, float | None]:
    """By number and by area. They are unknown if most examples could not be tried."""
    is_tried = trial.predicted != ""
    if not is_tried.any() or is_tried.mean() < _LEAST_SHARE_TRIED:
        return None, None
    is_right = (trial.names == trial.predicted)[is_tried]
    return 100 * float(is_right.mean()), 100 * float(np.average(is_right, weights=trial.areas[is_tried]))
