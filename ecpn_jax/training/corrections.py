"""Where the labels overrule the weights that are being fine-tuned.

A deleted grain is a few pixels among a million that the model has right already. Unless those few are sought
out and weighed up, a short run leaves them as they were.
"""

import functools
from collections.abc import Callable

import numpy as np

from ecpn_jax.data.dataset import Split
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.stack import Stack

_LEAST_AGREEMENT = 0.7


def overruled(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(H, W) bool: the labelled pixels of grains, on either side, that the other side does not have."""
    of_true, of_found = best_ious(truth.clip(0), found)
    of_true[0] = of_found[0] = 1
    return (truth >= 0) & (np.minimum(of_true[truth.clip(0)], of_found[found]) < _LEAST_AGREEMENT)


def with_corrections(
    split: Split, segment: Callable[[Field, Stack], np.ndarray], weights_digest: str
) -> Split:
    """The same fields, of which those for training say where they overrule what `segment` finds."""

    def load(field: Field) -> Example:
        example = field.load()
        return example._replace(corrected=overruled(example.truth.labels, segment(field, example.stack)))

    training = [
        field._replace(
            digest=f"{field.digest}-{weights_digest}", load=functools.partial(load, field), needs_device=True
        )
        for field in split.training
    ]
    return split._replace(training=training)
