"""Thinning to lines one pixel wide, as the Berkeley benchmark does it (Guo & Hall 1989)."""

import numpy as np

# The eight neighbours, anticlockwise from east; neighbour k is bit k of a pixel's code.
_RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def _removable() -> np.ndarray:
    """(2, 256) whether each of the two alternating passes removes a pixel with that code."""
    x = (np.arange(256) >> np.arange(9)[:, None] % 8) & 1
    side, corner, next_side = x[0:8:2], x[1:8:2], x[2:9:2]
    crossings = ((1 - side) & (corner | next_side)).sum(axis=0)
    occupied = np.minimum((side | corner).sum(axis=0), (corner | next_side).sum(axis=0))
    simple = (crossings == 1) & (occupied >= 2) & (occupied <= 3)
    return np.stack([simple & ((x[k + 1] | x[k + 2] | 1 - x[k - 1 & 7]) & x[k] == 0) for k in (0, 4)])


_REMOVABLE = _removable()


def thin(mask: np.ndarray) -> np.ndarray:
    """`skimage.morphology.thin` of an (H, W) mask, visiting only the pixels whose surroundings changed."""
    padded = np.pad(mask.astype(bool), 1)
    alive = padded.ravel()
    offsets = [dy * padded.shape[1] + dx for dy, dx in _RING]
    codes = np.zeros(alive.size, np.uint8)
    for bit, offset in enumerate(offsets):
        codes += np.roll(alive, -offset).view(np.uint8) * np.uint8(1 << bit)
    pending = np.flatnonzero(alive & (codes != 255))
    listed = np.zeros(alive.size, bool)
    listed[pending] = True
    while len(pending):
        for removable in _REMOVABLE:
            goes = removable.take(codes[pending])
            removed, woken = pending[goes], [pending[~goes]]
            alive[removed] = False
            for bit, offset in enumerate(offsets):
                around = removed - offset
                codes[around] -= np.uint8(1 << bit)
                around = around[alive[around] & ~listed[around]]
                listed[around] = True
                woken.append(around)
            pending = np.concatenate(woken)
        may_go = _REMOVABLE.any(axis=0).take(codes[pending])
        listed[pending[~may_go]] = False
        pending = pending[may_go]
    return padded[1:-1, 1:-1]
