"""Each gesture as a pure function from a draft and the gesture's points to a patch.

A grain that a gesture makes gets a new number. A gesture that would change nothing is an `EcpnError`.
"""

import itertools

import numpy as np
from scipy import ndimage

from ecpn_jax.boxes import (
    Box,
    box_round_boxes,
    box_round_pixels,
    box_round_points,
    relative,
    shared_box,
    whole_box,
    widened,
)
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.hearts import depths_in, heart_in
from ecpn_jax.review import shapes
from ecpn_jax.review.draft import Draft, Layer, Patch

_FEWEST_PIXELS, _LARGEST_LABEL = 4, 2**31 - 2**16
# Of the smaller grain's diameter: the widest gap that a merge closes, and how far into the notches it fills.
_WIDEST_SEAM, _NOTCH_WIDTH = 0.3, 0.08
# A stroke only grazes a grain if it gets less deep into it than this share of the way to its middle.
_GRAZING_SHARE = 0.25
# A stroke may be meant for grains with this share of its longest stretch in any; it overshoots into others.
_MEANT_SHARE = 0.7
# Of a grain's area: what is a mere crumb, and how much a new grain must take for slivers to be left.
_CRUMB_SHARE, _REDRAWN_SHARE = 0.005, 0.2
# What is left of a covered grain is a sliver if it has under this share of the grain's thickness.
_SLIVER_SHARE = 0.35


def grains_along(draft: Draft, points: np.ndarray) -> list[int]:
    """The labels under a click or a stroke, but for those that it grazes on its way."""
    pixels = shapes.pixels_along(points)
    under = draft.labels_at(pixels)

    def is_grazed(label: int) -> bool:
        box = draft.grains.box_of(label)
        depths, (x, y) = depths_in(draft.labels[box] == label), pixels[under == label].T
        return bool(depths[y - box[0].start, x - box[1].start].max() < _GRAZING_SHARE * depths.max())

    touched = np.unique(under[under > 0]).tolist()
    meant = [label for label in touched if label in under[[0, -1]] or not is_grazed(label)]
    return meant or touched


def delete(draft: Draft, points: np.ndarray) -> Patch:
    require(bool(chosen := grains_along(draft, points)), "There is no grain there to delete.")
    box = box_round_boxes(map(draft.grains.box_of, chosen))
    window = draft.labels[box]
    return _patch(draft, "labels", box, np.where(np.isin(window, chosen), 0, window))


def merge(draft: Draft, points: np.ndarray) -> Patch:
    """One grain of all that the stroke touches, with the cracks between them."""
    require(len(chosen := grains_along(draft, points)) > 1, "Drag across two or more grains to merge them.")
    box = box_round_boxes(map(draft.grains.box_of, chosen))
    window = draft.labels[box]
    merged, free = np.isin(window, chosen), (window <= 0) & draft.mask_in(box)
    for one, other in itertools.combinations(chosen, 2):
        if seam := _seam(draft, one, other, box):
            merged[relative(seam[0], box)] |= seam[1] & free[relative(seam[0], box)]
    merged |= shapes.without_holes(merged) & free
    return _patch(draft, "labels", box, np.where(merged, _first_new_label(draft), window))


def split(draft: Draft, points: np.ndarray) -> Patch:
    """Part the grain that the stroke mostly lies in, or several alike. A short stroke is carried on."""
    under = draft.labels_at(shapes.pixels_along(points))
    require(len(under) > _FEWEST_PIXELS, "Draw a stroke through the grain to split it.")
    require(bool(under.any()), "The stroke crosses no grain.")
    touched, stretches = np.unique(under[under > 0], return_counts=True)
    meant, main = (
        touched[stretches >= _MEANT_SHARE * stretches.max()].tolist(),
        int(touched[stretches.argmax()]),
    )
    cuts = {label: cut for label in meant if (cut := _cut(draft, label, points)) is not None}
    reach_px = float(np.hypot(*draft.labels[draft.grains.box_of(main)].shape))
    if not cuts and (cut := _cut(draft, main, shapes.prolonged(points, reach_px))) is not None:
        cuts[main] = cut
    require(bool(cuts), "The stroke cuts nothing off. Draw it right through the grain.")
    box = box_round_boxes(map(draft.grains.box_of, cuts))
    after, last = draft.labels[box].copy(), _first_new_label(draft) - 1
    for label, parts in cuts.items():
        np.copyto(after[relative(draft.grains.box_of(label), box)], parts + last, where=parts > 0)
        last += int(parts.max())
    return _patch(draft, "labels", box, after)


def draw(draft: Draft, points: np.ndarray) -> Patch:
    """A grain inside a drawn outline."""
    box = _box_round_outline(draft, points)
    return add(draft, box, shapes.area_in(box, points))


