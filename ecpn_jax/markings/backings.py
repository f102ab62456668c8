"""The ground that software lays under what it draws: a box, or a data strip across the picture."""

import numpy as np

from ecpn_jax.boxes import Box, box_of, limits_of, widened
from ecpn_jax.markings.inks import distance

_LEAST_STEP, _FLAT = 6, 12
_TALLEST_STRIP, _BLANK_SHARE = 0.3, 0.93
_RIM_PX = 3  # where some cameras leave a line


def outline_of(frame: np.ndarray, box: Box, size_px: float) -> np.ndarray:
    """Four corners round the ink in `box` and any backing, with a margin. `size_px` is the text's height."""
    close = widened(box, 2 + 0.3 * size_px, frame.shape)
    limits, reach = list(limits_of(close)), int(3 * size_px) + 8
    top, left, bottom, right = limits_of(box)
    swapped = frame.swapaxes(0, 1)
    outwards = (
        frame[:top, left:right][::-1],
        swapped[:left, top:bottom][::-1],
        frame[bottom:, left:right],
        swapped[right:, top:bottom],
    )
    depths = [_depth_of_box(side[:-_RIM_PX][:reach]) for side in outwards]
    is_unseen = [not depth and len(side) < reach for depth, side in zip(depths, outwards, strict=True)]
    if np.count_nonzero(depths) >= 2 or (any(depths) and sum(is_unseen) >= 2):
        depths = [
            depth or len(side) * (len(side) < 1.2 * size_px)
            for depth, side in zip(depths, outwards, strict=True)
        ]
        limits = [
            min(near, edge - depth - 2) if side < 2 else max(near, edge + depth + 2)
            for side, (near, edge, depth) in enumerate(zip(limits, limits_of(box), depths, strict=True))
        ]
    return corners_of(widened(box_of(*limits), 0, frame.shape))


def corners_of(box: Box) -> np.ndarray:
    top, left, bottom, right = limits_of(box)
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def _depth_of_box(outwards: np.ndarray) -> int:
    """How many of these rows lie within the last straight edge, or 0 if there is none."""
    if len(outwards) < 6 or not outwards.size:
        return 0
    pixels = outwards[:, :: 1 + outwards.shape[1] // 150].astype(np.float32)
    steps = np.pad(distance(pixels[2:], pixels[:-2]), ((3, 0), (0, 0)))
    inside = np.minimum(steps[:-3], steps[1:-2])
    shares = np.mean(steps[3:] > np.maximum(_LEAST_STEP, 2 * inside), axis=1)
    rises = pixels[2:].sum(axis=2) - pixels[:-2].sum(axis=2)
    is_edge = (shares > 0.6) & (np.abs(np.sign(rises).mean(axis=1)) > 0.75)
    edges = np.flatnonzero(is_edge[2:]) + 2
    return int(edges[edges <= edges[0] + 6][-1]) + 2 if len(edges) else 0


def strip_round(frame: np.ndarray, box: Box) -> Box | None:
    """The band of one colour, along the whole top or bottom, on which the text in `box` stands."""
    height, width = frame.shape[:2]
    is_below = box[0].start > height / 2
    depth = height - box[0].start if is_below else box[0].stop
    tallest = int(_TALLEST_STRIP * height)
    if depth > tallest:
        return None
    rows = (frame[::-1] if is_below else frame)[: 2 * tallest, :: 1 + width // 300]
    apart = distance(rows, np.median(rows[:depth].reshape(-1, 3), axis=0))
    shares = np.mean(apart < _FLAT, axis=1)
    if np.median(shares[:depth]) < 0.5:
        return None
    is_ruled = np.mean(np.abs(apart - np.median(apart, axis=1)[:, None]) < _FLAT, axis=1) > _BLANK_SHARE
    # The picture begins at once, all along one row. Grains on a plain ground begin one by one.
    for row in range(depth, tallest):
        begins = is_ruled[row - 3 : row].any() and not is_ruled[row] and shares[row : row + 4].max() < 0.7
        if begins and shares[row : 2 * row].max() < _BLANK_SHARE and np.median(shares[row : 2 * row]) < 0.7:
            return box_of(height - row - 1, 0, height, width) if is_below else box_of(0, 0, row + 1, width)
    return None
