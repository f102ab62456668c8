"""Thinning to lines one pixel wide, as the Berkeley benchmark does it (Guo & Hall 1989).

A block of 8 x 8 pixels is one 64-bit word, a byte to a row, so one logical operation decides for all of them.
"""

import itertools

import numpy as np

_ALL, _WEST, _EAST = 2**64 - 1, 0x0101010101010101, 0x8080808080808080
_NORTH, _SOUTH = 0xFF, 0xFF << 56
# For each of the 3 x 3 blocks around a block, the pixels of the middle one that touch it.
_TOUCHING = np.array([[y & x] for y in (_NORTH, _ALL, _SOUTH) for x in (_WEST, _ALL, _EAST)], np.uint64)


def thin(mask: np.ndarray) -> np.ndarray:
    """`skimage.morphology.thin` of (..., H, W) masks, visiting only blocks whose surroundings changed."""
    blocks = _packed(mask)
    words = blocks.ravel()
    steps = np.add.outer([-blocks.shape[-1], 0, blocks.shape[-1]], [-1, 0, 1]).reshape(9, 1)
    woken, woken_before = words != 0, np.zeros(len(words), bool)
    for is_second_pass in itertools.cycle((False, True)):
        places = np.flatnonzero(woken | woken_before)
        if not len(places):
            break
        places = places[words.take(places) != 0]
        nearby = places + steps
        around = words.take(nearby)
        gone = around[4] & _removable(_neighbours(around), is_second_pass)
        words[places] = around[4] ^ gone
        woken_before, woken = woken, np.zeros(len(words), bool)
        woken[nearby.take(np.flatnonzero(gone & _TOUCHING != 0))] = True
    return _unpacked(blocks, mask.shape)


def _packed(mask: np.ndarray) -> np.ndarray:
    """The words of a mask, with a border of empty ones."""
    rows = np.packbits(mask.astype(bool, copy=False), axis=-1, bitorder="little")
    rows = np.pad(rows, [(0, 0)] * (mask.ndim - 2) + [(8, 8 + -mask.shape[-2] % 8), (1, 1)])
    return rows.reshape(-1, 8, rows.shape[-1]).swapaxes(1, 2).copy().view("<u8")[..., 0]


def _unpacked(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    rows = blocks[..., np.newaxis].view(np.uint8).swapaxes(1, 2).reshape(*shape[:-2], -1, blocks.shape[1])
    inside = rows[..., 8 : 8 + shape[-2], 1:]
    return np.unpackbits(inside, axis=-1, count=shape[-1], bitorder="little").view(bool)


def _neighbours(around: np.ndarray) -> np.ndarray:
    """From 3 x 3 blocks, (9, N), the eight neighbours of the middle one's pixels, anticlockwise from east."""
    left, middle, right = around[::3], around[1::3], around[2::3]
    west = middle << 1 & _ALL - _WEST | left >> 7 & _WEST
    east = middle >> 1 & _ALL - _EAST | right << 7 & _EAST
    north = [level << 8 | above >> 56 for above, level, _ in (east, middle, west)]
    south = [level >> 8 | below << 56 for _, level, below in (west, middle, east)]
    return np.array([east[1], *north, west[1], *south])


def _removable(x: np.ndarray, is_second_pass: bool) -> np.ndarray:
    """Guo and Hall's three conditions on (8, N) neighbours. The second pass is the first, upside down."""
    sides, corners = x[::2], x[1::2]
    with_last, with_next = corners | sides, corners | sides[[1, 2, 3, 0]]
    crossings, occupied = ~sides & with_next, np.stack([with_last, with_next], axis=1)
    (a, b, c, d), k = crossings, 2 * is_second_pass
    is_simple = ((a | b) ^ (c | d)) & ~(a & b | c & d)  # just one crossing
    a, b, c, d = occupied
    first_two, last_two = a & b, c & d
    two_or_more, four = first_two | last_two | (a | b) & (c | d), first_two & last_two
    is_sheltered = (with_next[k] | ~corners[k - 1]) & sides[k]
    return is_simple & two_or_more[0] & two_or_more[1] & ~(four[0] & four[1] | is_sheltered)