def add(draft: Draft, box: Box, pixels: np.ndarray) -> Patch:
    """A grain on these pixels of the box. Those that it covers give way, and leave no slivers."""
    pieces, areas = shapes.pieces_by_size(pixels & draft.mask_in(box))
    require(
        areas.max(initial=0) >= _FEWEST_PIXELS, "That outline holds too little of the sample for a grain."
    )
    covered = [label for label in np.unique(draft.labels[box][pieces == 1]).tolist() if label > 0]
    whole = box_round_boxes([box, *map(draft.grains.box_of, covered)])
    after, numbers = draft.labels[whole].copy(), itertools.count(_first_new_label(draft))
    after[relative(box, whole)][pieces == 1] = next(numbers)
    for label in covered:
        own = draft.grains.box_of(label)
        before, window = draft.labels[own] == label, after[relative(own, whole)]
        remains = _remains(before, window == label)
        window[window == label] = 0
        for index, remainder in enumerate(remains):
            window[remainder] = next(numbers) if index else label
    return _patch(draft, "labels", whole, after)


def leave_out(draft: Draft, points: np.ndarray) -> Patch:
    box = _box_round_outline(draft, points)
    patch = _patch(draft, "mask", box, draft.mask_in(box) & ~shapes.area_in(box, points))
    measured_px = draft.labels.size if draft.mask is None else np.count_nonzero(draft.mask)
    lost_px = np.count_nonzero(patch.before) - np.count_nonzero(patch.after)
    require(bool(lost_px < measured_px), "That would leave nothing to measure.")
    return patch


def take_in(draft: Draft, points: np.ndarray) -> Patch:
    box = _box_round_outline(draft, points)
    return _patch(draft, "mask", box, draft.mask_in(box) | shapes.area_in(box, points))


def heart_of(draft: Draft, label: int) -> tuple[int, int]:
    """The x and y of a pixel deep inside the grain, as far as that is on the sample."""
    box = draft.grains.box_of(label)
    return heart_in(box, (draft.labels[box] == label) & draft.mask_in(box))


def _first_new_label(draft: Draft) -> int:
    require(
        draft.grains.unused_label < _LARGEST_LABEL, "These labels have no numbers left; renumber them from 1."
    )
    return draft.grains.unused_label


def _patch(draft: Draft, layer: Layer, box: Box, after: np.ndarray) -> Patch:
    if (patch := draft.patch_to(layer, box, after)) is None:
        raise EcpnError("That changes nothing.")
    return patch


def _box_round_outline(draft: Draft, points: np.ndarray) -> Box:
    box = box_round_points(points, draft.labels.shape)
    require(len(points) > 2 and draft.labels[box].size > 0, "Drag right round the area, on the picture.")
    return box


def _seam(draft: Draft, one: int, other: int, within: Box) -> tuple[Box, np.ndarray] | None:
    """The pixels between two grains, if they are close."""
    grains = draft.grains
    diameter_px = min(grains.columns["equivalent_diameter"][grains.row_of(label)] for label in (one, other))
    reach_px = _WIDEST_SEAM * float(diameter_px) + _FEWEST_PIXELS
    near = [widened(grains.box_of(label), reach_px, draft.labels.shape) for label in (one, other)]
    window = draft.labels[box := shared_box([*near, within])]
    if not ((window == one).any() and (window == other).any()):
        return None
    across = sum(ndimage.distance_transform_edt(window != label) for label in (one, other))
    gap_px = np.min(across)
    return (box, across <= gap_px + _NOTCH_WIDTH * diameter_px + 1) if gap_px <= reach_px else None


def _cut(draft: Draft, label: int, points: np.ndarray) -> np.ndarray | None:
    """The parts of a grain's box, numbered from 1, if the stroke cuts off more than crumbs."""
    box = draft.grains.box_of(label)
    grain = draft.labels[box] == label
    pieces, areas = shapes.pieces_by_size(grain & ~shapes.line_in(box, points))
    if (count := np.count_nonzero(areas >= max(_CRUMB_SHARE * areas.sum(), _FEWEST_PIXELS))) < 2:
        return None
    pieces[pieces > count] = 0
    if (loose := grain & (pieces == 0)).any():  # the stroke's own pixels, and crumbs
        _join_nearest(pieces, loose)
    return pieces


def _join_nearest(pieces: np.ndarray, loose: np.ndarray) -> None:
    """In place. Each loose pixel joins a piece beside it; those that none reaches join the largest."""
    near = widened(box_round_pixels(loose, whole_box(loose.shape)), 1, loose.shape)
    padded, (row, column) = np.pad(pieces[near], 1), np.add(np.nonzero(loose[near]), 1)
    while len(row):
        beside = np.max(
            [padded[row + down, column + across] for down, across in ((0, 1), (1, 0), (0, -1), (-1, 0))], 0
        )
        padded[row, column] = beside if beside.any() else 1
        row, column = (each[padded[row, column] == 0] for each in (row, column))
    pieces[near] = padded[1:-1, 1:-1]


def _remains(before: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    """What is worth keeping of a grain that has lost pixels, from the largest part to the smallest."""
    area_px = np.count_nonzero(before)
    if np.count_nonzero(after) < (1 - _REDRAWN_SHARE) * area_px:
        after = shapes.without_slivers(after, _SLIVER_SHARE * depths_in(before).max())
    pieces, areas = shapes.pieces_by_size(after)
    least_px = max(_REDRAWN_SHARE / 2 * area_px, _FEWEST_PIXELS)
    return [pieces == number + 1 for number in np.flatnonzero(areas >= least_px)]
