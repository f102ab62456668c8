"""From a sample's files, or from arrays, to an aligned stack with its scale."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import WorldTransform, read_epsg, read_scale, read_world_transform
from ecpn_jax.io.images import read_image, read_parts, require_within_limits, size_text
from ecpn_jax.io.names import Role, reading_order
from ecpn_jax.io.pixels import Picture, level_exposures, to_picture
from ecpn_jax.io.samples import Sample
from ecpn_jax.io.scales import Scale
from ecpn_jax.registration import AlignmentError, aligned_stack
from ecpn_jax.stack import Stack
from ecpn_jax.surround import find_field

Mask = Path | np.ndarray

_LARGEST_LABEL_SHARE = 0.25
_LEAST_NEW_SURROUND = 0.2


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, ready to segment.

    Attributes:
      stack: on the grid of the plane-light frame, else of the first; masked to what all frames see.
      pixel_size_mm: None when there is no scale.
      scale_source: where the scale came from.
      alignment_residual_px: the worst frame's median miss; None with nothing to align.
      world_transform, epsg: the place on the map and its coordinate system, from a GeoTIFF.
    """

    stack: Stack
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    alignment_residual_px: float | None = None
    world_transform: WorldTransform | None = None
    epsg: int | None = None

    def geometry(self) -> dict[str, Any]:
        """All but the pixels, under the names that a sample's `Record` has for them."""
        fields = dataclasses.fields(self)[1:]
        return {"shape": self.stack.shape, **{field.name: getattr(self, field.name) for field in fields}}


def read_sample(
    sample: Sample, *, scale: Scale | None = None, mask: Mask | None = None, align: bool = True
) -> Reading:
    """Decode and align a sample.

    Args:
      sample: from `find_samples`.
      scale: overrules the files' metadata.
      mask: of the first frame's size; black, transparent or False over what to leave out.
      align: False takes the frames as they lie.
    """
    if sample.problem:
        raise EcpnError(sample.problem)
    scale = scale or scale_in_metadata(sample)
    pictures = [
        picture
        for path, of_file in itertools.groupby(sample.frames, lambda frame: frame.path)
        for picture in read_parts(path, [frame.part for frame in of_file])
    ]
    try:
        stack, residual_px = _stacked(pictures, [frame.role for frame in sample.frames], mask, align)
    except AlignmentError as error:
        stray = sample.frames[error.index]
        raise EcpnError(
            f"{stray.path}: this frame ({stray.role}) does not align with the rest of '{sample.name}'; "
            "pass --separate if they show different fields, or --no-align if they already lie on one grid"
        ) from None
    grid = sample.frames[0].path
    return Reading(stack, *scale, residual_px, read_world_transform(grid), read_epsg(grid))


def read_arrays(
    frames: Sequence[np.ndarray], roles: Sequence[Role], *, mask: Mask | None = None, align: bool = True
) -> Stack:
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
    return _stacked([to_picture(frames[i]) for i in order], [roles[i] for i in order], mask, align)[0]


def scale_in_metadata(sample: Sample) -> Scale:
    """The scale of the frame that sets the grid, or else of the first that has one."""
    scales = (read_scale(path) for path in dict.fromkeys(frame.path for frame in sample.frames))
    return next((scale for scale in scales if scale.pixel_size_mm), Scale())


def masked(stack: Stack, mask: Mask | None) -> Stack:
    """The stack without its surround, and without what a mask image or array leaves out."""
    keep = None if mask is None else _kept_by(mask, stack.shape)
    kept = stack.mask if keep is None else _both(keep, stack.mask)
    field = _field(stack.frames, kept)
    return dataclasses.replace(stack, mask=kept if field is None else _both(field, kept))


def _field(frames: Sequence[np.ndarray], known: np.ndarray | None) -> np.ndarray | None:
    """The field of view, unless a mask has it already or, by hiding nothing, says that all is sample."""
    if known is not None and known.all():
        return None
    field = find_field([frame for frame in frames if frame.shape == frames[0].shape])
    if field is None or known is None:
        return field
    is_news = np.count_nonzero(known > field) > _LEAST_NEW_SURROUND * np.count_nonzero(~field)
    return field if is_news else None


def _both(keep: np.ndarray, other: np.ndarray | None) -> np.ndarray:
    return keep if other is None else keep & other


def _kept_by(mask: Mask, shape: tuple[int, ...]) -> np.ndarray:
    source, keep = (mask, _read_mask(mask)) if isinstance(mask, Path) else ("mask", mask.astype(bool))
    if keep.shape != shape:
        raise EcpnError(
            f"{source}: the mask is {size_text(keep.shape)} pixels, but the image is {size_text(shape)}"
        )
    if not keep.any():
        raise EcpnError(f"{source}: the mask leaves nothing; it should be white over what to measure")
    return keep


def _read_mask(path: Path) -> np.ndarray:
    """False where the image is black or transparent. 0 and 1 count as black and white."""
    rgb, opaque = read_image(path)
    level = rgb.max(axis=2)
    keep = level > level.max() // 2
    if opaque is None:
        return keep
    return opaque & keep if keep[opaque].any() else ~opaque  # else it is black paint on a clear layer


def _stacked(
    pictures: list[Picture], roles: Sequence[Role], mask: Mask | None, align: bool
) -> tuple[Stack, float | None]:
    """Empties `pictures`, so that a frame can be freed once it is warped."""
    frames, masks = level_exposures(pictures), [picture.mask for picture in pictures]
    pictures.clear()
    if mask is not None:
        keep = _kept_by(mask, frames[0].shape[:2])
        # A burnt-in label stays put while the rock moves, so each frame has its own copy to lose.
        is_label = np.count_nonzero(keep) > (1 - _LARGEST_LABEL_SHARE) * keep.size
        for index in range(len(frames) if is_label else 1):
            if frames[index].shape[:2] == keep.shape:
                masks[index] = _both(keep, masks[index])
    if (field := _field(frames, masks[0])) is not None:  # the surround stays put, too
        masks = [
            _both(field, m) if f.shape[:2] == field.shape else m for f, m in zip(frames, masks, strict=True)
        ]
    angles_deg = [role.angle_deg for role in roles]
    return aligned_stack(frames, masks, angles_deg, first_is_plane=roles[0].light == "plane", align=align)
