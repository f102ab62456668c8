"""AdamW under cosine annealing with warm restarts (Loshchilov & Hutter 2017)."""

from dataclasses import dataclass
from typing import Any

import chex
import jax
import jax.numpy as jnp
import optax

from ecpn_jax.config import require


@dataclass(frozen=True)
class OptimizerConfig:
    """The optimiser and its schedule.

    Attributes:
      learning_rate: at the start of each cycle.
      min_learning_rate: at its end.
      encoder_pace: the encoder's learning rate over that of the rest.
      first_cycle_epochs: the paper's T0.
      cycle_growth: the paper's Tmult.
      warmup_steps: of a linear rise at the very start; at most a tenth of the run.
      weight_decay: of the kernels. With 0 this is plain Adam.
      clip_norm: the greatest global norm of the gradient.
    """

    learning_rate: float = 2e-3
    min_learning_rate: float = 1e-6
    encoder_pace: float = 1.0
    first_cycle_epochs: float = 1.0
    cycle_growth: float = 2.0
    warmup_steps: int = 60
    weight_decay: float = 0.05
    clip_norm: float | None = 1.0

    def __post_init__(self) -> None:
        for name in ("learning_rate", "first_cycle_epochs", "clip_norm"):
            require(
                getattr(self, name) is None or getattr(self, name) > 0, f"optimizer.{name} must be above 0"
            )
        for name in ("min_learning_rate", "encoder_pace", "warmup_steps", "weight_decay"):
            require(getattr(self, name) >= 0, f"optimizer.{name} must not be negative")
        require(self.cycle_growth >= 1, "optimizer.cycle_growth must be 1 or more")


def warm_restarts(config: OptimizerConfig, steps: int, epochs: int) -> optax.Schedule:
    """The learning rate by step, with as many cycles as the run begins."""
    peak, floor = config.learning_rate, min(config.min_learning_rate, config.learning_rate)
    shape = {"init_value": peak, "peak_value": peak, "end_value": floor, "warmup_steps": 0}
    cycles, start, end = list[dict](), 0, 0.0
    while start < steps:
        end += config.first_cycle_epochs * config.cycle_growth ** len(cycles) * steps / epochs
        cycles.append(shape | {"decay_steps": max(round(end) - start, 1)})
        start += cycles[-1]["decay_steps"]
    cosine, warmup_steps = optax.sgdr_schedule(cycles), min(config.warmup_steps, steps // 10)
    return lambda step: cosine(step) * jnp.minimum((step + 1) / (warmup_steps + 1), 1)


def make_optimizer(config: OptimizerConfig, schedule: optax.Schedule) -> optax.GradientTransformation:
    def rate(step: chex.Numeric) -> chex.Numeric:
        """Without the barrier, XLA compiles the whole schedule into every array's update."""
        return jax.lax.optimization_barrier(schedule(step))

    def kernels(params: optax.Params) -> optax.Params:
        return jax.tree.map(lambda array: array.ndim > 1, params)

    def encoder(params: Any) -> dict[str, bool]:
        return {name: name == "encoder" for name in params}

    clip = optax.clip_by_global_norm(config.clip_norm) if config.clip_norm else optax.identity()
    steps = [clip, optax.adamw(rate, weight_decay=config.weight_decay, mask=kernels)]
    if config.encoder_pace != 1:
        steps.append(optax.masked(optax.scale(config.encoder_pace), encoder))
    return optax.chain(*steps)
