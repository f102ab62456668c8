"""From a sample's files to an aligned stack with its scale."""

import dataclasses
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import WorldTransform, read_scale, read_world_transform
from ecpn_jax.io.images import read_image, read_parts
from ecpn_jax.io.pixels import Picture, strips
from ecpn_jax.io.samples import Frame, Sample
from ecpn_jax.io.scales import Scale
from ecpn_jax.registration import AlignmentError, Motion, find_alignment, seen_by, warp
from ecpn_jax.stack import Stack


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, ready to segment.

    Attributes:
      stack: on the grid of the plane-light frame, else of the first; masked to what all frames see.
      pixel_size_mm: None when there is no scale.
      scale_source: where the scale came from.
      alignment_residual_px: the worst frame's median miss; None with nothing to align.
      world_transform: the place on the map, from a GeoTIFF.
    """

    stack: Stack
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    alignment_residual_px: float | None = None
    world_transform: WorldTransform | None = None


def read_sample(sample: Sample, *, scale: Scale | None = None, mask: Path | None = None) -> Reading:
    """Decode and align a sample.

    Args:
      sample: from `find_samples`.
      scale: overrules the files' metadata.
      mask: an image of the sample's size that is black or transparent over what to leave out.
    """
    if sample.problem:
        raise EcpnError(sample.problem)
    scale = scale or scale_in_metadata(sample)
    pictures = _read_pictures(sample.frames)
    roles = [frame.role for frame in sample.frames]
    has_plane = roles[0].light == "plane"
    try:
        motions, residual_px = find_alignment(
            [picture.rgb for picture in pictures],
            angles_deg=[role.angle_deg for role in roles],
            first_is_plane=has_plane,
        )
    except AlignmentError as error:
        stray = sample.frames[error.index]
        raise EcpnError(
            f"{stray.path}: the {stray.role} frame does not align with the rest of sample '{sample.name}'; "
            "if they show different fields, pass --separate"
        ) from None
    common = _common_mask(pictures, motions)
    frames = _warp_all(pictures, motions)
    angles_deg = tuple(role.angle_deg for role in roles[has_plane:] if role.angle_deg is not None)
    stack = Stack(
        plane=frames[0] if has_plane else None,
        crossed=tuple(frames[has_plane:]),
        angles_deg=angles_deg if 0 < len(angles_deg) == len(frames) - has_plane else None,
        mask=common,
    )
    if mask is not None:
        stack = masked(stack, read_mask(mask), source=mask)
    return Reading(stack, *scale, residual_px, read_world_transform(sample.frames[0].path))


def scale_in_metadata(sample: Sample) -> Scale:
    """The scale of the frame that sets the grid, or else of the first that has one."""
    scales = (read_scale(path) for path in dict.fromkeys(frame.path for frame in sample.frames))
    return next((scale for scale in scales if scale.pixel_size_mm), Scale())


def read_mask(path: Path) -> np.ndarray:
    """(H, W) bool, False where the image is black or transparent. Masks of 0 and 1 count as black and white."""
    rgb, opaque = read_image(path)
    level = rgb.max(axis=2)
    keep = level > level.max() // 2
    return keep if opaque is None else opaque & (keep | ~keep[opaque].any())


def masked(stack: Stack, keep: np.ndarray, *, source: object = "mask") -> Stack:
    if keep.shape != stack.shape:
        mask_size, size = (" x ".join(map(str, shape[::-1])) for shape in (keep.shape, stack.shape))
        raise EcpnError(f"{source}: the mask is {mask_size} pixels, but the image is {size}")
    if not keep.any():
        raise EcpnError(f"{source}: the mask leaves nothing; it should be white over what to measure")
    return dataclasses.replace(stack, mask=keep if stack.mask is None else keep & stack.mask)


def _read_pictures(frames: tuple[Frame, ...]) -> list[Picture]:
    """All at one white level, so that a dark 16-bit frame is not taken for a brighter 12-bit one."""
    pictures = [
        picture
        for path, of_file in itertools.groupby(frames, lambda frame: frame.path)
        for picture in read_parts(path, [frame.part for frame in of_file])
    ]
    white_level = max(picture.white_level for picture in pictures)
    for picture in pictures:
        if 255 < picture.white_level < white_level:
            dimmed = np.rint(np.arange(256) * picture.white_level / white_level).astype(np.uint8)
            for rows in strips(picture.rgb.shape):
                picture.rgb[rows] = dimmed[picture.rgb[rows]]
    return pictures


def _common_mask(pictures: list[Picture], motions: tuple[Motion, ...]) -> np.ndarray | None:
    shape = pictures[0].rgb.shape[:2]
    common = np.ones(shape, bool)
    for picture, motion in zip(pictures, motions, strict=True):
        if picture.mask is not None:
            common &= warp(picture.mask * np.uint8(255), motion, shape) > 127
        elif motion != Motion() or picture.rgb.shape[:2] != shape:
            common &= seen_by(picture.rgb.shape, motion, shape)
    return None if common.all() else common


def _warp_all(pictures: list[Picture], motions: tuple[Motion, ...]) -> list[np.ndarray]:
    """Empties `pictures` as it goes, to hold one spare frame at a time."""
    shape = pictures[0].rgb.shape[:2]
    return [warp(pictures.pop(0).rgb, motion, shape) for motion in motions]
