from .analysis import Analysis, analyse
from .conventions import Conventions
from .outlines import trace_outlines
from .summary import Statistics, summarise
from .table import measure_grains

__all__ = [
    "Analysis",
    "Conventions",
    "Statistics",
    "analyse",
    "measure_grains",
    "summarise",
    "trace_outlines",
]
