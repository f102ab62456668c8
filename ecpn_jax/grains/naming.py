"""Each region's class, and which regions are no grains. `label` is always the (N,) ascending labels."""

from collections.abc import Mapping

import numpy as np

from ecpn_jax.classes import is_not_a_grain, spellings
from ecpn_jax.grains.table import Table
from ecpn_jax.strips import strips


def class_columns(
    label: np.ndarray, classes: Mapping[int, str] | None, probabilities: Mapping[int, float] | None = None
) -> Table:
    """`class` and `class_probability`, or no columns if no region has a class.

    Args:
      probabilities: of the classes that a classifier gave. The other classes are the user's.
    """
    if not classes or not any(names := [classes.get(each, "") for each in label.tolist()]):
        return {}
    probability = np.array([(probabilities or {}).get(each, np.nan) for each in label.tolist()], float)
    return {
        "class": np.array(names),
        "class_probability": np.where(np.array(names) == "", np.nan, probability),
    }


def grain_rows(table: Table) -> np.ndarray:
    """(N,) bool: the rows that the statistics are of."""
    return numbered_classes(table)[1] >= 0


def numbered_classes(table: Table) -> tuple[list[str], np.ndarray]:
    """The classes, each in one spelling, after "" for none; and each row's index, or -1 if it is no grain."""
    if "class" not in table:
        return [""], np.zeros(len(table["label"]), int)
    typed, which = np.unique(table["class"], return_inverse=True)
    commonest_first = typed[np.argsort(-np.bincount(which), kind="stable")].tolist()
    spelling = spellings(["", *(name for name in commonest_first if not is_not_a_grain(name))])
    index = {name: number for number, name in enumerate(dict.fromkeys(spelling.values()))}
    numbers = [index[spelling[name]] if name in spelling else -1 for name in typed.tolist()]
    return list(index), np.array(numbers, int)[which]


def without(labels: np.ndarray, erased: np.ndarray) -> np.ndarray:
    """(H, W) labels with 0 in place of some. They are not copied if there are none."""
    if not len(erased):
        return labels
    kept = labels.copy()
    for rows in strips(labels.shape):
        kept[rows][np.isin(labels[rows], erased)] = 0
    return kept
