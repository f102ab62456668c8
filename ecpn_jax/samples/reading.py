"""The one loader: from a sample's files, or from arrays, to an aligned and masked stack with its origin."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import version_of
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import read_parts, require_within_limits
from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import Picture, in_both, level_exposures, to_picture
from ecpn_jax.io.regridding import regridded
from ecpn_jax.registration import AlignmentError, aligned_stack
from ecpn_jax.registration.alignment import Alignment
from ecpn_jax.registration.motion import Motion
from ecpn_jax.roles import Role, reading_order
from ecpn_jax.samples.marked import Markings, find_markings
from ecpn_jax.samples.masking import frame_masks, kept_by, masked
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Mask, Sample
from ecpn_jax.samples.stated_scales import stated_scale
from ecpn_jax.scale import Clue, NoScaleError, Scale
from ecpn_jax.stack import Stack

ARRAY_NAME = "array"


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, ready to segment. The stack is on the grid of the plane-light frame, else of the first."""

    stack: Stack
    origin: Origin


class _Learnt(NamedTuple):
    """What the pixels add to an origin."""

    scale: Scale | None
    residual_px: float | None
    has_imprints: bool

    def noted_in(self, origin: Origin) -> Origin:
        scaled = origin.with_scale(self.scale)
        return dataclasses.replace(
            scaled, alignment_residual_px=self.residual_px, has_imprints=self.has_imprints
        )


def read_sample(sample: Sample, *, imprints: bool = True) -> Reading:
    """`imprints` False keeps burnt-in bars and text on the sample, for labels that someone else has drawn."""
    if sample.problem:
        raise EcpnError(sample.problem)
    scale, origin = stated_scale(sample), origin_from_headers(sample)
    grid = origin.grid
    require(
        isinstance(scale, Scale) or not grid.unstretched, f"{sample.name}: is a map with a scale of its own"
    )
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
        stack, learnt = _stacked(
            pictures, roles, keep, scale, align=sample.align, imprints=imprints and not sample.mask_is_final
        )
    except AlignmentError as error:
        stray = sample.frames[error.index]
        raise EcpnError(
            f"{stray.path}: this frame ({stray.role}) does not align with the rest of '{sample.name}'; "
            "pass --separate if they show different fields, or --no-align if they already lie on one grid"
        ) from None
    except NoScaleError as error:
        raise NoScaleError(f"{sample.frames[0].path}: {error}") from None
    stack = _with_square_pixels(stack, grid)
    if sample.mask_is_final:
        final = None if sample.mask is None else kept_by(sample.mask, Grid(shape=grid.shape))
        stack = dataclasses.replace(stack, mask=final)
    return Reading(stack, learnt.noted_in(origin))


def origin_from_headers(sample: Sample) -> Origin:
    """As much of it as is known without decoding."""
    grid = sample.grid or read_grid(sample.frames[0].path, sample.frames[0].part.shape)[0]
    frames = tuple(frame._replace(path=frame.path.resolve()) for frame in sample.frames)
    return Origin(
        name=sample.name,
        frames=frames,
        sources=sample.checksums,
        group=sample.group,
        aligned=sample.align,
        **vars(grid.grid),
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
    scale: Scale | Clue | None = None,
    mask: Mask | None = None,
    align: bool = True,
) -> Reading:
    """Convert and align (H, W) or (H, W, C) frames just as `read_sample` does with files."""
    _require_no_height(scale)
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
    stack, learnt = _stacked(pictures, [roles[index] for index in order], keep, scale, align=align)
    return Reading(stack, learnt.noted_in(dataclasses.replace(_array_origin(stack), aligned=align)))


def read_stack(stack: Stack, *, scale: Scale | Clue | None = None, mask: Mask | None = None) -> Reading:
    """For frames that are converted and aligned already."""
    _require_no_height(scale)
    keep = None if mask is None else kept_by(mask, Grid(shape=stack.shape))
    markings = _markings(stack.frames, in_both(keep, stack.mask), scale, imprints=True)
    kept = masked(stack, keep).mask
    for index in range(len(stack.frames)):
        kept = markings.hidden_in(index, kept, stack.shape)
    learnt = _learnt(markings, scale, Alignment((Motion(),) * len(stack.frames), None))
    return Reading(dataclasses.replace(stack, mask=kept), learnt.noted_in(_array_origin(stack)))


def _require_no_height(scale: Scale | Clue | None) -> None:
    is_height = isinstance(scale, Clue) and scale.kind == "height"
    require(not is_height, "a camera's height needs the EXIF of the photo's file, which an array lacks")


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
    pictures: list[Picture],
    roles: Sequence[Role],
    keep: np.ndarray | None,
    scale: Scale | Clue | None,
    *,
    align: bool,
    imprints: bool = True,
) -> tuple[Stack, _Learnt]:
    """Empties `pictures`, so that a frame can be freed once it is warped."""
    frames = level_exposures(pictures)
    markings = _markings(frames, keep, scale, imprints=imprints)
    masks = frame_masks(frames, [picture.mask for picture in pictures], keep)
    masks = [markings.hidden_in(index, mask, frames[index].shape) for index, mask in enumerate(masks)]
    pictures.clear()
    angles_deg, is_plane = [role.angle_deg for role in roles], roles[0].light == "plane"
    stack, alignment = aligned_stack(frames, masks, angles_deg, first_is_plane=is_plane, align=align)
    return stack, _learnt(markings, scale, alignment)


def _markings(
    frames: Sequence[np.ndarray], keep: np.ndarray | None, scale: Scale | Clue | None, *, imprints: bool
) -> Markings:
    """A mask that hides nothing says that all is sample."""
    clue = scale if isinstance(scale, Clue) else None
    return find_markings(frames, clue, imprints=imprints and (keep is None or not keep.all()))


def _learnt(markings: Markings, scale: Scale | Clue | None, alignment: Alignment) -> _Learnt:
    found = markings.scale(alignment.motions) if isinstance(scale, Clue) else scale
    return _Learnt(found, alignment.residual_px, markings.has_imprints)
