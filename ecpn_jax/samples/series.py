"""Catch frames of one sample whose names, such as `slide-1` to `slide-8`, would pass for separate photos."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import read_image
from ecpn_jax.registration import aligned_stack
from ecpn_jax.registration.warping import reduce
from ecpn_jax.roles import example_roles, parse_name
from ecpn_jax.samples.grouping import span
from ecpn_jax.samples.sample import Frame, Sample

_SERIES_LOOKED_AT = 3  # a lab names all its samples alike
_MOST_FRAMES = 37
_MOST_PIXELS = 60_000_000
_LOOK_PX = 600
_BLOCK_PX = 6
_LEAST_OVERLAP = 0.5
_SAME_LIGHT_CORRELATION = 0.85


def refuse_unnamed_frames(samples: Sequence[Sample]) -> None:
    """Raise if numbered files show one field in changing light. Overlapping photos share their light."""
    for frames in list(_counted_series(samples))[:_SERIES_LOOKED_AT]:
        other = frames[1 if len(frames) < 5 else 2]  # in a long series, neighbours look too much alike
        if _show_one_field_in_different_light(frames[0], other):
            example = example_roles(len(frames))
            raise EcpnError(
                f"{span([frame.path for frame in frames])} show one field in different light; "
                f"say what each is (such as --angles {example}), or pass --separate"
            )


def _counted_series(samples: Sequence[Sample]) -> Iterator[list[Frame]]:
    """Single images whose names differ in one number. Two count only as the first two, 1 and 2."""
    found = defaultdict[tuple[Path, tuple[str, ...]], dict[float, Frame]](dict)
    for frame in (sample.frames[0] for sample in samples if len(sample.frames) == 1):
        name = parse_name(frame.path.stem)
        number = name.number_at(name.last_number)
        if number is not None and not name.light and math.prod(frame.part.shape) <= _MOST_PIXELS:
            found[frame.path.parent, name.words_without(name.last_number)][number] = frame
    for frames in found.values():
        if 2 < len(frames) <= _MOST_FRAMES or (len(frames) == 2 and max(frames) <= 2):
            yield list(frames.values())


def _show_one_field_in_different_light(first: Frame, second: Frame) -> bool:
    if not np.allclose(first.part.shape, second.part.shape, rtol=0.02):
        return False
    factor = math.ceil(max(first.part.shape) / _LOOK_PX)
    try:
        small = [reduce(read_image(frame.path)[0], factor) for frame in (first, second)]
        stack, residual_px = aligned_stack(small, [None, None], [None, None], first_is_plane=False)
    except EcpnError:
        return False
    seen = np.ones(stack.shape, bool) if stack.mask is None else stack.mask
    if residual_px is None or seen.mean() < _LEAST_OVERLAP:
        return False
    # In blocks, since parallax changes the fine detail of overlapping photos.
    inside = reduce(seen * np.uint8(255), _BLOCK_PX) == 255
    colours = [reduce(frame, _BLOCK_PX)[inside] for frame in stack.frames]
    changes = [(values - values.mean(axis=0)).ravel() for values in colours]
    return bool(np.corrcoef(changes)[0, 1] < _SAME_LIGHT_CORRELATION)
