"""Many samples into one output folder: plan from names and headers, then run what is not done yet."""

from ecpn_jax.batch.planning import Options, Plan, Task, plan_batch
from ecpn_jax.batch.running import Outcome, run_batch, segment_all
from ecpn_jax.batch.showing import show_batch
from ecpn_jax.pipeline import Method

__all__ = [
    "Method",
    "Options",
    "Outcome",
    "Plan",
    "Task",
    "plan_batch",
    "run_batch",
    "segment_all",
    "show_batch",
]
