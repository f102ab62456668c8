"""A sample's grains before they are measured, whoever found them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ecpn_jax.grains.facts import Facts
from ecpn_jax.results.namings import Naming
from ecpn_jax.samples.origin import Origin


@dataclass(frozen=True, eq=False)
class Findings:
    """Labels, and what lies on their grid.

    Attributes:
      labels: (H, W) int32, 0 for no grain and outside the mask.
      mask: (H, W) bool, True on the sample; None when that is everywhere.
      edges: (H, W) uint8 edge strength, if a method has just found them.
      backdrop: frames of which the brightest is drawn under the outlines. They may be smaller.
      is_scale_given: the origin's scale was typed or tabled for this run.
      drawn_checksum: of the file of a sample's labels, from just before they were read.
      pores: (H, W) bool, True on dyed epoxy, outside the mask too; None without dye.
      naming: the classes that the file of the labels gives.
      predictions: a classifier's classes.
    """

    origin: Origin
    labels: np.ndarray
    mask: np.ndarray | None = None
    facts: Facts = field(default_factory=Facts)
    edges: np.ndarray | None = None
    backdrop: Sequence[np.ndarray] = ()
    is_scale_given: bool = False
    drawn_checksum: str | None = None
    pores: np.ndarray | None = None
    naming: Naming | None = None
    predictions: Facts = field(default_factory=Facts)
