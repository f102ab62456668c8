"""Many samples into one output folder: plan from names and headers, then run what is not done yet."""

from ecpn_jax.batch.planning import Options, Plan, plan_batch
from ecpn_jax.batch.running import run_batch, segment_all
from ecpn_jax.results.output import Outcome
from ecpn_jax.segmenters.method import Method

__all__ = ["Method", "Options", "Outcome", "Plan", "plan_batch", "run_batch", "segment_all"]
