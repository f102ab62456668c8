"""95% intervals for shares of a rock, whose points are not independent.

Each share gets the number of independent points that would tell as much, and then Wilson's (1927) interval
for that number. scripts/check_composition.py measures how often they hold the truth.
"""

from typing import NamedTuple

import numpy as np

BLOCKS_A_SIDE = 4

Z = 1.959964
_T_OF_BLOCKS = 2.306  # Student's, for the 8 or so degrees of freedom that linked blocks leave
_LINKS_IN_A_LINE = np.maximum(1 - np.abs(np.subtract.outer(*[np.arange(BLOCKS_A_SIDE)] * 2)) / 2, 0)
_LINKS = np.kron(_LINKS_IN_A_LINE, _LINKS_IN_A_LINE)


class Shares(NamedTuple):
    """(K,) fractions, NaN where there is nothing to share, and the effective number of points behind each."""

    value: np.ndarray
    effective: np.ndarray

    @classmethod
    def with_variance(
        cls, value: np.ndarray, variance: np.ndarray, otherwise: np.ndarray | float
    ) -> "Shares":
        """`otherwise` is the effective number where the variance does not tell it, as for a share of 0."""
        spread = value * (1 - value)
        is_told = (variance > 1e-15) & (spread > 1e-12)
        return cls(value, np.where(is_told, spread / np.where(is_told, variance, 1), otherwise))

    @property
    def variance(self) -> np.ndarray:
        return self.value * (1 - self.value) / self.effective

    @property
    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        pull = Z**2 / self.effective
        middle, half = self.value + pull / 2, np.sqrt(Z**2 * np.maximum(self.variance, 0) + pull**2 / 4)
        low, high = (middle - half) / (1 + pull), (middle + half) / (1 + pull)
        return low.round(12).clip(0, self.value), high.round(12).clip(self.value, 1)


def shares_of_grains(amount: np.ndarray, kind: np.ndarray, kinds: int) -> Shares:
    """Each kind's share of the grains' (N,) areas or points, if each grain's kind is a draw of its own.

    A kind's typical grain is estimated as if it had one more of the usual size: a few small grains do not
    show that it has no large ones.
    """
    amount = amount.astype(float)
    if not (total := amount.sum()):
        return Shares(np.full(kinds, np.nan), np.ones(kinds))
    own, squares = np.bincount(kind, amount, kinds), np.bincount(kind, amount**2, kinds)
    usual, share = squares.sum() / total, own / total
    of_kind = (squares + usual**2) / (own + usual)
    of_others = (squares.sum() - squares + usual**2) / (total - own + usual)
    return Shares(np.minimum(share, 1), total / ((1 - share) * of_kind + share * of_others))


def block_of_each(row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Cuts points, in raster order, into compact blocks of equal number, whatever the sample's outline."""
    band = np.arange(len(row)) * BLOCKS_A_SIDE // max(len(row), 1)
    block = np.empty(len(row), int)
    block[np.lexsort((row, column, band))] = np.arange(len(row)) * BLOCKS_A_SIDE**2 // max(len(row), 1)
    return block


def variance_between_blocks(part: np.ndarray, whole: np.ndarray, *, alone: bool = False) -> np.ndarray:
    """(K,) of the ratios of (B, K) counts to (B,) counts. It shows layers and patches, as grains cannot.

    A grain or a pore may span blocks, so where neighbours vary alike, that is added (Conley 1999).

    Args:
      alone: nothing else vouches for it, so it is widened for the few blocks that it comes from.
    """
    total = max(whole.sum(), 1)
    residual = (part - np.outer(whole, part.sum(axis=0) / total)) / total
    widening = (_T_OF_BLOCKS / Z) ** 2 if alone else 1
    apart = (residual**2).sum(axis=0) / (1 - 1 / len(whole))
    linked = (residual * (_LINKS @ residual)).sum(axis=0) / (1 - _LINKS.mean())
    return widening * np.maximum(apart, linked)
