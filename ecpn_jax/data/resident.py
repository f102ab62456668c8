"""All of a run's canvases in one device's memory, where windows are cut without the host."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from ecpn_jax.data.canvas import Canvas, pixel_types
from ecpn_jax.data.cutting import Cut
from ecpn_jax.data.stored import StoredCanvas

_PIECE_PIXELS = 1 << 22
_MOST_PIXELS = 2**31 - _PIECE_PIXELS  # a pixel's number is an int32


def fits(canvases: Sequence[StoredCanvas], room_bytes: int) -> bool:
    pixels, size_bytes = sum(each.pixels for each in canvases), sum(each.size_bytes for each in canvases)
    return pixels <= _MOST_PIXELS and size_bytes <= room_bytes


class ResidentCanvases:
    """Their pixels lie end to end. They get there piece by piece, so neither side holds them twice."""

    def __init__(self, canvases: Sequence[StoredCanvas], device: jax.Device) -> None:
        *starts, total = itertools.accumulate((canvas.pixels for canvas in canvases), initial=0)
        self._starts = {canvas.path: start for canvas, start in zip(canvases, starts, strict=True)}
        piece_pixels, kinds = min(_PIECE_PIXELS, total), pixel_types(canvases[0].channels)
        length = total + -total % piece_pixels
        self._pixels = Canvas(*(jnp.zeros((length, *kind.shape), kind.base, device=device) for kind in kinds))
        for number, piece in enumerate(_pieces(canvases, piece_pixels)):
            self._pixels = jax.block_until_ready(_with_piece(self._pixels, piece, number * piece_pixels))

    def cut(self, cuts: Sequence[Cut], side: int) -> Canvas[jax.Array]:
        offsets = _pixel_offsets(cuts, side)
        offsets[:, 0] += np.array([[self._starts[cut.canvas.path]] for cut in cuts])
        return _gathered(self._pixels, offsets.astype(np.int32))


def _pixel_offsets(cuts: Sequence[Cut], side: int) -> np.ndarray:
    """(N, 2, side): what each row and each column of a window adds to a pixel's number in its canvas."""
    sizes = np.array([cut.canvas.shape for cut in cuts])[..., None]
    places = (np.array([(cut.top, cut.left) for cut in cuts])[..., None] + np.arange(side)) % (2 * sizes)
    offsets = np.minimum(places, 2 * sizes - 1 - places)
    offsets[:, 0] *= sizes[:, 1]
    turns = np.array([cut.turns for cut in cuts])
    for done in range(turns.max()):
        down, across = offsets[turns > done].swapaxes(0, 1)
        offsets[turns > done] = np.stack([across[:, ::-1], down], axis=1)
    return offsets


@jax.jit
def _gathered(pixels: Canvas[jax.Array], offsets: jax.Array) -> Canvas[jax.Array]:
    numbers = offsets[:, 0, :, None] + offsets[:, 1, None, :]
    return pixels.map(lambda array: array.take(numbers, axis=0, mode="clip"))


def _pieces(canvases: Sequence[StoredCanvas], length: int) -> Iterator[Canvas[np.ndarray]]:
    """All pixels, in pieces of one length. Each piece is overwritten by the next."""
    piece, filled = Canvas(*(np.zeros(length, kind) for kind in pixel_types(canvases[0].channels))), 0
    for canvas in canvases:
        pixels, taken = canvas.open(), 0
        while count := min(length - filled, canvas.pixels - taken):
            for target, source in zip(piece, pixels, strict=True):
                target[filled : filled + count] = source[taken : taken + count]
            filled, taken = (filled + count) % length, taken + count
            if not filled:
                yield piece
    if filled:
        yield piece


@functools.partial(jax.jit, donate_argnums=0)
def _with_piece(pixels: Canvas[jax.Array], piece: Canvas[jax.Array], start: int) -> Canvas[jax.Array]:
    return jax.tree.map(
        functools.partial(jax.lax.dynamic_update_slice_in_dim, start_index=start, axis=0), pixels, piece
    )
