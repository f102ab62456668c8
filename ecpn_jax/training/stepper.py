"""A run's train step on all devices, compiled while the data is being read."""

import functools
from concurrent.futures import Future, ThreadPoolExecutor

import jax
import numpy as np
from jax.sharding import Mesh

from ecpn_jax.training.checkpoints import Checkpoints
from ecpn_jax.training.feeding import batch_shapes
from ecpn_jax.training.optimizer import make_optimizer, warm_restarts
from ecpn_jax.training.settings import TrainConfig
from ecpn_jax.training.step import TrainState, initial_variables, jit_train_step, new_state, shardings
from ecpn_jax.weights.files import variable_shapes


class Stepper:
    """What takes the `steps` of a run.

    Attributes:
      schedule: the learning rate by step.
      by_row: how a batch is spread over the devices.
    """

    def __init__(self, config: TrainConfig, steps: int) -> None:
        self._config, self.steps = config, steps
        self.schedule = warm_restarts(config.optimizer, steps, config.epochs)
        optimizer, mesh = (
            make_optimizer(config.optimizer, self.schedule),
            Mesh(np.array(jax.devices()), "data"),
        )
        self._everywhere, self.by_row = shardings(mesh)
        self._step = jit_train_step(config, optimizer, mesh)
        self._start = jax.jit(
            functools.partial(new_state, optimizer=optimizer, seed=config.seed),
            out_shardings=self._everywhere,
        )
        self._thread = ThreadPoolExecutor(1)
        self._compiling: Future[jax.stages.Compiled] | None = None

    def first_state(self, checkpoints: Checkpoints) -> TrainState:
        if checkpoints.saved_steps():
            return checkpoints.restore(self._state_shapes(), self._everywhere)
        return self._start(jax.device_get(initial_variables(self._config)))

    def compile(self) -> Future[jax.stages.Compiled]:
        """Begins unless it has begun. It is two jobs, so that closing early can drop the longer one."""
        if not self._compiling:
            lowering = self._thread.submit(self._lowered)
            self._compiling = self._thread.submit(lambda: lowering.result().compile())
        return self._compiling

    def close(self) -> None:
        """Without waiting, so that an error in the data is told at once."""
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _lowered(self) -> jax.stages.Lowered:
        config = self._config
        batch = batch_shapes(config.batch_size, config.data.window_px, config.model.frames)
        return self._step.lower(self._state_shapes(), batch)

    def _state_shapes(self) -> TrainState:
        return jax.eval_shape(self._start, variable_shapes(self._config.model))
