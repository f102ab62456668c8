"""Lay the frames of a sample over each other, by the grain boundaries that they share."""

from ecpn_jax.registration.alignment import Alignment, AlignmentError, find_alignment
from ecpn_jax.registration.motion import Motion
from ecpn_jax.registration.stacking import aligned_stack
from ecpn_jax.registration.warping import warp

__all__ = ["Alignment", "AlignmentError", "Motion", "aligned_stack", "find_alignment", "warp"]
