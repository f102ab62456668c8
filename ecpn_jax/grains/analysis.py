"""The one analysis: from labels to their table, statistics and flags. It reads and writes nothing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.composition import Composition, measure_composition
from ecpn_jax.grains.contacts import measure_contacts
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.grains.flags import find_flags
from ecpn_jax.grains.naming import class_columns, grain_rows, without
from ecpn_jax.grains.packing import PackingSums, packing_of, packing_sums
from ecpn_jax.grains.porosity import place_pores, porosity_columns
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.grains.sedimentology import FOLK_WARD_PERCENTS
from ecpn_jax.grains.summary import summarise, with_fabric
from ecpn_jax.grains.surroundings import count_neighbours
from ecpn_jax.grains.table import Table, measure_grains
from ecpn_jax.grains.weighting import unit_of
from ecpn_jax.quadrats import Quadrat


class Analysis(NamedTuple):
    """All the numbers of one sample.

    Attributes:
      table: the columns of grains.csv.
      summary, percentiles, plots: as in `Statistics`. The plots also have `grains_at`: by weighting, the
        label of the grain on whose weight each of `FOLK_WARD_PERCENTS` falls; `packing`, the `PackingSums`;
        and `non_grains`, the number of rows that are no grains.
      flags: reasons to distrust them.
      composition: None with neither classes nor dye.
    """

    table: Table
    summary: dict[str, Any]
    percentiles: list[dict[str, Any]]
    plots: dict[str, Any]
    flags: list[str]
    conventions: Conventions
    composition: Composition | None = None

    @property
    def size(self) -> np.ndarray:
        return self.table[f"{self.conventions.axis}_{self.summary['unit']}"]

    @property
    def weight(self) -> np.ndarray:
        """What each grain counts for in the headline values."""
        return self.table[f"weight_by_{self.conventions.weighting}"]

    @property
    def counted(self) -> np.ndarray:
        """The labels of the grains that have such a weight."""
        return self.table["label"][self.weight > 0]


def analyse(
    labels: np.ndarray,
    *,
    conventions: Conventions,
    pixel_size_mm: float | None = None,
    mask: np.ndarray | None = None,
    facts: Facts | None = None,
    quadrat: Quadrat | None = None,
    classes: Mapping[int, str] | None = None,
    probabilities: Mapping[int, float] | None = None,
    pores: np.ndarray | None = None,
    may_have_lines: bool = True,
    alignment_residual_px: float | None = None,
    corrected: bool = False,
) -> Analysis:
    """Measure (H, W) labels within an (H, W) bool mask. The last two arguments only bear on the flags.

    A region that is not a grain keeps its row of the table, and all else is as if it had been erased.

    Args:
      quadrat: only what lies in it is measured, on its plane and by its scale.
      classes: names, by label.
      probabilities: by label, of the classes that a classifier gave. The other classes are the user's.
      pores: (H, W) bool, True on dyed epoxy. None if the sample has no dye.
      may_have_lines: whoever outlined the grains may have left a line between those that touch.
    """
    if pores is not None:
        require(pores.dtype == bool and pores.shape == labels.shape, f"pores must be bool of {labels.shape}")
        pores = pores if mask is None else pores & mask
    known = facts.columns_for(labels) if facts else {}
    if quadrat:
        pixel_size_mm, pores = quadrat.pixel_size_mm, None if pores is None else quadrat.rectified(pores)
        table, labels, mask = _measure_in_quadrat(labels, mask, known, quadrat)
    else:
        table = measure_grains(labels, pixel_size_mm=pixel_size_mm, mask=mask) | known
    first_columns = list(table)
    area_px = labels.size if mask is None else int(np.count_nonzero(mask))
    table |= class_columns(table["label"], classes, probabilities)

    is_grain = grain_rows(table)
    labels = without(labels, table["label"][~is_grain])
    if not is_grain.all():
        table["neighbours"] = count_neighbours(labels, table["label"])
    placed = None if pores is None else place_pores(labels, table["label"], pores)
    if placed:
        table["pore_percent"] = 100 * np.where(is_grain, placed.within_share, np.nan)
    contacts, packing = _contacts(table, labels, mask, pores, pixel_size_mm, conventions, may_have_lines)
    table |= contacts
    grains = {name: column[is_grain] for name, column in table.items()}
    summary, percentiles, plots, weight_by = summarise(
        grains, area_px=area_px, pixel_size_mm=pixel_size_mm, conventions=conventions
    )
    summary = with_fabric(summary, porosity_columns(placed, area_px), packing_of([packing]))
    flags = find_flags(
        grains,
        summary,
        pixel_size_mm=pixel_size_mm,
        alignment_residual_px=alignment_residual_px,
        corrected=corrected,
    )
    weights = {f"weight_by_{name}": _in_rows(weight, is_grain) for name, weight in weight_by.items()}
    table = {name: table[name] for name in first_columns} | weights | table  # no column of 0.1.0 has moved
    if plots:
        size = grains[f"{conventions.axis}_{summary['unit']}"]
        weighted = ((name, weight) for name, weight in weight_by.items() if weight.any())
        plots["grains_at"] = {name: _grains_at(grains["label"], size, weight) for name, weight in weighted}
        plots |= {"packing": list(packing), "non_grains": int(np.count_nonzero(~is_grain))}
    composition = None
    if placed or "class" in table:
        composition = measure_composition(table, labels, mask, placed, pixel_size_mm, conventions)
    return Analysis(table, summary, percentiles, plots, flags, conventions, composition)


def _contacts(
    table: Table,
    labels: np.ndarray,
    mask: np.ndarray | None,
    pores: np.ndarray | None,
    pixel_size_mm: float | None,
    conventions: Conventions,
    may_have_lines: bool,
) -> tuple[Table, PackingSums]:
    """Their columns of the table, and the sample's sums. `labels` has only those rows that are grains."""
    unit = unit_of(pixel_size_mm)
    is_large_enough = (table[f"b_axis_{unit}"] >= conventions.cutoff(pixel_size_mm)) | table["cut_by_frame"]
    found = measure_contacts(
        labels,
        table["label"],
        mask=mask,
        pores=pores,
        resolved=is_large_enough & grain_rows(table),
        closed_gap_px=None if may_have_lines else 0,
    )
    columns = {"contacts": found.count, f"contact_length_{unit}": found.length_px * (pixel_size_mm or 1)}
    return columns, packing_sums(found, table["edge_weight"], pixel_size_mm)


