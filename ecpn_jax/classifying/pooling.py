"""A tile's maps summed over the grains' interiors, and the measures that follow from those sums."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ecpn_jax.classifying.interiors import TILE_PX, Piece
from ecpn_jax.classifying.looks import CELL_PX, Looks

Sums = dict[str, np.ndarray]

_PATTERN_KINDS = 10


def _pattern_kinds() -> np.ndarray:
    """Ojala's kinds of the 256 codes, which no turn changes: the length of a lone arc, or 9 for several."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), _PATTERN_KINDS - 1).astype(np.intp)


class Pool:
    """Sums over each of one tile's pieces."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.grains = np.array([piece.grain for piece in pieces])
        self.counts = np.array([len(piece.pixels) for piece in pieces])
        self._pixels = np.concatenate([piece.pixels for piece in pieces]).astype(np.intp)
        self._owners = np.repeat(np.arange(len(pieces)), self.counts)
        rows, columns = np.divmod(self._pixels, TILE_PX)
        side = TILE_PX // CELL_PX
        self._by_pixel = self._members(self._pixels, TILE_PX**2)
        self._by_cell = self._members(rows // CELL_PX * side + columns // CELL_PX, side**2)

    def total(self, planes: np.ndarray) -> np.ndarray:
        """A map of pixels or of cells, with its channels last, as (pieces, C)."""
        members = self._by_pixel if len(planes) == TILE_PX else self._by_cell
        return np.asarray(members @ planes.reshape(-1, planes.shape[-1]))

    def sums(self, looks: Looks) -> Sums:
        kinds = _pattern_kinds()[looks.patterns.reshape(TILE_PX**2, -1)[self._pixels]]
        bins = len(self.grains) * _PATTERN_KINDS
        patterns = [np.bincount(self._owners * _PATTERN_KINDS + kind, minlength=bins) for kind in kinds.T]
        return {
            "cells": self.total(looks.cells),
            "colour": np.hstack([self.total(looks.colour), self.total(looks.colour**2)]),
            "contrast": np.hstack([self.total(looks.contrast), self.total(looks.contrast**2)]),
            "patterns": np.hstack([counts.reshape(-1, _PATTERN_KINDS) for counts in patterns]),
            "slopes": self.total(looks.slopes),
        }

    def _members(self, places: np.ndarray, count: int) -> sparse.csr_array:
        ones = np.ones(len(places), np.float32)
        return sparse.csr_array((ones, (self._owners, places)), shape=(len(self.grains), count))


def measures(means: Sums) -> dict[str, np.ndarray]:
    """From the sums of one frame, divided by each grain's pixels."""
    colour, colour_spread = mean_and_spread(means["colour"])
    length, along, across = (means["slopes"][:, part::3] for part in range(3))
    return {
        "encoder": means["cells"],
        "colour": colour,
        "mottling": np.log(colour_spread + 0.005),
        "contrast": np.hstack(mean_and_spread(means["contrast"])),
        "patterns": np.sqrt(means["patterns"]),
        "slope": np.log(length + 0.002),
        "alignment": np.sqrt(np.hypot(along, across) / (length + 0.002)),
    }


def mean_and_spread(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the means of some channels, followed by the means of their squares."""
    mean, square = np.hsplit(moments, 2)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))
