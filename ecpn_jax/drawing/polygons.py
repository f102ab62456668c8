"""Outlines along pixel borders, as polygons without the staircase and with few corners."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ecpn_jax.grains.runs import groups, next_in_group

Outlines = Iterable[tuple[int, list[list[np.ndarray]]]]
"""As from `trace_outlines`."""

_BEVEL_PX = 1.5
_LEAST_TOLERANCES_ROUND_A_RING = 30


class Polygons(NamedTuple):
    """M rings in order of label. Outer rings and holes are not told apart: fill them by the even-odd rule.

    Attributes:
      label: (M,) of each ring's grain.
      points: (V, 2) x and y, ring after ring. A ring's last point is its first.
      ring: (V,) the index of each point's ring.
    """

    label: np.ndarray
    points: np.ndarray
    ring: np.ndarray

    @classmethod
    def smoothed(cls, outlines: Outlines) -> "Polygons":
        """Through the middles of the short edges, and along the long ones."""
        labelled = [(label, ring) for label, pieces in outlines for piece in pieces for ring in piece]
        if not labelled:
            return cls(np.zeros(0, int), np.zeros((0, 2)), np.zeros(0, int))
        labels, rings = zip(*labelled, strict=True)
        corners = np.concatenate(rings).astype(np.float32)
        ring = np.repeat(np.arange(len(rings), dtype=np.int32), list(map(len, rings)))
        step = corners[next_in_group(groups(ring)[0], len(ring))] - corners
        length = np.abs(step[:, 0] + step[:, 1])
        edge = np.repeat(np.arange(len(ring)), 1 + (length > 2 * _BEVEL_PX))
        bevel = np.minimum(_BEVEL_PX / length[edge], 0.5)
        along = np.where(np.diff(edge, prepend=-1) == 0, 1 - bevel, bevel)
        points, ring = corners[edge] + along[:, np.newaxis] * step[edge], ring[edge]
        first, _ = groups(ring)
        ends = np.append(first[1:], len(ring))
        return cls(
            np.array(labels), np.insert(points, ends, points[first], 0), np.insert(ring, ends, ring[first])
        )

    def simplified(self, *, within_px: float = np.inf, within_share: float = 1) -> "Polygons":
        """No line moves further than either limit. The share is of its ring's length."""
        import shapely

        if not len(self.label):
            return self
        lines = shapely.linestrings(self.points, indices=self.ring)
        share = min(within_share, 1 / _LEAST_TOLERANCES_ROUND_A_RING)
        tolerance = np.minimum(within_px, share * shapely.length(lines))
        fewer = shapely.simplify(lines, tolerance, preserve_topology=False)
        return Polygons(self.label, *shapely.get_coordinates(fewer, return_index=True))

    def spans(self) -> list[tuple[int, int]]:
        """Where each ring's points start and stop, without the last one."""
        limits = np.searchsorted(self.ring, np.arange(len(self.label) + 1))
        return list(zip(limits[:-1].tolist(), (limits[1:] - 1).tolist(), strict=True))
