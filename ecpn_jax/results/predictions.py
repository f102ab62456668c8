"""`predictions.json`: the class that a classifier gave each grain. It lapses while the grain is edited."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import Facts, grain_ids
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.io.files import remembered_checksum, write_whole
from ecpn_jax.layout import PREDICTIONS
from ecpn_jax.results.facts import encode_facts, read_facts_file


class Prediction(NamedTuple):
    name: str
    probability: float


def as_predictions(ids: np.ndarray, names: np.ndarray, probabilities: np.ndarray) -> Facts:
    return Facts(ids, {"class": names, "probability": probabilities.round(4)})


def predictions_for(ids: np.ndarray, label: np.ndarray, predictions: Facts) -> dict[int, Prediction]:
    """By label, for those of the grains with these identities that have one."""
    if not len(predictions.grain_ids):
        return {}
    columns = predictions.columns_of(ids)
    rows = zip(label.tolist(), columns["class"].tolist(), columns["probability"].tolist(), strict=True)
    return {grain: Prediction(name, probability) for grain, name, probability in rows if name}


def predictions_by_label(labels: np.ndarray, predictions: Facts) -> dict[int, Prediction]:
    return predictions_for(grain_ids(labels), labels_in(labels), predictions) if predictions.columns else {}


def with_named(
    predicted: Mapping[int, Prediction], named: Mapping[int, str]
) -> tuple[dict[int, str], dict[int, float]]:
    """Every grain's class, and the probabilities of those that a person has not named."""
    others = {label: each for label, each in predicted.items() if label not in named}
    names = {label: each.name for label, each in others.items()}
    return {**names, **named}, {label: each.probability for label, each in others.items()}


def read_predictions(folder: Path) -> Facts:
    try:
        return read_facts_file(folder / PREDICTIONS)
    except EcpnError as error:
        raise EcpnError(f"{error}; delete it, and run `ecpn classify` again") from None


def write_predictions(folder: Path, predictions: Facts) -> None:
    if not predictions.columns:
        (folder / PREDICTIONS).unlink(missing_ok=True)
    elif checksum_of(predictions) != stored_checksum(folder):
        write_whole(folder / PREDICTIONS, encode_facts(predictions))


def checksum_of(predictions: Facts) -> str | None:
    """That which their file has."""
    return hashlib.sha256(encode_facts(predictions).encode()).hexdigest() if predictions.columns else None


def stored_checksum(folder: Path) -> str | None:
    return remembered_checksum(folder / PREDICTIONS) if (folder / PREDICTIONS).exists() else None
