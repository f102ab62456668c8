"""From a sample's files to an aligned stack with its scale."""

import itertools
from dataclasses import dataclass

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import WorldTransform, read_scale, read_world_transform
from ecpn_jax.io.images import read_parts
from ecpn_jax.io.samples import Sample
from ecpn_jax.io.scales import Scale
from ecpn_jax.stack import Stack


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, ready to segment."""

    stack: Stack
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    alignment_residual_px: float | None = None
    world_transform: WorldTransform | None = None


def read_sample(sample: Sample, *, scale: Scale | None = None) -> Reading:
    if sample.problem:
        raise EcpnError(sample.problem)
    scale = scale or read_scale(sample.frames[0].path)
    pictures = [
        p
        for path, fs in itertools.groupby(sample.frames, lambda f: f.path)
        for p in read_parts(path, [f.part for f in fs])
    ]
    height, width = (min(p.rgb.shape[i] for p in pictures) for i in (0, 1))
    frames = [p.rgb[:height, :width] for p in pictures]
    plane = frames.pop(0) if sample.frames[0].role.light == "plane" else None
    angles = tuple(f.role.angle_deg for f in sample.frames if f.role.light == "crossed")
    stack = Stack(plane, tuple(frames), None if None in angles or not angles else angles, pictures[0].mask)
    return Reading(stack, *scale, None, read_world_transform(sample.frames[0].path))
