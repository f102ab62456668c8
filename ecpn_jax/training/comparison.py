"""The weights that a fine-tuning starts from, beside those that it ends with."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ecpn_jax.data.fields import Field
from ecpn_jax.io.files import checksum, write_whole
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.segmenters import ecpn
from ecpn_jax.stack import Stack
from ecpn_jax.training.validation import for_some_fields
from ecpn_jax.weights.paths import weights_path

Scores = dict[str, tuple[float, float]]

_COMPARED = ("f1", "precision", "recall", "covering", "d50_error")
_F1_BY_CHANCE, _LEAST_USEFUL_F1 = 0.02, 0.2


class StartingWeights:
    """Segments each field once, though both its corrections and the comparison ask for that."""

    def __init__(self, weights: str, cache: Path) -> None:
        self.digest, self._cache = checksum(weights_path(weights))[:12], cache
        self._segmenter = ecpn.build(ecpn.Settings(weights))

    def labels(self, field: Field, stack: Stack) -> np.ndarray:
        path = self._cache / f"{field.digest}-{self.digest}.labels"
        with contextlib.suppress(FileNotFoundError, ValueError):
            return np.fromfile(path, np.int32).reshape(stack.shape)
        labels = self._segmenter(stack).labels
        self._cache.mkdir(parents=True, exist_ok=True)
        write_whole(path, labels.astype(np.int32).tobytes())
        return labels


def compare(before: StartingWeights, run: Path, fields: Sequence[Field]) -> Scores:
    """By name, a mean score over whole fields with the starting weights and with the run's."""
    after = ecpn.build(ecpn.Settings(str(run)))

    def scores_of(field: Field) -> list[list[float]]:
        stack, truth, _ = field.load()
        pair = [
            score_instances(truth.labels, found)
            for found in (before.labels(field, stack), after(stack).labels)
        ]
        return [[side[name] for side in pair] for name in _COMPARED]

    means = np.ma.masked_invalid(for_some_fields(scores_of, fields)).mean(axis=0).filled(np.nan)
    return dict(zip(_COMPARED, map(tuple, means.tolist()), strict=True))


def got_worse(scores: Scores) -> bool:
    before, after = scores["f1"]
    return after < before - _F1_BY_CHANCE


def finds_little(scores: Scores) -> bool:
    """Labels that do not fit their images score so low from the start that no fall shows the harm."""
    return scores["f1"][1] < _LEAST_USEFUL_F1
