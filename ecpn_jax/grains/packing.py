"""How tightly a sample is packed: contacts per grain (Taylor 1950), density and proximity (Kahn 1956).

Kahn counted along traverses. Over all places and directions, the share of a traverse that lies on grains is
their share of the area (Rosiwal), and the share of the crossings from a grain that enter another is the
share of the outlines that is contact (Crofton). So these are his values, without the sampling error.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.grains.contacts import Contacts

PACKING_COLUMNS = ("contacts_per_grain", "packing_density_percent", "packing_proximity_percent")


class PackingSums(NamedTuple):
    """What adds up over the samples of a group. Lengths and areas must be in one unit for that."""

    contacts: float = 0.0
    grains: float = 0.0
    touching: float = 0.0
    outline: float = 0.0
    grain_area: float = 0.0
    area: float = 0.0


def packing_sums(
    contacts: Contacts, edge_weight: np.ndarray, pixel_size_mm: float | None = None
) -> PackingSums:
    """A cut grain hides some of its contacts, so whole grains stand in for it by their (N,) `edge_weight`."""
    weight, scale = edge_weight * contacts.resolved, pixel_size_mm or 1.0
    return PackingSums(
        contacts=float(weight @ contacts.count),
        grains=float(weight.sum()),
        touching=contacts.touching_px * scale,
        outline=contacts.outline_px * scale,
        grain_area=contacts.grain_area_px * scale**2,
        area=contacts.area_px * scale**2,
    )


def packing_of(samples: Iterable[PackingSums]) -> dict[str, float | None]:
    """Of one sample or of several together. A value is None if there is nothing to measure it on."""
    sums = PackingSums(*map(sum, zip(*samples, strict=True)))
    ratios = (
        (sums.contacts, sums.grains),
        (100 * sums.grain_area, sums.area),
        (100 * sums.touching, sums.outline),
    )
    return {
        name: part / whole if whole else None
        for name, (part, whole) in zip(PACKING_COLUMNS, ratios, strict=True)
    }


def stored_sums(summary: Mapping[str, Any], plots: Mapping[str, Any]) -> PackingSums | None:
    """Those of an `Analysis`. None for results from before contacts were measured."""
    if PACKING_COLUMNS[0] not in summary:
        return None
    return (
        PackingSums(*plots["packing"])
        if plots
        else PackingSums(area=summary[f"sample_area_{summary['unit']}2"])
    )
