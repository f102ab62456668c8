"""The one loader: from a sample's files, or from arrays, to an aligned and masked stack with its origin."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.files import version_of
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import read_parts, require_within_limits
from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import Picture, level_exposures, to_picture
from ecpn_jax.io.regridding import regridded
from ecpn_jax.registration import AlignmentError, aligned_stack
from ecpn_jax.roles import Role, reading_order
from ecpn_jax.samples.masking import frame_masks, kept_by, masked
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Mask, Sample
from ecpn_jax.scale import Scale
from ecpn_jax.stack import Stack

ARRAY_NAME = "array"


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, ready to segment. The stack is on the grid of the plane-light frame, else of the first."""

    stack: Stack
    origin: Origin


def read_sample(sample: Sample) -> Reading:
    if sample.problem:
        raise EcpnError(sample.problem)
    scale = sample.scale or scale_in_metadata(sample)
    origin = origin_from_headers(sample)
    grid = origin.grid
    pictures = [
        picture
        for path, of_file in itertools.groupby(sample.frames, lambda frame: frame.path)
        for picture in read_parts(path, [frame.part for frame in of_file])
    ]
    origin = dataclasses.replace(origin, pixels_checksum=_checksum_of(pictures[0].rgb))
    try:
        roles = [frame.role for frame in sample.frames]
        is_stretched_already = sample.mask_is_final and grid.unstretched
        keep = None if sample.mask is None or is_stretched_already else kept_by(sample.mask, grid)
        stack, residual_px = _stacked(pictures, roles, keep, sample.align)
    except AlignmentError as error:
        stray = sample.frames[error.index]
        raise EcpnError(
            f"{stray.path}: this frame ({stray.role}) does not align with the rest of '{sample.name}'; "
            "pass --separate if they show different fields, or --no-align if they already lie on one grid"
        ) from None
    stack = _with_square_pixels(stack, grid)
    if sample.mask_is_final:
        final = None if sample.mask is None else kept_by(sample.mask, Grid(shape=grid.shape))
        stack = dataclasses.replace(stack, mask=final)
    return Reading(stack, dataclasses.replace(origin, alignment_residual_px=residual_px).with_scale(scale))


def origin_from_headers(sample: Sample) -> Origin:
    """As much of it as is known without decoding."""
    grid = sample.grid or read_grid(sample.frames[0].path, sample.frames[0].part.shape)[0]
    frames = tuple(frame._replace(path=frame.path.resolve()) for frame in sample.frames)
    return Origin(
        name=sample.name, frames=frames, sources=sample.checksums, aligned=sample.align, **vars(grid.grid)
    )


def pixels_checksum(path: Path, part: Part) -> str | None:
    """As an `Origin` has it, or None if the frame cannot be read. This decodes the frame, but only once."""
    try:
        return _pixels_checksum_as_of(path.resolve(), part, version_of(path))
    except (EcpnError, OSError):
        return None


def read_arrays(
    frames: Sequence[np.ndarray],
    roles: Sequence[Role],
    *,
    scale: Scale | None = None,
    mask: Mask | None = None,
    align: bool = True,
) -> Reading:
    """Convert and align (H, W) or (H, W, C) frames just as `read_sample` does with files."""
    if len(roles) != len(frames):
        raise EcpnError(
            f"{len(frames)} frames need as many angles, such as ['ppl', 0, 30, 60], not {len(roles)}"
        )
    for frame in frames:
        is_image = frame.ndim == 2 or (frame.ndim == 3 and frame.shape[2] <= 4)
        if not (is_image and frame.size and frame.dtype.kind in "buif"):
            raise EcpnError(
                f"a frame must be (H, W), (H, W, 3) or (H, W, 4) numbers, not {frame.dtype} of {frame.shape}"
            )
    require_within_limits("the array", [frame.shape[:2] for frame in frames])
    order = reading_order(roles)
    pictures = [to_picture(frames[index]) for index in order]
    keep = None if mask is None else kept_by(mask, Grid(shape=pictures[0].rgb.shape[:2]))
    stack, residual_px = _stacked(pictures, [roles[index] for index in order], keep, align)
    origin = dataclasses.replace(_array_origin(stack), aligned=align, alignment_residual_px=residual_px)
    return Reading(stack, origin.with_scale(scale))


def read_stack(stack: Stack, *, scale: Scale | None = None, mask: Mask | None = None) -> Reading:
    """For frames that are converted and aligned already."""
    return Reading(masked(stack, mask), _array_origin(stack).with_scale(scale))


def scale_in_metadata(sample: Sample) -> Scale:
    """The scale of the frame that sets the grid, or else of the first that has one."""
    first = sample.frames[0]
    if (on_ground := read_grid(first.path, first.part.shape)[1]).pixel_size_mm:
        return on_ground
    scales = (read_scale(frame.path, frame.part) for frame in sample.frames)
    return next((scale for scale in scales if scale.pixel_size_mm), Scale())


def _with_square_pixels(stack: Stack, grid: Grid) -> Stack:
    if grid.unstretched is None:
        return stack
    whole = np.ones(stack.shape, bool) if stack.mask is None else stack.mask
    stack = dataclasses.replace(stack, mask=whole).map(lambda each: regridded(each, grid.upright, grid.shape))
    return dataclasses.replace(stack, mask=None) if np.all(stack.mask) else stack


def _array_origin(stack: Stack) -> Origin:
    return Origin(name=ARRAY_NAME, shape=stack.shape, array_checksum=_checksum_of(stack.frames[0]))


@functools.lru_cache(maxsize=1 << 16)
def _pixels_checksum_as_of(path: Path, part: Part, _: object) -> str:
    (picture,) = read_parts(path, [part])
    return _checksum_of(picture.rgb)


def _checksum_of(frame: np.ndarray) -> str:
    """Row by row, so that a turned frame is not copied whole."""
    digest = hashlib.sha256()
    for row in frame:
        digest.update(np.ascontiguousarray(row).data)
    return digest.hexdigest()


def _stacked(
    pictures: list[Picture], roles: Sequence[Role], keep: np.ndarray | None, align: bool
) -> tuple[Stack, float | None]:
    """Empties `pictures`, so that a frame can be freed once it is warped."""
    frames = level_exposures(pictures)
    masks = frame_masks(frames, [picture.mask for picture in pictures], keep)
    pictures.clear()
    angles_deg = [role.angle_deg for role in roles]
    return aligned_stack(frames, masks, angles_deg, first_is_plane=roles[0].light == "plane", align=align)
