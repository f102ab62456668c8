"""Which shots show one field. Their pixels decide; names only say which to compare first, and hardest."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ecpn_jax.errors import EcpnError
from ecpn_jax.registration import AlignmentError, find_alignment
from ecpn_jax.registration.likeness import Likeness
from ecpn_jax.registration.sketches import best_turns, unturned_scores
from ecpn_jax.roles import angles_in_names
from ecpn_jax.samples.looks import compare, could_share_a_camera, preview_of, sketches_of
from ecpn_jax.samples.shots import Shot, gathered
from ecpn_jax.samples.surround import find_field

# These keep the work linear: how far apart in the order of their names two shots of one field may be.
_FARTHEST_UNTURNED, _FARTHEST_TURNED, _FEWEST_TURNED_PAIRS = 1000, 2, 1200
_LEAST_TURNED_SCORE, _BEYOND_CHANCE = 4.7, 6.5
_MOST_MISSES_IN_A_ROW, _MOST_MISSES_EACH = 8, 4
_MOST_SIZE_RATIO = 1.1
_ALIGNED_PX = 1200


class Field(NamedTuple):
    """Its shots in the order given, and whether the light is seen to change between any of them."""

    shots: list[Shot]
    light_changes: bool


def find_fields(shots: Sequence[Shot], *, trust_names: bool = False) -> list[Field]:
    """`trust_names` joins shots that are named as frames of one sample, even if they will not align."""
    groups, relit = DisjointSet(shots), set[Shot]()

    def join(first: Shot, second: Shot, found: Likeness | None) -> None:
        groups.merge(first, second)
        relit.update([] if found and found.is_same_light else [first])

    for series in gathered(shots, lambda shot: shot.series):
        missed = 0
        for first, second in _named_as_frames(series):
            if (found := compare(first, second)) or trust_names or _may_align(first, second):
                join(first, second, found)
                missed = 0
            elif (missed := missed + 1) == _MOST_MISSES_EACH:
                break
    for pairs in _likely_pairs(shots, groups):
        misses, misses_in_a_row = Counter[Shot](), 0
        for score, first, second in pairs:
            if score < _BEYOND_CHANCE and misses_in_a_row >= _MOST_MISSES_IN_A_ROW:
                break
            is_hopeless = max(misses[first], misses[second]) >= _MOST_MISSES_EACH
            if is_hopeless or groups.connected(first, second) or not _are_alike_in_size(first, second):
                continue
            if not could_share_a_camera(first, second):
                misses_in_a_row += score < _BEYOND_CHANCE
            elif found := compare(first, second):
                join(first, second, found)
                misses_in_a_row = 0
            else:
                misses.update([first, second])
                misses_in_a_row += score < _BEYOND_CHANCE
    fields = gathered(shots, groups.__getitem__)
    return [Field(own, not relit.isdisjoint(own) or _drifts(own)) for own in fields]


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


def _may_align(*shots: Shot) -> bool:
    """By the slower search that reading makes. What is blank, tiny or damaged cannot belie its name."""
    zoom = _ALIGNED_PX / max(min(shot.part.shape) for shot in shots)
    try:
        frames = [preview_of(shot, math.ceil(zoom * min(shot.part.shape))) for shot in shots]
        find_alignment(_within_field(frames) if frames[0].shape == frames[1].shape else frames)
    except EcpnError as error:
        return not isinstance(error, AlignmentError)
    return True


def _within_field(frames: list[np.ndarray]) -> list[np.ndarray]:
    """Any two photos through one eyepiece align by its rim."""
    if (field := find_field(frames)) is None:
        return frames
    reach = 0.37 * np.sqrt(field.sum())  # just inside a disc of that area
    window = tuple(slice(max(int(at.mean() - reach), 0), int(at.mean() + reach)) for at in field.nonzero())
    return [frame[window] for frame in frames]


def _likely_pairs(shots: Sequence[Shot], groups: DisjointSet) -> Iterator[Iterable[tuple[float, Shot, Shot]]]:
    """Scored pairs whose sketches agree as they lie, then those that agree when turned; the best first."""
    by_size = itertools.pairwise(sorted(shots, key=lambda shot: min(shot.part.shape)))
    comparable = {shot for pair in by_size if _are_alike_in_size(*pair) for shot in pair}
    shots = [shot for shot in shots if shot in comparable]
    if len({groups[shot] for shot in shots}) < 2:
        return
    sketches = sketches_of(shots)
    scores = unturned_scores(sketches, _FARTHEST_UNTURNED)
    ranked = np.argsort(-scores.data, kind="stable")
    yield ((scores.data[at], shots[scores.row[at]], shots[scores.col[at]]) for at in ranked)

    reach, turned = max(_FARTHEST_TURNED, _FEWEST_TURNED_PAIRS // len(shots)), []
    for one, shot in enumerate(shots):
        near = range(one + 1, min(one + 1 + reach, len(shots)))
        if others := [
            at for at in near if _are_alike_in_size(shot, shots[at]) and not groups.connected(shot, shots[at])
        ]:
            found = best_turns(sketches[one], sketches[others])
            turned += [
                (score, one, at)
                for (score, _), at in zip(found, others, strict=True)
                if score > _LEAST_TURNED_SCORE
            ]
    yield ((score, shots[one], shots[other]) for score, one, other in sorted(turned, reverse=True))


def _are_alike_in_size(first: Shot, second: Shot) -> bool:
    smaller, larger = sorted(min(shot.part.shape) for shot in (first, second))
    return larger <= _MOST_SIZE_RATIO * smaller


def _drifts(shots: list[Shot]) -> bool:
    """In small steps of the polariser, each shot looks like its neighbours but not like those farther on."""
    farther = shots[2 :: max(len(shots) // 4, 1)]
    return any((found := compare(shots[0], shot)) and not found.is_same_light for shot in farther)
