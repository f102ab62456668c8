"""The statistics of several fields together, such as the photos of a site or the views of a thin section."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.grains.class_sizes import class_size_columns
from ecpn_jax.grains.conventions import Axis, Conventions
from ecpn_jax.grains.pooled_intervals import Draw, pooled_intervals
from ecpn_jax.grains.summary import HEADLINE_PERCENTS, PERCENTS, SHAPES, Statistics, describe
from ecpn_jax.grains.table import Table
from ecpn_jax.grains.weighting import unit_of, weigh

# A grain that the frame cuts shows half of its area, on average.
_WHOLE_OVER_CUT_SIZE = np.sqrt(2)


class Field(NamedTuple):
    """One sample of a group.

    Attributes:
      grains: at least the `needed_columns` of its table, with or without rows.
      area_px: the number of pixels on the sample.
      cutoff: its own, in millimetres, or in pixels without a scale.
    """

    grains: Table
    area_px: int
    pixel_size_mm: float | None
    cutoff: float


def needed_columns(unit: str) -> list[str]:
    """The columns of grains.csv that `pool` reads. All are numbers."""
    lengths = [f"{name}_{unit}" for name in (*get_args(Axis), "perimeter")]
    sampling = ["cut_by_frame", "edge_weight", "grid_nodes"]
    return [f"area_{unit}2", *lengths, *SHAPES, "orientation_deg", *sampling, "confidence"]


def pool(fields: Sequence[Field], conventions: Conventions) -> Statistics:
    """As `summarise`, of all the fields' grains, so that each field counts by its area on the ground.

    The cut-off is the largest of the fields', whatever that of `conventions`. Whole grains stand in for cut
    ones across fields, since a small field has too few of its own. `weight_by` follows the fields' rows.
    """
    conventions = _with_shared_cutoff(fields, conventions)
    any_pixel_size = fields[0].pixel_size_mm  # with that cut-off, it only says which unit is meant
    grains = _join(fields, unit_of(any_pixel_size), conventions.axis)
    weight_by = weigh(grains, conventions, any_pixel_size)
    limits_by = _limits_by(grains, weight_by, conventions, any_pixel_size, PERCENTS)
    sample_area = sum(sorted(field.area_px * (field.pixel_size_mm or 1.0) ** 2 for field in fields))
    pooled = describe(grains, weight_by, limits_by, sample_area, any_pixel_size, conventions)
    as_given = np.argsort(grains["row"])
    return pooled._replace(weight_by={name: weight[as_given] for name, weight in weight_by.items()})


def pool_by_class(
    fields: Sequence[Field], kind: np.ndarray, kinds: int, conventions: Conventions
) -> list[dict[str, Any]]:
    """The `class_size_columns` of each kind of grain. `kind` follows the fields' rows."""
    conventions, any_pixel_size = _with_shared_cutoff(fields, conventions), fields[0].pixel_size_mm
    unit, weighting = unit_of(any_pixel_size), conventions.weighting
    joined, columns = _join(fields, unit, conventions.axis), []
    for rows in (kind[joined["row"]] == index for index in range(kinds)):
        grains = {name: column[rows] for name, column in joined.items()}
        weight_by = weigh(grains, conventions, any_pixel_size)
        needed: dict[str, np.ndarray] = {name: weight_by[name] for name in ("area", weighting)}
        limits = _limits_by(grains, needed, conventions, any_pixel_size, HEADLINE_PERCENTS)[weighting]
        columns.append(
            class_size_columns(grains[f"{conventions.axis}_{unit}"], needed[weighting], limits, unit)
        )
    return columns


def _with_shared_cutoff(fields: Sequence[Field], conventions: Conventions) -> Conventions:
    require(len(fields) > 0, "there are no samples to pool")
    units = {unit_of(field.pixel_size_mm) for field in fields}
    require(len(units) == 1, "only some of the samples have a scale; give --pixel-size for all, or for none")
    cutoff = max(field.cutoff for field in fields)
    cutoff_px, cutoff_mm = (0.0, cutoff) if units == {"mm"} else (cutoff, 0.0)
    return replace(conventions, cutoff_px=cutoff_px, cutoff_mm=cutoff_mm)


def _join(fields: Sequence[Field], unit: str, axis: str) -> Table:
    """One table in order of size, with each grain's `field`, and its `row` among all the rows as given.

    Fields are numbered by what they hold, so that their order bears on neither ties nor rounding.
    """
    names = needed_columns(unit)
    tables = [{name: np.asarray(field.grains[name], float) for name in names} for field in fields]
    lengths = [len(table["edge_weight"]) for table in tables]
    for table, rows in zip(tables, np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1]), strict=True):
        table["row"] = rows
    tables.sort(key=lambda table: [table[name].tobytes() for name in names])
    ground = np.array([_ground_per_node(table, unit) for table in tables])
    for number, table in enumerate(tables):
        table["field"] = np.full(len(table["row"]), number)
        table["grid_nodes"] = table["grid_nodes"] * (ground[number] / (ground.max() or 1))
    order = np.argsort(np.concatenate([table[f"{axis}_{unit}"] for table in tables]), kind="stable")
    grains = {name: np.concatenate([table[name] for table in tables])[order] for name in tables[0]}
    return grains | {"cut_by_frame": grains["cut_by_frame"] > 0}


def _ground_per_node(grains: Table, unit: str) -> float:
    """Each field has a grid of its own. Its grains tell the spacing, which a mask hides from its area."""
    nodes = grains["grid_nodes"].sum()
    return grains[f"area_{unit}2"].sum() / nodes if nodes else 0.0


def _limits_by(
    grains: Table,
    weight_by: dict[str, np.ndarray],
    conventions: Conventions,
    pixel_size_mm: float | None,
    percents: Sequence[int],
) -> dict[str, np.ndarray]:
    size = grains[f"{conventions.axis}_{unit_of(pixel_size_mm)}"]
    whole_size, moved = size, np.zeros(len(size))
    if conventions.edge_rule == "weighted" and weight_by["area"].any():
        whole_size = np.where(grains["cut_by_frame"], _WHOLE_OVER_CUT_SIZE * size, size)
        as_seen = weigh(grains, replace(conventions, edge_rule="include"), pixel_size_mm)["area"]
        moved = (weight_by["area"] - as_seen) / as_seen.sum()
    limits_by = {}
    for name, weight in weight_by.items():
        brought = weight if name == "number" else weight - moved * weight.sum()
        draw = Draw(size, whole_size, weight, brought, grains["field"])
        limits_by[name] = pooled_intervals(draw, percents, conventions.cutoff(pixel_size_mm))
    return limits_by
