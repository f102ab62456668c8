"""Lay the frames of a sample over each other, by the grain boundaries that they share."""

from ecpn_jax.registration.alignment import Alignment, AlignmentError, find_alignment
from ecpn_jax.registration.motion import Motion
from ecpn_jax.registration.warping import seen_by, warp

__all__ = ["Alignment", "AlignmentError", "Motion", "find_alignment", "seen_by", "warp"]
