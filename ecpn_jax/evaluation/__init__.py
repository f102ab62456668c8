"""A method, or saved predictions, scored against a labelled set."""

from ecpn_jax.evaluation.running import Protocol, evaluate
from ecpn_jax.evaluation.scores import Evaluation

__all__ = ["Evaluation", "Protocol", "evaluate"]
