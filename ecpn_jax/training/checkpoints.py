"""Orbax checkpoints of the whole train state. They move freely between device counts."""

from pathlib import Path

import jax
from jax.sharding import NamedSharding
from orbax.checkpoint import v1 as ocp

from ecpn_jax.training.step import TrainState


class Checkpoints:
    """The latest two states of a run. Every process calls every method."""

    def __init__(self, folder: Path) -> None:
        keep = ocp.training.preservation_policies.LatestN(2)
        self._orbax = ocp.training.Checkpointer(
            folder.absolute(), preservation_policy=keep, cleanup_tmp_directories=True
        )

    @property
    def latest_step(self) -> int:
        """0 if there is none."""
        return self._orbax.latest.step if self._orbax.latest else 0

    def save(self, step: int, state: TrainState) -> None:
        self._orbax.save_checkpointables(step, {"state": state._asdict()}, force=True)

    def restore(self, like: TrainState, sharding: NamedSharding) -> TrainState:
        abstract = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), like)
        return TrainState(
            **self._orbax.load_checkpointables(self.latest_step, {"state": abstract._asdict()})["state"]
        )

    def close(self) -> None:
        self._orbax.close()
