"""The one analysis: from labels to their table, statistics and flags. It reads and writes nothing."""

from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.grains.flags import find_flags
from ecpn_jax.grains.summary import summarise
from ecpn_jax.grains.table import Table, measure_grains


class Analysis(NamedTuple):
    """All the numbers of one sample.

    Attributes:
      table: the columns of grains.csv.
      summary, percentiles, plots: as in `Statistics`.
      flags: reasons to distrust them.
    """

    table: Table
    summary: dict[str, Any]
    percentiles: list[dict[str, Any]]
    plots: dict[str, Any]
    flags: list[str]
    conventions: Conventions

    @property
    def counted(self) -> np.ndarray:
        """The labels of the grains that have a weight by number."""
        return self.table["label"][self.table["weight_by_number"] > 0]


def analyse(
    labels: np.ndarray,
    *,
    conventions: Conventions,
    pixel_size_mm: float | None = None,
    mask: np.ndarray | None = None,
    facts: Facts | None = None,
    alignment_residual_px: float | None = None,
    corrected: bool = False,
) -> Analysis:
    """Measure (H, W) labels within an (H, W) bool mask. The last two arguments only bear on the flags."""
    table = measure_grains(labels, pixel_size_mm=pixel_size_mm, mask=mask)
    table |= facts.columns_for(labels) if facts else {}
    area_px = labels.size if mask is None else int(np.count_nonzero(mask))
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
    return Analysis(table, summary, percentiles, plots, flags, conventions)
