"""Which of a run's states become its weights."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import jax

from ecpn_jax.data.fields import Field
from ecpn_jax.errors import EcpnError
from ecpn_jax.training.logs import Log, logged
from ecpn_jax.training.run_folder import CHECKPOINTS
from ecpn_jax.training.settings import TrainConfig
from ecpn_jax.training.step import TrainState
from ecpn_jax.training.validation import validate
from ecpn_jax.weights import Weights, load_weights, save_weights
from ecpn_jax.weights.paths import NAME_IN_RUN

# The best weights may be older than every checkpoint.
_SPARE = Path(CHECKPOINTS, "best.safetensors")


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
    if fields:
        step, (scores, edge_threshold, picture) = int(weights.notes["step"]), validate(weights, fields, dtype)
        log.numbers(step, {f"validation_{name}": value for name, value in scores.items()})
        log.picture(step, picture)
        if (best := kept_weights(run)) and scores["pq"] < best.notes["pq"]:
            return
        weights = dataclasses.replace(weights, edge_threshold=edge_threshold, notes=weights.notes | scores)
        save_weights(weights, run / _SPARE)
    save_weights(weights, run / NAME_IN_RUN)


def kept_weights(run: Path) -> Weights | None:
    """The run's weights. If their file is gone or damaged, it is written again from the spare copy."""
    with contextlib.suppress(EcpnError):
        return load_weights(run)
    with contextlib.suppress(EcpnError):
        save_weights(weights := load_weights(run / _SPARE), run / NAME_IN_RUN)
        return weights
    return None


def lost_best_step(run: Path) -> int | None:
    """The step that scored best, if its weights were lost and the run's are worse."""
    scored = [(entry["validation_pq"], entry["step"]) for entry in logged(run) if "validation_pq" in entry]
    weights = kept_weights(run) if scored else None
    return max(scored)[1] if weights and weights.notes["pq"] < max(scored)[0] else None
