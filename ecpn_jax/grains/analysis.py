"""The one analysis: from labels to their table, statistics and flags. It reads and writes nothing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.grains.flags import find_flags
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.grains.sedimentology import FOLK_WARD_PERCENTS
from ecpn_jax.grains.summary import summarise
from ecpn_jax.grains.table import Table, measure_grains
from ecpn_jax.quadrats import Quadrat


class Analysis(NamedTuple):
    """All the numbers of one sample.

    Attributes:
      table: the columns of grains.csv.
      summary, percentiles, plots: as in `Statistics`. The plots also have `grains_at`: by weighting, the
        label of the grain on whose weight each of `FOLK_WARD_PERCENTS` falls.
      flags: reasons to distrust them.
    """

    table: Table
    summary: dict[str, Any]
    percentiles: list[dict[str, Any]]
    plots: dict[str, Any]
    flags: list[str]
    conventions: Conventions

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
    alignment_residual_px: float | None = None,
    corrected: bool = False,
) -> Analysis:
    """Measure (H, W) labels within an (H, W) bool mask. The last two arguments only bear on the flags.

    Args:
      quadrat: only what lies in it is measured, on its plane and by its scale.
      classes: the user's names, by label.
    """
    known = facts.columns_for(labels) if facts else {}
    if quadrat:
        pixel_size_mm = quadrat.pixel_size_mm
        table, area_px = _measure_in_quadrat(labels, mask, known, quadrat)
    else:
        table = measure_grains(labels, pixel_size_mm=pixel_size_mm, mask=mask) | known
        area_px = _area_px(labels, mask)
    if classes and any(names := [classes.get(label, "") for label in table["label"].tolist()]):
        table["class"] = np.array(names)
    summary, percentiles, plots, weight_by = summarise(
        table, area_px=area_px, pixel_size_mm=pixel_size_mm, conventions=conventions
    )
    flags = find_flags(
        table,
        summary,
        pixel_size_mm=pixel_size_mm,
        alignment_residual_px=alignment_residual_px,
        corrected=corrected,
    )
    table |= {f"weight_by_{weighting}": weight for weighting, weight in weight_by.items()}
    if plots:
        size = table[f"{conventions.axis}_{summary['unit']}"]
        weighted = ((name, weight) for name, weight in weight_by.items() if weight.any())
        plots["grains_at"] = {name: _grains_at(table["label"], size, weight) for name, weight in weighted}
    return Analysis(table, summary, percentiles, plots, flags, conventions)


def _grains_at(label: np.ndarray, size: np.ndarray, weight: np.ndarray) -> list[int]:
    order = np.lexsort((weight, size))
    finer = np.cumsum(weight[order])
    return label[order][np.searchsorted(finer, FOLK_WARD_PERCENTS / 100 * finer[-1])].tolist()


def _measure_in_quadrat(
    labels: np.ndarray, mask: np.ndarray | None, known: Table, quadrat: Quadrat
) -> tuple[Table, int]:
    """The table, with places on the photo, and the area. `known` has a row for each of the photo's grains."""
    plane, shown = quadrat.rectified(labels), quadrat.mask_on_plane(mask, labels.shape)
    require(shown is None or bool(shown.any()), "the mask leaves nothing of the quadrat")
    table = measure_grains(plane, pixel_size_mm=quadrat.pixel_size_mm, mask=shown)
    centres = np.column_stack([table["x_px"], table["y_px"]]) + 0.5  # the table counts from a pixel's centre
    table["x_px"], table["y_px"] = quadrat.to_photo(centres).T - 0.5
    if known:
        rows = np.searchsorted(labels_in(labels), table["label"])
        table |= {name: column[rows] for name, column in known.items()}
    return table, _area_px(plane, shown)


def _area_px(labels: np.ndarray, mask: np.ndarray | None) -> int:
    return labels.size if mask is None else int(np.count_nonzero(mask))
