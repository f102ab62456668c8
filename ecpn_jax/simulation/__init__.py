"""Simulated thin sections and gravel beds whose grains are known exactly."""

from ecpn_jax.simulation.rocks import ROCKS
from ecpn_jax.simulation.section import KINDS, Section, fabric, simulate

__all__ = ["KINDS", "ROCKS", "Section", "fabric", "simulate"]
