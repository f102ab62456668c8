"""The choices behind a sample's statistics."""

from dataclasses import dataclass
from typing import Literal

from ecpn_jax.config import require

Axis = Literal["b_axis", "a_axis", "equivalent_diameter", "feret_min", "feret_max"]
Weighting = Literal["area", "number", "grid"]
EdgeRule = Literal["weighted", "include", "exclude"]


@dataclass(frozen=True)
class Conventions:
    """The choices that move a percentile more than the segmenter does.

    Attributes:
      axis: which length is a grain's size.
      cutoff_px, cutoff_mm: grains with a b-axis under either are left out of the statistics.
      edge_rule: "weighted" lets whole grains stand in for those that the frame cuts, so that large ones
        lose nothing by it. "include" takes cut grains as they appear, and "exclude" drops them.
      weighting: of the Folk & Ward, moment and Wentworth statistics. Percentiles come in all three.
      saltykov: also estimate the sizes of the solid grains that a section cuts.
      cell_mm: the side of a cell in a georeferenced image's map of sizes. 0 chooses one.
    """

    axis: Axis = "b_axis"
    cutoff_px: float = 12.0
    cutoff_mm: float = 0.0
    edge_rule: EdgeRule = "weighted"
    weighting: Weighting = "area"
    saltykov: bool = False
    cell_mm: float = 0.0

    def __post_init__(self) -> None:
        require(self.cutoff_px >= 0 and self.cutoff_mm >= 0, "the cut-off must not be negative")

    def cutoff(self, pixel_size_mm: float | None) -> float:
        """In millimetres, or in pixels without a scale."""
        require(bool(pixel_size_mm) or not self.cutoff_mm, "a cut-off in mm needs a scale; give --pixel-size")
        return max(self.cutoff_px * (pixel_size_mm or 1), self.cutoff_mm)
