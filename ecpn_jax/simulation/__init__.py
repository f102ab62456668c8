"""Simulated thin sections whose grains are known exactly."""

from ecpn_jax.simulation.rocks import ROCKS
from ecpn_jax.simulation.section import Section, fabric, simulate

__all__ = ["ROCKS", "Section", "fabric", "simulate"]
