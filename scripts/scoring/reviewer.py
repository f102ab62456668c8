"""A scripted user of `ecpn review`, who knows the truth and corrects it by the editor's own gestures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import approximate_polygon, find_contours

from ecpn_jax.boxes import Box, box_round_points, limits_of, widened
from ecpn_jax.errors import EcpnError
from ecpn_jax.metrics.instances import counted_grains
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.review import edits
from ecpn_jax.review.actions import Order, perform
from ecpn_jax.review.draft import Draft
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.statistics import TOO_SMALL
from ecpn_jax.review.stops import Stop

# How far a drawn outline strays from the true one, as a share of the grain's diameter.
_UNSTEADINESS = 0.03
# A true grain is at the place shown if either of the two has this share of its area in the other.
_LEAST_SHARE = 0.3
_LEAST_MARGIN_PX = 100


class Gesture(NamedTuple):
    action: str
    points: np.ndarray


class Reviewer:
    """`truth` has grains 1..N, 0 for none and -1 for unknown. If it is `partial`, 0 may be a grain too."""

    def __init__(self, editor: Editor, truth: np.ndarray, rng: np.random.Generator, *, partial: bool) -> None:
        self._editor, self._truth, self._rng, self._is_partial = editor, truth, rng, partial
        self._true = Draft(truth.clip(0))
        self._counts = np.append(False, counted_grains(truth.clip(0)))

    def mend(self, stop: Stop) -> Iterator[str]:
        """Makes one gesture each time that it is asked, and names it."""
        draft = self._editor.draft
        if stop.point is None:
            box = draft.grains.box_of(stop.label)
            pixels = draft.labels[box] == stop.label
        elif proposal := self._editor.suggestions.proposal(*stop.point):
            box, pixels = proposal
        else:
            return
        yield from self._find_all(box, pixels, stop.point)
        yield from self._delete_if_false(stop.label)

    def mend_around(self, stop: Stop) -> Iterator[str]:
        """The place shown, and then all else within a part of the view that Next gives."""
        draft, statistics = self._editor.draft, self._editor.statistics
        box = (
            box_round_points(np.array([stop.point]), draft.labels.shape)
            if stop.point
            else draft.grains.box_of(stop.label)
        )
        box = widened(box, max(_LEAST_MARGIN_PX, *draft.labels[box].shape), draft.labels.shape)
        yield from self.mend(stop)
        yield from self._find_all(box, np.ones(draft.labels[box].shape, bool), None)
        for label in np.unique(draft.labels[box]).tolist():
            if (row := statistics.row_of(label)) is not None and statistics.kind[row] != TOO_SMALL:
                yield from self._delete_if_false(label)

    def _find_all(self, box: Box, pixels: np.ndarray, offered: tuple[int, int] | None) -> Iterator[str]:
        for target in self._true_grains_at(box, pixels):
            if not self._is_found(target) and (action := self._find(target, offered)):
                yield action

    def _delete_if_false(self, label: int) -> Iterator[str]:
        draft = self._editor.draft
        if label in draft.grains.columns["label"] and self._is_false(label):
            self._do(Gesture("delete", _heart(draft, label)))
            yield "delete"

    def _true_grains_at(self, box: Box, pixels: np.ndarray) -> list[int]:
        shared = np.bincount(self._true.labels[box][pixels], minlength=len(self._counts))
        areas = np.append(1, self._true.grains.columns["area"])
        is_there = self._counts & (shared >= _LEAST_SHARE * np.minimum(areas, np.count_nonzero(pixels)))
        return sorted(np.flatnonzero(is_there).tolist(), key=lambda label: -shared[label])

    def _is_found(self, target: int) -> bool:
        return bool(best_ious(self._true.labels, self._editor.draft.labels)[0][target] > 0.5)

    def _is_false(self, label: int) -> bool:
        labels = self._editor.draft.labels
        is_judged = np.mean(self._truth[labels == label] >= int(self._is_partial)) > 0.5
        return bool(is_judged and best_ious(self._true.labels, labels)[1][label] <= 0.5)

    def _find(self, target: int, offered: tuple[int, int] | None) -> str | None:
        """By the quickest gesture that does it. The user can see which that is, so tries are not counted."""
        for gesture in self._gestures_for(target, offered):
            if self._do(gesture):
                if self._is_found(target):
                    return gesture.action
                self._do(Gesture("undo", np.zeros((0, 2))))
        return None

    def _gestures_for(self, target: int, offered: tuple[int, int] | None) -> Iterator[Gesture]:
        draft, grain = self._editor.draft, self._true.labels == target
        labels, shared = np.unique(draft.labels[grain & (draft.labels > 0)], return_counts=True)
        areas = draft.grains.columns["area"][list(map(draft.grains.row_of, labels))]
        if offered:
            yield Gesture("add", np.array([offered]) + 0.5)
        if len(parts := labels[2 * shared > areas]) > 1:
            yield Gesture("merge", np.vstack([_heart(draft, label) for label in parts]))
        if len(labels) and 2 * shared.max() > grain.sum():
            rest = (draft.labels == labels[shared.argmax()]) & ~grain
            if len(contact := np.argwhere(rest & ndimage.binary_dilation(grain))[:, ::-1]) > 2:
                along = np.linalg.svd(contact - contact.mean(axis=0), full_matrices=False)[2][0]
                yield Gesture("split", contact.mean(axis=0) + np.outer([-2, 2], along))
        yield Gesture("add", _heart(self._true, target))
        yield Gesture("draw", self._drawn_round(target))

    def _drawn_round(self, target: int) -> np.ndarray:
        box = self._true.grains.box_of(target)
        grain, (top, left, _, _) = self._true.labels[box] == target, limits_of(box)
        stray_px = _UNSTEADINESS * np.sqrt(4 / np.pi * grain.sum())
        corners = approximate_polygon(max(find_contours(np.pad(grain, 1), 0.5), key=len), stray_px)[:, ::-1]
        return corners + np.array([left, top]) - 0.5 + self._rng.normal(0, stray_px, corners.shape)

    def _do(self, gesture: Gesture) -> bool:
        try:
            perform(self._editor, gesture.action, Order(self._editor.revision, gesture.points))
        except EcpnError:
            return False
        return True


def _heart(draft: Draft, label: int) -> np.ndarray:
    return np.array([edits.heart_of(draft, label)]) + 0.5
