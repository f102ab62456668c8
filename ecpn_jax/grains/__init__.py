"""From a label image to a table of grains, and from the table to a sample's statistics."""

from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.grains.summary import Statistics, summarise
from ecpn_jax.grains.table import measure_grains
from ecpn_jax.grains.weights import Conventions

__all__ = ["Conventions", "Statistics", "measure_grains", "summarise", "trace_outlines"]
