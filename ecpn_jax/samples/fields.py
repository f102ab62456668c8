"""Which shots show one field. Their pixels decide; names only say which to compare first, and hardest."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csgraph

from ecpn_jax.errors import EcpnError
from ecpn_jax.registration import AlignmentError, Motion, find_alignment
from ecpn_jax.registration.likeness import COMPARED_PX, Likeness, likeness
from ecpn_jax.registration.sketches import Look, best_turns, unturned_scores
from ecpn_jax.registration.warping import seen_by, warp
from ecpn_jax.roles import angles_in_names
from ecpn_jax.samples.looks import (
    MOST_PAIRS_AHEAD,
    compare,
    compare_ahead,
    could_share_a_camera,
    in_threads,
    look_ahead,
    preview_of,
    sketches_of,
)
from ecpn_jax.samples.shots import Shot, gathered
from ecpn_jax.samples.surround import find_field

# These keep the work linear: how far apart in the order of their names two shots of one field may be.
_FARTHEST_UNTURNED, _FARTHEST_TURNED, _TURNED_PAIRS = 1000, 2, 1200
_LEAST_TURNED_SCORE, _BEYOND_CHANCE = 4.7, 6.5
_MOST_MISSES_IN_A_ROW, _MOST_MISSES_EACH = 8, 4
_MOST_SIZE_RATIO = 1.1
_ALIGNED_PX, _LEAST_OVERLAP = 1200, 0.5
_AS_NAMED = Likeness(Motion(), is_same_light=False)

Link = tuple[Shot, Shot, Likeness]
Scored = tuple[float, Shot, Shot]


class Field(NamedTuple):
    """Its shots in the order given, and whether the light is seen to change between any of them."""

    shots: list[Shot]
    light_changes: bool


def find_fields(shots: Sequence[Shot], *, trust_names: bool = False) -> list[Field]:
    """`trust_names` joins shots that are named as frames of one sample, even if they will not align."""
    groups, relit = DisjointSet(shots), set[Shot]()
    # Lazily, so that no pair is compared that earlier links have joined.
    named = (_named_links(series, trust_names) for series in gathered(shots, lambda shot: shot.series))
    likely = (_likely_links(pairs, groups) for pairs in _likely_pairs(shots, groups))
    for first, second, found in itertools.chain.from_iterable(itertools.chain(named, likely)):
        groups.merge(first, second)
        relit.update([] if found.is_same_light else [first])
    fields = gathered(shots, groups.__getitem__)
    return in_threads(lambda own: Field(own, not relit.isdisjoint(own) or _drifts(own)), fields, shots)


def _named_links(series: Sequence[Shot], trust_names: bool) -> Iterator[Link]:
    pairs, misses_in_a_row = list(_named_as_frames(series)), 0
    look_ahead(list(dict.fromkeys(itertools.chain.from_iterable(pairs))))
    for first, second in pairs:
        if found := compare(first, second) or (_AS_NAMED if trust_names else _compare_aligned(first, second)):
            yield first, second, found
        misses_in_a_row = 0 if found else misses_in_a_row + 1
        if misses_in_a_row == _MOST_MISSES_EACH:
            return


def _likely_links(pairs: Iterable[Scored], groups: DisjointSet) -> Iterator[Link]:
    """Each shot gets a few tries. Among scores that chance could give, a run of misses ends the search."""
    misses, misses_in_a_row = Counter[Shot](), 0

    def is_open(first: Shot, second: Shot) -> bool:
        is_hopeless = max(misses[first], misses[second]) >= _MOST_MISSES_EACH
        return not (is_hopeless or groups.connected(first, second)) and _are_alike_in_size(first, second)

    for score, first, second in _compared_ahead(pairs, groups, is_open):
        if not is_open(first, second):
            continue
        if could_share_a_camera(first, second):
            if found := compare(first, second):
                yield first, second, found
                misses_in_a_row = 0
                continue
            misses.update([first, second])
        misses_in_a_row += score < _BEYOND_CHANCE
        if misses_in_a_row == _MOST_MISSES_IN_A_ROW:
            return


def _compared_ahead(
    pairs: Iterable[Scored], groups: DisjointSet, is_open: Callable[[Shot, Shot], bool]
) -> Iterator[Scored]:
    """The same pairs. Of those beyond chance, the ones needed if all agree are compared on all cores."""
    waiting, needed, hoped = list[Scored](), list[tuple[Shot, Shot]](), DisjointSet()
    for score, first, second in pairs:
        waiting.append((score, first, second))
        if score >= _BEYOND_CHANCE and is_open(first, second):
            hoped.add(one := groups[first])
            hoped.add(other := groups[second])
            needed += [(first, second)] * hoped.merge(one, other)
        if not needed or score < _BEYOND_CHANCE or len(needed) == MOST_PAIRS_AHEAD:
            if needed:
                compare_ahead(needed)
            yield from waiting
            waiting, needed, hoped = [], [], DisjointSet()
    compare_ahead(needed)
    yield from waiting


def _named_as_frames(series: Sequence[Shot]) -> Iterator[tuple[Shot, Shot]]:
    """Pairs in a series that are named as differing in light or angle, or that are a file's pages."""
    planes = {
        shot.name.number_at(shot.name.after_light): shot for shot in series if shot.name.light == "plane"
    }
    others = [shot for shot in series if shot.name.light != "plane"]
    angles = dict(zip(others, angles_in_names([shot.name for shot in others]), strict=True))
    if len(planes) == 1:
        yield from zip(planes.values(), others, strict=False)
    elif planes:  # `ppl_2` goes with `xpl_2`, and their number counts fields unless there is a 0
        numbers = ((shot, shot.name.number_at(shot.name.after_light)) for shot in others)
        yield from ((planes[number], shot) for shot, number in numbers if number in planes)
        if 0 not in angles.values():
            return
    for first, second in itertools.pairwise(sorted(others, key=lambda shot: angles[shot] or 0)):
        if first.path == second.path or len(planes) == 1 or angles[first] != angles[second]:
            yield first, second


