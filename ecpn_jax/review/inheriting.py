"""A class lies on one point of its grain. These are the further points that keep it right through an edit."""

from collections.abc import Mapping

import numpy as np

from ecpn_jax.classes import is_not_a_grain
from ecpn_jax.grains.hearts import heart_in
from ecpn_jax.results.decisions import NamedPoint
from ecpn_jax.review.draft import Draft, Patch

Names = Mapping[int, str]


def after_splitting(_: Draft, patch: Patch, names: Names) -> list[NamedPoint]:
    """All the parts of a named grain have its class."""
    return [
        NamedPoint(*heart_in(patch.box, patch.after == part), names[whole])
        for whole in patch.losers.tolist()
        if whole in names
        for part in np.unique(patch.after[patch.before == whole])
    ]


def after_merging(_: Draft, patch: Patch, names: Names) -> list[NamedPoint]:
    """The largest named part decides, but no smaller part makes the whole "not a grain"."""
    largest, *others = sorted(patch.losers.tolist(), key=lambda part: -np.count_nonzero(patch.before == part))
    if names.keys().isdisjoint(others):
        return []
    of_others = (names[part] for part in others if part in names and not is_not_a_grain(names[part]))
    return [
        NamedPoint(*heart_in(patch.box, patch.before == largest), names.get(largest) or next(of_others, ""))
    ]


def after_leaving_out(draft: Draft, patch: Patch, names: Names) -> list[NamedPoint]:
    """What stays of a named grain has its class."""
    mask = np.ones(draft.labels.shape, bool) if draft.mask is None else draft.mask.copy()
    mask[patch.box] = patch.after
    points = []
    for label in sorted(names.keys() & set(np.unique(draft.labels[patch.box][~patch.after]).tolist())):
        box = draft.grains.box_of(label)
        if (rest := (draft.labels[box] == label) & mask[box]).any():
            points.append(NamedPoint(*heart_in(box, rest), names[label]))
    return points
