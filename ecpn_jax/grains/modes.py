"""A sample's shares by area and by point count, with what their intervals need.

Parts are numbered: the classes of `naming.numbered_classes`, and then `OUTSIDE_GRAINS`.
"""

import math
from typing import NamedTuple

import numpy as np

from ecpn_jax.grains.porosity import Pores
from ecpn_jax.grains.proportions import (
    BLOCKS_A_SIDE,
    Shares,
    block_of_each,
    shares_of_grains,
    variance_between_blocks,
)
from ecpn_jax.grains.sedimentology import effective_number
from ecpn_jax.grains.surroundings import sampling_grid

BETWEEN, WITHIN, MATRIX = "pores between grains", "pores within grains", "matrix and cement"
NON_GRAIN = "non-grain area"
OUTSIDE_GRAINS = (BETWEEN, WITHIN, MATRIX, NON_GRAIN)
"""The last is the sum of the others."""

_POINTS_FOR_BLOCKS = 100_000
# Where no pore or matrix is seen, what was missed is taken to come in pieces of this share of a grain.
_UNSEEN_PIECE = 0.2


class Section(NamedTuple):
    """What is counted.

    Attributes:
      labels: (H, W), of only those regions that are grains.
      label, kind, solid_px: (N,) each grain's label, its class's number, and its pixels that are not dyed.
      kinds: the number of classes.
    """

    labels: np.ndarray
    mask: np.ndarray | None
    pores: Pores | None
    label: np.ndarray
    kind: np.ndarray
    solid_px: np.ndarray
    kinds: int


def shares_by_area(section: Section) -> tuple[Shares, Shares]:
    """Of the rock, for every part; and of the grains, for the classes."""
    area_px = section.labels.size if section.mask is None else int(np.count_nonzero(section.mask))
    step = max(math.ceil(math.sqrt(area_px / _POINTS_FOR_BLOCKS)), 1)
    _, in_blocks = _count(section, (slice(step // 2, None, step),) * 2)
    pores, outside = section.pores, max(area_px - section.solid_px.sum(), 0)
    dyed, within = map(np.count_nonzero, (pores.dye, pores.within)) if pores else (0, 0)
    rest = np.array([dyed - within, within, max(outside - dyed, 0), outside])
    return _shares(section.solid_px, section.kind, rest, in_blocks)


def shares_by_points(section: Section, by_area: Shares) -> tuple[Shares, np.ndarray]:
    """Of the rock, and the nodes of the sampling grid on each part."""
    on_grains, in_blocks = _count(section, sampling_grid(section.labels.shape))
    points = in_blocks.sum(axis=0)
    shares, _ = _shares(on_grains, section.kind, points[section.kinds :], in_blocks)
    most = np.minimum(by_area.effective, max(points[:-1].sum(), 1))
    return shares._replace(effective=np.where(points > 0, np.minimum(shares.effective, most), most)), points


def _count(section: Section, lattice: tuple[slice, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A lattice's points on the sample: (N,) on the solid of each grain, and (B, K) by block and part."""
    labels, mask, pores, label, kind, _, kinds = section
    on_sample = np.ones(labels[lattice].shape, bool) if mask is None else mask[lattice]
    value = labels[lattice][on_sample]
    row = np.where(value > 0, np.searchsorted(label, value), -1)
    part = np.append(kind, kinds + OUTSIDE_GRAINS.index(MATRIX))[row]
    if pores:
        part[pores.dye[lattice][on_sample]] = kinds + OUTSIDE_GRAINS.index(BETWEEN)
        part[pores.within[lattice][on_sample]] = kinds + OUTSIDE_GRAINS.index(WITHIN)
    in_blocks = np.zeros((BLOCKS_A_SIDE**2, kinds + len(OUTSIDE_GRAINS)), int)
    np.add.at(in_blocks, (block_of_each(*np.nonzero(on_sample)), part), 1)
    in_blocks[:, -1] = in_blocks[:, kinds:].sum(axis=1)
    return np.bincount(row[part < kinds], minlength=len(label)), in_blocks


def _shares(
    amount: np.ndarray, kind: np.ndarray, rest: np.ndarray, in_blocks: np.ndarray
) -> tuple[Shares, Shares]:
    """A class's variance is that of its grains, or that between blocks if that is more.

    Args:
      amount, rest: pixels or points, of each grain and of `OUTSIDE_GRAINS`.
    """
    of_classes, of_rest = np.split(in_blocks, [-len(rest)], axis=1)
    kinds, in_grains = of_classes.shape[1], of_classes.sum(axis=1)
    in_rock, total = in_grains + of_rest[:, -1], amount.sum() + rest[-1]
    value = np.minimum(np.append(np.bincount(kind, amount, kinds), rest) / (total or np.nan), 1)
    drawn = shares_of_grains(amount, kind, kinds)
    rest_variance = variance_between_blocks(of_rest, in_rock, alone=True)
    by_grains = (1 - value[-1]) ** 2 * drawn.variance + drawn.value**2 * rest_variance[-1]
    variance = np.append(np.fmax(by_grains, variance_between_blocks(of_classes, in_rock)), rest_variance)
    pieces = max(effective_number(amount.astype(float)), 1) / _UNSEEN_PIECE
    otherwise = np.append(drawn.effective, [pieces] * len(rest))
    among_grains = np.fmax(drawn.variance, variance_between_blocks(of_classes, in_grains))
    of_grains = Shares.with_variance(drawn.value, among_grains, drawn.effective)
    return Shares.with_variance(value, variance, otherwise), of_grains
