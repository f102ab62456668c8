"""Dyed pores between grains and within them, and the matrix and cement that is neither pore nor grain.

`dye` is (H, W) bool, and False outside the mask. `label` is the (N,) ascending labels of the image's regions.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.boxes import Box, box_of, widened
from ecpn_jax.grains.outlines import trace_rings
from ecpn_jax.grains.runs import run_batches
from ecpn_jax.grains.surroundings import tally
from ecpn_jax.strips import strips

POROSITY_COLUMNS = (
    "porosity_percent",
    "pores_between_grains_percent",
    "pores_within_grains_percent",
    "matrix_and_cement_percent",
)

_RIM_PX = 2


class Pores(NamedTuple):
    """The dye, and where it lies.

    Attributes:
      dye, within: (H, W) bool: all of it, and the part that is within grains.
      solid_px: (N,) each grain's pixels that are not dyed.
      within_share: (N,) the pores within each grain, over its area with its holes.
    """

    dye: np.ndarray
    within: np.ndarray
    solid_px: np.ndarray
    within_share: np.ndarray


def place_pores(labels: np.ndarray, label: np.ndarray, dye: np.ndarray) -> Pores:
    """Dye is within a grain that covers or encloses it, unless it lies only along the rim.

    An outline is often a pixel or two too wide, and then takes in some of the pore beside it.
    """
    filled = _with_holes_filled(labels)
    within = np.zeros(labels.shape, bool)
    for rows in strips(labels.shape):
        near, _ = widened((rows, slice(0, labels.shape[1])), 2 * _RIM_PX, labels.shape)
        found = _dye_past_the_rim(filled[near], dye[near])
        within[rows] = found[rows.start - near.start : rows.stop - near.start]
    within_share = _pixels_of(filled, label, within) / np.maximum(_pixels_of(filled, label), 1)
    return Pores(dye, within, _pixels_of(labels, label) - _pixels_of(labels, label, dye), within_share)


def porosity_columns(pores: Pores | None, area_px: int) -> dict[str, float | None]:
    """Percentages of the sample's area, for its summary."""
    if pores is None or not area_px:
        return dict.fromkeys(POROSITY_COLUMNS)
    dyed, within = np.count_nonzero(pores.dye), np.count_nonzero(pores.within)
    parts = (dyed, dyed - within, within, max(area_px - dyed - pores.solid_px.sum(), 0))
    return {name: float(100 * part / area_px) for name, part in zip(POROSITY_COLUMNS, parts, strict=True)}


def pool_porosity(summaries: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """By area, over those samples that have dye, and how many they are."""
    dyed = [summary for summary in summaries if summary.get("porosity_percent") is not None]
    areas = [summary[f"sample_area_{summary['unit']}2"] for summary in dyed]
    return {
        name: float(np.average([summary[name] for summary in dyed], weights=areas)) if dyed else None
        for name in POROSITY_COLUMNS
    } | {"samples_with_porosity": len(dyed)}


def _pixels_of(labels: np.ndarray, label: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    parts = (labels[rows] if where is None else labels[rows][where[rows]] for rows in strips(labels.shape))
    return np.sum([tally(part.ravel(), label) for part in parts], axis=0)


def _dye_past_the_rim(labels: np.ndarray, dye: np.ndarray) -> np.ndarray:
    """A pore that reaches past the rim takes with it the rim's dye next to that part."""
    from scipy import ndimage

    size = 2 * _RIM_PX + 1
    is_deep = (ndimage.minimum_filter(labels, size) == ndimage.maximum_filter(labels, size)) & (labels > 0)
    return ndimage.maximum_filter(is_deep & dye, size) & dye


def _with_holes_filled(labels: np.ndarray) -> np.ndarray:
    """Holes with other grains in them stay open: a cement that was outlined may go round both."""
    from scipy import ndimage

    filled = labels
    for own, box in _grains_with_holes(labels):
        filled = labels.copy() if filled is labels else filled
        window = np.pad(labels[box], 1)
        gaps, _ = ndimage.label(window != own)
        is_hole = (window == 0) & ~np.isin(gaps, np.append(gaps[window > 0], gaps[0, 0]))
        filled[box][is_hole[1:-1, 1:-1]] = own
    return filled


def _grains_with_holes(labels: np.ndarray) -> Iterator[tuple[int, Box]]:
    for runs in run_batches(labels):
        rings = trace_rings(runs)
        top, left = (np.minimum.reduceat(each, runs.first) for each in (runs.row, runs.start))
        bottom, right = (np.maximum.reduceat(each, runs.first) for each in (runs.row + 1, runs.stop))
        for grain in np.unique(rings.grain[rings.area < 0]).tolist():
            yield runs.label[grain], box_of(top[grain], left[grain], bottom[grain], right[grain])
