"""The composition of several fields together. Each counts by its area on the ground."""

from collections.abc import Sequence

import numpy as np

from ecpn_jax.classes import spellings
from ecpn_jax.grains.composition import CLASS, COUNTS, MEASURES, UNNAMED, Composition, Part, describe_part
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.modes import MATRIX, NON_GRAIN, OUTSIDE_GRAINS
from ecpn_jax.grains.pooled_intervals import margins
from ecpn_jax.grains.pooling import Field, pool_by_class
from ecpn_jax.grains.proportions import Shares, Z

_Key = tuple[str, str]
"""A part, and its class or ""."""


def pool_compositions(
    fields: Sequence[Field], compositions: Sequence[Composition], conventions: Conventions
) -> list[Part]:
    """As a sample's parts. Unless all fields have dye, pores are not told from matrix and cement.

    The fields have rows only for what are grains.
    """
    spelling = spellings(["", *(name for each in compositions for name in each.classes)])
    samples = [
        {(part["part"], spelling[part["class"] or ""]): part for part in each.parts} for each in compositions
    ]
    classes = list(
        dict.fromkeys(name for parts in samples for part, name in parts if part in (CLASS, UNNAMED))
    )
    rest = OUTSIDE_GRAINS if all((MATRIX, "") in parts for parts in samples) else [NON_GRAIN]
    keys = [*((CLASS if name else UNNAMED, name) for name in classes), *((part, "") for part in rest)]

    ground = np.array([field.area_px * (field.pixel_size_mm or 1) ** 2 for field in fields], float)
    in_grains = ground * [1 - (parts[NON_GRAIN, ""]["area_percent"] or 0) / 100 for parts in samples]
    measures = {
        measure: _pooled(samples, keys[: len(classes)], measure, in_grains)
        if measure == "of_grains"
        else _pooled(samples, keys, measure, ground)
        for measure in MEASURES
    }
    number = {name: index for index, name in enumerate(classes)}
    kinds = [
        np.array([number.get(spelling[name], -1) for name in each.classes])[
            [row for row in each.class_of_row if row >= 0]
        ]
        for each in compositions
    ]
    sizes = pool_by_class(fields, np.concatenate(kinds), len(classes), conventions)
    pooled = []
    for index, key in enumerate(keys):
        is_grains = index < len(classes)
        counted = COUNTS if is_grains else COUNTS[:1]
        counts = {name: sum(parts[key][name] for parts in samples if key in parts) for name in counted}
        pooled.append(describe_part(*key, measures, index) | counts | (sizes[index] if is_grains else {}))
    return pooled


def _pooled(
    samples: Sequence[dict[_Key, Part]], keys: Sequence[_Key], measure: str, weight: np.ndarray
) -> Shares:
    """The variance is the fields' own, and what their scatter adds to it, as for a percentile."""
    found = [(_shares(parts, keys, measure), each) for parts, each in zip(samples, weight, strict=True)]
    found = [(shares, each) for shares, each in found if each > 0 and not np.isnan(shares.value).any()]
    if len(found) < 2:
        return found[0][0] if found else Shares(np.full(len(keys), np.nan), np.ones(len(keys)))
    value, effective = np.array([shares for shares, _ in found]).transpose(1, 2, 0)
    share = np.array([each for _, each in found]) / sum(each for _, each in found)
    mean, own_effective = np.minimum(value @ share, 1), 1 / (1 / effective @ share**2)
    by_chance = (mean * (1 - mean))[:, None] * share**2 / effective
    margin = np.maximum(*margins(share * (value - mean[:, None]), by_chance, share))
    pooled = Shares.with_variance(mean, (margin / Z) ** 2, own_effective)
    return pooled._replace(effective=np.minimum(pooled.effective, own_effective))


def _shares(parts: dict[_Key, Part], keys: Sequence[_Key], measure: str) -> Shares:
    """A class that a field lacks has a share of 0, as surely as its least sure class has its own."""
    measured = {key: part for key, part in parts.items() if part.get(f"{measure}_percent") is not None}
    if not measured:
        return Shares(np.full(len(keys), np.nan), np.ones(len(keys)))
    least = min(part["effective"][measure] for part in measured.values())
    value = [measured[key][f"{measure}_percent"] / 100 if key in measured else 0 for key in keys]
    effective = [measured[key]["effective"][measure] if key in measured else least for key in keys]
    return Shares(np.array(value, float), np.array(effective, float))