def _compare_aligned(*shots: Shot) -> Likeness | None:
    """After the slower search that reading makes. What is blank, tiny or damaged cannot belie its name."""
    zoom = _ALIGNED_PX / max(min(shot.part.shape) for shot in shots)
    try:
        first, second = (preview_of(shot, math.ceil(zoom * min(shot.part.shape))) for shot in shots)
        (_, motion), residual_px = find_alignment([first, second])
    except EcpnError as error:
        return None if isinstance(error, AlignmentError) else _AS_NAMED
    if residual_px is None:
        return _AS_NAMED
    # Alignment alone would settle for a neighbouring field, an eyepiece's rim or a quadrat.
    seen, field = seen_by(second.shape, motion, first.shape[:2]), find_field([first])
    if seen.sum() < _LEAST_OVERLAP * min(first[..., 0].size, second[..., 0].size):
        return None
    seen = seen if field is None else seen & field
    pair = first, warp(second, motion, first.shape[:2])
    middle = tuple(slice(size * 3 // 8, size * 5 // 8) for size in seen.shape)  # where fine grains show
    looks = ([Look.at(frame[at], seen[at], COMPARED_PX) for frame in pair] for at in (np.s_[:], middle))
    is_section = all(shot.name.light or shot.page for shot in shots)
    return next(filter(None, (likeness(*each, may_be_striped=is_section) for each in looks)), None)


def _likely_pairs(shots: Sequence[Shot], groups: DisjointSet) -> Iterator[Iterable[Scored]]:
    """Scored pairs whose sketches agree as they lie, then those that agree when turned; the best first."""
    by_size = itertools.pairwise(sorted(shots, key=lambda shot: min(shot.part.shape)))
    comparable = {shot for pair in by_size if _are_alike_in_size(*pair) for shot in pair}
    shots = [shot for shot in shots if shot in comparable]
    if len({groups[shot] for shot in shots}) < 2:
        return
    sketches = sketches_of(shots)
    scores = unturned_scores(sketches, _FARTHEST_UNTURNED)
    yield ((scores.data[at], shots[scores.row[at]], shots[scores.col[at]]) for at in _ranked(scores))

    reach = max(_FARTHEST_TURNED, _TURNED_PAIRS // len(shots))
    fields = [groups[shot] for shot in shots]

    def turned_from(one: int) -> list[tuple[float, int, int]]:
        near = range(one + 1, min(one + 1 + reach, len(shots)))
        others = [
            at for at in near if _are_alike_in_size(shots[one], shots[at]) and fields[one] != fields[at]
        ]
        found = best_turns(sketches[one], sketches[others]) if others else []
        return [(score, one, at) for (score, _), at in zip(found, others, strict=True)]

    turned = sorted(itertools.chain.from_iterable(in_threads(turned_from, range(len(shots)))), reverse=True)
    yield ((score, shots[one], shots[other]) for score, one, other in turned if score > _LEAST_TURNED_SCORE)


def _ranked(scores: sparse.coo_array) -> np.ndarray:
    """The best first. Those beyond chance go by the clusters that they form, so that a look is read once."""
    is_sure = scores.data >= _BEYOND_CHANCE
    count, clusters = csgraph.connected_components(scores.tocsr() >= _BEYOND_CHANCE, directed=False)
    return np.lexsort((-scores.data, np.where(is_sure, clusters[scores.row], count)))


def _are_alike_in_size(first: Shot, second: Shot) -> bool:
    smaller, larger = sorted(min(shot.part.shape) for shot in (first, second))
    return larger <= _MOST_SIZE_RATIO * smaller


def _drifts(shots: list[Shot]) -> bool:
    """In small steps of the polariser, each shot looks like its neighbours but not like those farther on."""
    farther = shots[2 :: max(len(shots) // 4, 1)]
    return any((found := compare(shots[0], shot)) and not found.is_same_light for shot in farther)
