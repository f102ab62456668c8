"""Percentiles and counts of the grains in the square cells of a map."""

import math
from dataclasses import dataclass

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.conventions import Conventions, Weighting
from ecpn_jax.grains.runs import groups
from ecpn_jax.grains.table import Table

LEAST_GRAINS = 10

_WANTED_GRAINS = 100
_LEAST_CELL_PX, _MOST_CELLS, _MOST_IMAGE_LENGTHS = 4, 4_000_000, 10


@dataclass(frozen=True)
class Cells:
    """Cells from the labels' top left corner. A grain is in the cell of its centre.

    Attributes:
      d50_mm, d84_mm: (h, w) float32; NaN with fewer than `LEAST_GRAINS` counted grains.
      count: (h, w) float32, of the counted grains; NaN in a cell wholly off the sample.
      weighting: the sample's; but area for grid, whose few hundred nodes would leave most cells without any.
    """

    d50_mm: np.ndarray
    d84_mm: np.ndarray
    count: np.ndarray
    cell_mm: float
    cell_px: float
    conventions: Conventions
    weighting: Weighting
    cutoff_mm: float


def measure_cells(
    analysis: Analysis,
    shape: tuple[int, int],
    *,
    pixel_size_mm: float,
    mask: np.ndarray | None = None,
) -> Cells:
    """Unless the conventions give one, a cell has a round size that holds about 100 counted grains."""
    table, conventions = analysis.table, analysis.conventions
    require(f"{conventions.axis}_mm" in table, "a map of sizes needs a scale; give --pixel-size")
    cell_mm = conventions.cell_mm or _round_cell_mm(table, shape, pixel_size_mm)
    cells_shape, cell_px = shape_in_cells(shape, pixel_size_mm, cell_mm), cell_mm / pixel_size_mm
    cell = _cell_of_each(table, cell_px, cells_shape)
    count = np.bincount(cell[table["weight_by_number"] > 0], minlength=math.prod(cells_shape))
    weighting: Weighting = "area" if conventions.weighting == "grid" else conventions.weighting
    weight = table[f"weight_by_{weighting}"] * (count[cell] >= LEAST_GRAINS)
    d50, d84 = _percentiles(cell, table[f"{conventions.axis}_mm"], weight, (50, 84), len(count))
    shown = np.where(_on_sample(mask, cell_px) | (count > 0), count, np.nan)
    d50, d84, shown = (band.reshape(cells_shape).astype(np.float32) for band in (d50, d84, shown))
    return Cells(d50, d84, shown, cell_mm, cell_px, conventions, weighting, conventions.cutoff(pixel_size_mm))


def shape_in_cells(shape: tuple[int, int], pixel_size_mm: float, cell_mm: float) -> tuple[int, int]:
    """Refuses an absurd cell, so call it before any long work."""
    least_mm, most_mm = (pixel_size_mm * px for px in _cell_limits_px(shape))
    require(
        least_mm <= cell_mm <= most_mm,
        f"a cell of {cell_mm:.12g} mm makes no map of an image {max(shape) * pixel_size_mm:,.0f} mm long; "
        f"give one from {math.ceil(least_mm):,} mm to that length, and check its unit",
    )
    height, width = (math.floor((side - 0.5) / (cell_mm / pixel_size_mm)) + 1 for side in shape)
    return height, width


def _cell_limits_px(shape: tuple[int, int]) -> tuple[float, float]:
    return max(_LEAST_CELL_PX, math.sqrt(math.prod(shape) / _MOST_CELLS)), _MOST_IMAGE_LENGTHS * max(shape)


def _round_cell_mm(table: Table, shape: tuple[int, int], pixel_size_mm: float) -> float:
    """Judged by the cells that have grains, so that water and margins do not widen them."""
    counted = {name: table[name][table["weight_by_number"] > 0] for name in ("x_px", "y_px")}
    least_mm, most_mm = (pixel_size_mm * px for px in _cell_limits_px(shape))
    decades = range(math.floor(math.log10(least_mm)), math.ceil(math.log10(most_mm)))
    sizes = [float(f"{step}e{decade}") for decade in decades for step in (1, 2, 5)]
    misses = {}
    for size_mm in (size for size in sizes if least_mm <= size <= most_mm):
        cells_shape = shape_in_cells(shape, pixel_size_mm, size_mm)
        count = np.bincount(_cell_of_each(counted, size_mm / pixel_size_mm, cells_shape))
        company = count @ count / count.sum() if count.any() else 1 / math.prod(cells_shape)
        misses[size_mm] = abs(math.log(company / _WANTED_GRAINS))
        if company > _WANTED_GRAINS or cells_shape == (1, 1):
            break
    return min(misses, key=misses.__getitem__)


def _cell_of_each(table: Table, cell_px: float, cells_shape: tuple[int, int]) -> np.ndarray:
    """The table counts from the centre of the first pixel."""
    row, column = (((table[name] + 0.5) / cell_px).astype(int) for name in ("y_px", "x_px"))
    return np.ravel_multi_index((row, column), cells_shape, mode="clip")


def _on_sample(mask: np.ndarray | None, cell_px: float) -> np.ndarray:
    if mask is None:
        return np.array(True)
    tops, lefts = (groups(((np.arange(side) + 0.5) / cell_px).astype(int))[0] for side in mask.shape)
    rows = [np.logical_or.reduceat(strip.any(axis=0), lefts) for strip in np.split(mask, tops[1:])]
    return np.concatenate(rows)


def _percentiles(
    cell: np.ndarray, size: np.ndarray, weight: np.ndarray, percents: tuple[int, ...], cells: int
) -> np.ndarray:
    """(P, cells): `weighted_percentiles` of each cell, with all cells' weights laid end to end."""
    found = np.full((len(percents), cells), np.nan)
    cell, size, weight = (column[weight > 0] for column in (cell, size, weight))
    if not len(cell):
        return found
    order = np.lexsort((weight, size, cell))
    cell, size, weight = cell[order], size[order], weight[order].astype(float)
    first, _ = groups(cell)
    last, ends = np.append(first[1:], len(cell)) - 1, np.cumsum(weight)
    middles, start = ends - weight / 2, ends[first] - weight[first]
    wanted = start + np.outer(percents, ends[last] - start) / 100
    found[:, cell[first]] = np.interp(np.clip(wanted, middles[first], middles[last]), middles, size)
    return found
