"""Samples' folders as the fields of a pool, and what the report needs of the pooled grains."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecpn_jax.grains.composition import Composition
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.pooled_composition import pool_compositions
from ecpn_jax.grains.pooling import Field, needed_columns, pool
from ecpn_jax.results.measured_grains import measured_grains
from ecpn_jax.results.records import Record

_HEAVIEST = 5


def field_of(record: Record, composition: Composition | None) -> Field:
    unit = record.summary["unit"]
    is_grain = np.array(composition.class_of_row) >= 0 if composition else None
    grains = measured_grains(record, ["label", *needed_columns(unit)], is_grain)
    return Field(grains, record.measured_area_px, record.pixel_size_mm, record.summary[f"cutoff_{unit}"])


def pool_parts(
    fields: Mapping[str, Field], compositions: Mapping[str, Composition | None], conventions: Conventions
) -> dict[str, Any]:
    """The `parts` of the fields that have a composition, and how many `samples` those are."""
    known = {
        name: composition for name, composition in compositions.items() if composition and name in fields
    }
    parts = (
        pool_compositions([fields[name] for name in known], list(known.values()), conventions)
        if known
        else []
    )
    return {"parts": parts, "samples": len(known)}


def pool_fields(fields: Mapping[str, Field], conventions: Conventions) -> list[dict[str, Any]]:
    """The summary and the plots.

    Those also have `samples_weighed`, and the `heaviest` grains as their sample, label, size and percent.
    """
    summary, _, plots, weight_by = pool(list(fields.values()), conventions)
    if plots:
        weight, tables = weight_by[conventions.weighting], [field.grains for field in fields.values()]
        sample = np.repeat(np.arange(len(tables)), [len(table["label"]) for table in tables])
        columns = ("label", f"{conventions.axis}_{summary['unit']}")
        label, size = (np.concatenate([table[column] for table in tables]) for column in columns)
        rows = [row for row in np.argsort(-weight, kind="stable")[:_HEAVIEST] if weight[row] > 0]
        plots["samples_weighed"] = len(np.unique(sample[weight > 0]))
        plots["heaviest"] = [
            (
                list(fields)[sample[row]],
                int(label[row]),
                float(size[row]),
                float(100 * weight[row] / weight.sum()),
            )
            for row in rows
        ]
    return [summary, plots]
