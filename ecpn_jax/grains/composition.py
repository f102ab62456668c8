"""What a sample is made of: its modal composition by area and by point count, and each class's sizes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.grains.class_sizes import sizes_of_sample
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.modes import NON_GRAIN, OUTSIDE_GRAINS, Section, shares_by_area, shares_by_points
from ecpn_jax.grains.naming import numbered_classes
from ecpn_jax.grains.porosity import Pores
from ecpn_jax.grains.proportions import (
    Shares,
)
from ecpn_jax.grains.summary import plain
from ecpn_jax.grains.table import Table
from ecpn_jax.grains.weighting import unit_of

CLASS, UNNAMED = "class", "grains without a class"
MEASURES = ("area", "point_count", "of_grains")
COUNTS = ("points", "grains", "grains_named_by_user", "grains_predicted")


Part = dict[str, Any]
"""A row of composition.csv, with the `effective` number of points behind each of its `MEASURES`."""


class Composition(NamedTuple):
    """Plain numbers and text.

    Attributes:
      classes, class_of_row: from `naming.numbered_classes`, for the rows of grains.csv.
      parts: of the classes that have grains; then `OUTSIDE_GRAINS`, or without dye only the last of those.
    """

    classes: list[str]
    class_of_row: list[int]
    parts: list[Part]


def measure_composition(
    table: Table,
    labels: np.ndarray,
    mask: np.ndarray | None,
    pores: Pores | None,
    pixel_size_mm: float | None,
    conventions: Conventions,
) -> Composition:
    """`table` has a row for every region, and `labels` only those that are grains."""
    classes, kind = numbered_classes(table)
    area_px = np.rint(table[f"area_{unit_of(pixel_size_mm)}2"] / (pixel_size_mm or 1) ** 2)
    label, grain_kind, solid_px = (
        column[kind >= 0] for column in (table["label"], kind, pores.solid_px if pores else area_px)
    )
    section = Section(labels, mask, pores, label, grain_kind, solid_px, len(classes))
    by_area, of_grains = shares_by_area(section)
    by_points, points = shares_by_points(section, by_area)
    measures = dict(zip(MEASURES, (by_area, by_points, of_grains), strict=True))
    parts = []
    for index, name in enumerate(classes):
        if (rows := kind == index).any():
            grains = {column: values[rows] for column, values in table.items()}
            predicted = np.count_nonzero(~np.isnan(grains["class_probability"])) if name else 0
            counts = (points[index], rows.sum(), rows.sum() - predicted if name else 0, predicted)
            part = describe_part(CLASS if name else UNNAMED, name, measures, index)
            part |= dict(zip(COUNTS, map(int, counts), strict=True))
            parts.append(part | sizes_of_sample(grains, conventions, pixel_size_mm))
    for index, name in enumerate(OUTSIDE_GRAINS, start=len(classes)):
        if pores or name == NON_GRAIN:
            parts.append(describe_part(name, "", measures, index) | {"points": int(points[index])})
    return Composition(classes, kind.tolist(), parts)


def describe_part(part: str, name: str, measures: Mapping[str, Shares], index: int) -> Part:
    """From the shares at that index, of those measures that have one."""
    measures = {measure: shares for measure, shares in measures.items() if index < len(shares.value)}
    row: Part = {"part": part, "class": name}
    for measure, shares in measures.items():
        for end, fractions in zip(("", "_low", "_high"), (shares.value, *shares.limits), strict=True):
            row[f"{measure}{end}_percent"] = 100 * fractions[index]
    return plain(row) | {"effective": {each: float(measures[each].effective[index]) for each in measures}}
