from . import batch, data, evaluation, grains, io, metrics, models, simulating, simulation, training, weights
from .errors import EcpnError
from .grains import Conventions
from .pipeline.api import predict_maps, segment
from .pipeline.result import Result
from .stack import Segmentation, Stack

__version__: str
__all__ = [
    "Conventions",
    "EcpnError",
    "Result",
    "Segmentation",
    "Stack",
    "batch",
    "data",
    "evaluation",
    "grains",
    "io",
    "metrics",
    "models",
    "predict_maps",
    "segment",
    "simulating",
    "simulation",
    "training",
    "weights",
]
