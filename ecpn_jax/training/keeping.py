"""Which of a run's states become its weights."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import jax

from ecpn_jax.data.fields import Field
from ecpn_jax.training.logs import Log
from ecpn_jax.training.settings import TrainConfig
from ecpn_jax.training.step import TrainState
from ecpn_jax.training.validation import validate
from ecpn_jax.weights import Weights, load_weights, save_weights
from ecpn_jax.weights.paths import NAME_IN_RUN


def as_weights(state: TrainState, config: TrainConfig, zoom: float) -> Weights:
    """`zoom` is that of the training data. A model that saw every scale and predicts sizes needs none."""
    step, variables = jax.tree.map(
        lambda x: jax.device_get(x.addressable_data(0)), (state.step, state.variables)
    )
    finds_scale = config.model.grain_outputs and config.data.sampling == "random"
    tile_px = max(config.data.patch_px, Weights.tile_px)
    return Weights(
        config.model,
        variables,
        tile_px=tile_px,
        zoom=None if finds_scale else zoom,
        notes={"step": int(step)},
    )


def keep_if_best(run: Path, weights: Weights, fields: Sequence[Field], dtype: str, log: Log) -> None:
    """Write the weights if they are the best on `fields` so far. With no fields, the latest are the best."""
    step, path = int(weights.notes["step"]), run / NAME_IN_RUN
    if fields:
        scores, edge_threshold, picture = validate(weights, fields, dtype)
        log.numbers(step, {f"validation_{name}": value for name, value in scores.items()})
        log.picture(step, picture)
        if path.exists() and scores["pq"] < load_weights(path).notes["pq"]:
            return
        weights = dataclasses.replace(weights, edge_threshold=edge_threshold, notes=weights.notes | scores)
    save_weights(weights, path)
