"""From frames as the camera took them to a `Stack` on one grid."""

import numpy as np

from ecpn_jax.registration.alignment import Alignment, find_alignment
from ecpn_jax.registration.motion import Motion
from ecpn_jax.registration.warping import seen_by, warp
from ecpn_jax.stack import Stack

_LEAST_TURN_DEG = 3.0


def aligned_stack(
    frames: list[np.ndarray],
    masks: list[np.ndarray | None],
    angles_deg: list[float | None],
    *,
    first_is_plane: bool,
    align: bool = True,
) -> tuple[Stack, Alignment]:
    """The frames on the first one's grid, masked to what all of them see, and how they were moved.

    Args:
      frames: (H, W, 3) uint8, of about one size. The list is emptied, so as to hold one spare frame at most.
      masks: where each frame shows the sample; None for everywhere.
      angles_deg: each frame's stated angle, if known.
      align: False takes the frames as they lie.
    """
    shape = frames[0].shape[:2]
    alignment = (
        find_alignment(frames, angles_deg=angles_deg, first_is_plane=first_is_plane)
        if align
        else Alignment((Motion(),) * len(frames), None)
    )
    motions = alignment.motions
    common = np.ones(shape, bool)
    for index, (mask, motion) in enumerate(zip(masks, motions, strict=True)):
        if mask is not None:
            common &= warp(mask * np.uint8(255), motion, shape) > 127
        elif motion != Motion() or frames[index].shape[:2] != shape:
            common &= seen_by(frames[index].shape, motion, shape)
    warped = [warp(frames.pop(0), motion, shape) for motion in motions]
    stack = Stack(
        plane=warped[0] if first_is_plane else None,
        crossed=tuple(warped[first_is_plane:]),
        angles_deg=_true_angles(angles_deg[first_is_plane:], motions[first_is_plane:]),
        mask=None if common.all() else common,
    )
    return stack, alignment


def _true_angles(stated_deg: list[float | None], motions: tuple[Motion, ...]) -> tuple[float, ...] | None:
    """The stated angles, corrected by how far the stage really turned if that is what set them."""
    turns = np.array([motion.after(motions[0].inverse()).angle_deg for motion in motions])
    if not motions or None in stated_deg:
        return tuple(turns.tolist()) if (np.abs(turns[1:]) > _LEAST_TURN_DEG).any() else None
    stated = np.array(stated_deg, float)
    steps = stated - stated[0]
    errors = min(((way * turns - steps + 180) % 360 - 180 for way in (1, -1)), key=np.linalg.norm)
    stage_turned = (
        np.abs(turns).max() > _LEAST_TURN_DEG and np.linalg.norm(errors) < np.linalg.norm(steps) / 2
    )
    return tuple((stated + errors * stage_turned).tolist())