def _in_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    column = np.zeros(len(rows))
    column[rows] = values
    return column


def _grains_at(label: np.ndarray, size: np.ndarray, weight: np.ndarray) -> list[int]:
    order = np.lexsort((weight, size))
    finer = np.cumsum(weight[order])
    return label[order][np.searchsorted(finer, FOLK_WARD_PERCENTS / 100 * finer[-1])].tolist()


def _measure_in_quadrat(
    labels: np.ndarray, mask: np.ndarray | None, known: Table, quadrat: Quadrat
) -> tuple[Table, np.ndarray, np.ndarray | None]:
    """The table, with places on the photo, and the plane's labels and mask. `known` is of all the photo."""
    plane, shown = quadrat.rectified(labels), quadrat.mask_on_plane(mask, labels.shape)
    require(shown is None or bool(shown.any()), "the mask leaves nothing of the quadrat")
    table = measure_grains(plane, pixel_size_mm=quadrat.pixel_size_mm, mask=shown)
    centres = np.column_stack([table["x_px"], table["y_px"]]) + 0.5  # the table counts from a pixel's centre
    table["x_px"], table["y_px"] = quadrat.to_photo(centres).T - 0.5
    if known:
        rows = np.searchsorted(labels_in(labels), table["label"])
        table |= {name: column[rows] for name, column in known.items()}
    return table, plane, shown
