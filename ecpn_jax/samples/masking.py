"""Which pixels are on the sample: those that the user's mask keeps, within the field of view."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import read_mask, size_text
from ecpn_jax.io.pixels import in_both, upright
from ecpn_jax.samples.sample import Mask
from ecpn_jax.samples.surround import find_field
from ecpn_jax.stack import Stack

_LARGEST_STAMP_SHARE = 0.25
_LEAST_NEW_SURROUND = 0.2


def frame_masks(
    frames: Sequence[np.ndarray], opaque: Sequence[np.ndarray | None], keep: np.ndarray | None
) -> list[np.ndarray | None]:
    """Where each frame shows the sample, before they are aligned; None for everywhere."""
    masks = list(opaque)
    if keep is not None:
        # A burnt-in stamp stays put while the rock moves, so each frame has its own copy to lose.
        is_stamp = np.count_nonzero(keep) > (1 - _LARGEST_STAMP_SHARE) * keep.size
        for index in range(len(frames) if is_stamp else 1):
            if frames[index].shape[:2] == keep.shape:
                masks[index] = in_both(keep, masks[index])
    if (field := _field(frames, masks[0])) is None:
        return masks
    # The surround stays put, too.
    return [
        in_both(field, m) if f.shape[:2] == field.shape else m for f, m in zip(frames, masks, strict=True)
    ]


def masked(stack: Stack, mask: Mask | None) -> Stack:
    """The stack without its surround, and without what a mask image or array leaves out."""
    keep = None if mask is None else kept_by(mask, Grid(shape=stack.shape))
    kept = in_both(keep, stack.mask)
    field = _field(stack.frames, kept)
    return dataclasses.replace(stack, mask=in_both(field, kept))


def kept_by(mask: Mask, grid: Grid) -> np.ndarray:
    """On the upright picture. A mask that only fits the photo as it is stored is turned as the photo was."""
    source, keep = (mask, read_mask(mask)) if isinstance(mask, Path) else ("mask", mask.astype(bool))
    shape = grid.upright.shape
    if keep.shape != shape and keep.shape == grid.stored.shape:
        keep = np.ascontiguousarray(upright(keep, grid.orientation))
    if keep.shape != shape:
        raise EcpnError(
            f"{source}: the mask is {size_text(keep.shape)} pixels, but the image is {size_text(shape)}"
        )
    if not keep.any():
        raise EcpnError(f"{source}: the mask leaves nothing; it should be white over what to measure")
    return keep


def _field(frames: Sequence[np.ndarray], known: np.ndarray | None) -> np.ndarray | None:
    """The field of view, unless a mask has it already or, by hiding nothing, says that all is sample."""
    if known is not None and known.all():
        return None
    field = find_field([frame for frame in frames if frame.shape == frames[0].shape])
    if field is None or known is None:
        return field
    is_news = np.count_nonzero(known > field) > _LEAST_NEW_SURROUND * np.count_nonzero(~field)
    return field if is_news else None
