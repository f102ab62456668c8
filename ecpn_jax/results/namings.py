"""Classes that a file gives to grains, and how they join those that a person has given already."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecpn_jax.grains.facts import grain_ids
from ecpn_jax.grains.runs import labels_in
from ecpn_jax.results.decisions import Decisions, NamedPoint, classes_by_label

_OUTLINES = "outlines"  # a sample has one file of them that counts, whatever its name


class Naming(NamedTuple):
    """What a file of outlines, or a table, says of one sample.

    Attributes:
      source: what the file is known by.
      entries: a label and its class, under what that row or outline is known by in the file's next version.
    """

    source: str
    entries: Mapping[int, tuple[int, str]]


def naming_of_outlines(labels: np.ndarray, classes: Mapping[int, str]) -> Naming:
    """Outlines go by their pixels, as editors number them anew."""
    grains = zip(grain_ids(labels).tolist(), labels_in(labels).tolist(), strict=True) if classes else ()
    return Naming(_OUTLINES, {key: (label, classes[label]) for key, label in grains if label in classes})


def read_before(decisions: Decisions, source: str) -> dict[int, str]:
    """The class of each entry, as the source last had them."""
    parted = ((*entry.rpartition(":"), name) for entry, name in decisions.read_from)
    return {int(key): name for file, _, key, name in parted if file == source and key.isdecimal()}


def with_naming(decisions: Decisions, naming: Naming, labels: np.ndarray) -> Decisions:
    """Only the entries that were added, changed or removed since the source was last read take effect.

    So the others undo no later work in review, and name no grain that has their number by now.
    """
    before = {f"{naming.source}:{key}": name for key, name in read_before(decisions, naming.source).items()}
    now = {f"{naming.source}:{key}": entry for key, entry in naming.entries.items()}
    new = {entry: (label, name) for entry, (label, name) in now.items() if before.get(entry) != name}
    if not (outdated := before.keys() - now.keys() | new.keys()):
        return decisions
    from ecpn_jax.grains.hearts import hearts_of  # which imports SciPy

    points = [point for point in decisions.classes if point.entry not in outdated]
    present, hearts = classes_by_label(labels, points), hearts_of(labels, dict(new.values()))
    points += [
        NamedPoint(*hearts[label], name, entry)
        for entry, (label, name) in new.items()
        if label in hearts and present.get(label) != name
    ]
    read_from = [(entry, name) for entry, name in decisions.read_from if entry not in outdated]
    read_from += [(entry, name) for entry, (_, name) in new.items()]
    return replace(decisions, classes=tuple(points), read_from=tuple(read_from))
