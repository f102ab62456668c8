"""Classes that a file gives to grains, and how they join those that a person has given already."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecpn_jax.results.decisions import Decisions, NamedPoint, classes_by_label


class Naming(NamedTuple):
    """What a file of outlines, or a table, says of one sample.

    Attributes:
      source: the file's name.
      version: changes whenever what it says may have.
      classes: by label.
    """

    source: str
    version: str
    classes: Mapping[int, str]


def with_naming(decisions: Decisions, naming: Naming, labels: np.ndarray) -> Decisions:
    """The file's classes, in place of those that it gave before.

    Each version counts once. So it undoes no later work in review, and names no renumbered grain.
    """
    versions = dict(decisions.read_from)
    if versions.get(naming.source) == naming.version or not (naming.classes or naming.source in versions):
        return decisions
    from ecpn_jax.grains.hearts import hearts_of  # which imports SciPy

    kept = [point for point in decisions.classes if point.source != naming.source]
    present = classes_by_label(labels, kept)
    new = {label: name for label, name in naming.classes.items() if present.get(label) != name}
    added = [NamedPoint(*heart, new[label], naming.source) for label, heart in hearts_of(labels, new).items()]
    versions[naming.source] = naming.version
    return replace(decisions, classes=(*kept, *added), read_from=tuple(versions.items()))
