"""Scores on held-out fields, which choose the checkpoint and its edge threshold."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ecpn_jax.data.fields import Field
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.outlining import outline_grains, usual_least_confidence
from ecpn_jax.inference.zooms import predict_levels
from ecpn_jax.metrics.edges import outline_band, outlines, pixelwise_counts, score_pixelwise
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.resizing import resized
from ecpn_jax.weights import Weights
from ecpn_jax.workers import Threads, affordable_workers

# The likeliest first, as it wins ties.
_THRESHOLDS = (0.5, 0.35, 0.65, 0.8)
_MOST_FIELDS, _LONGEST_SIDE_PX = 32, 1024
_MOST_AT_ONCE, _BYTES_PER_FIELD = 8, 2_000_000_000
_PICTURES, _PICTURE_PX = 4, 384

Result = TypeVar("Result")


class Validation(NamedTuple):
    """`scores["pq"]` is the one that decides. `picture` has outlines above edge maps, for a few fields."""

    scores: dict[str, float]
    edge_threshold: float
    picture: np.ndarray


class _FieldScores(NamedTuple):
    pq_and_f1_by_threshold: list[list[float]]
    edge_counts: np.ndarray
    pixels: int
    picture: np.ndarray


def validate(weights: Weights, fields: Sequence[Field], dtype: str) -> Validation:
    """Segment the middle of each field as `ecpn segment` would, at several thresholds."""
    network = tile_network(weights, dtype)
    outline = functools.partial(outline_grains, least_confidence=usual_least_confidence(weights.config))
    middle = functools.partial(_middle, side_px=round(_LONGEST_SIDE_PX / min(weights.zoom or 1, 1)))

    def scores_of(field: Field) -> _FieldScores:
        stack, truth, _ = field.load()
        stack, labels = stack.map(middle), middle(truth.labels)
        maps = predict_levels(network, weights, stack)
        found = [outline(maps, edge_threshold=threshold, mask=stack.mask) for threshold in _THRESHOLDS]
        true_edges = outline_band(labels) if truth.edges is None else middle(truth.edges)
        return _FieldScores(
            [[scores["pq"], scores["f1"]] for scores in (score_instances(labels, f.labels) for f in found)],
            pixelwise_counts(true_edges, found[0].edges, known=labels >= 0),
            int((labels >= 0).sum()),
            _picture(stack.frames[0], found[0].labels, found[0].edges),
        )

    grains, edge_counts, pixels, pictures = zip(*for_some_fields(scores_of, fields), strict=True)
    by_threshold = np.ma.masked_invalid(grains).mean(axis=0).filled(0)
    best = int(by_threshold[:, 0].argmax())
    pq, f1 = by_threshold[best].tolist()
    ods = score_pixelwise(np.stack(edge_counts), sum(pixels))["ods"]
    scores = {"pq": pq, "f1": f1, "pixelwise_ods": ods}
    return Validation(scores, _THRESHOLDS[best], np.hstack(pictures[:_PICTURES]))


def for_some_fields(work: Callable[[Field], Result], fields: Sequence[Field]) -> list[Result]:
    """Several at once, as the device stands idle meanwhile."""
    with Threads(min(affordable_workers(_BYTES_PER_FIELD), _MOST_AT_ONCE)) as threads:
        return list(threads.map(work, fields[:: -(-len(fields) // _MOST_FIELDS)]))


def _middle(image: np.ndarray, side_px: int) -> np.ndarray:
    top, left = (max(side - side_px, 0) // 2 for side in image.shape[:2])
    return image[top : top + side_px, left : left + side_px]


def _picture(frame: np.ndarray, labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    outlined = np.where(outlines(labels)[..., None], np.array([255, 214, 10], np.uint8), frame)
    panels = (
        _middle(panel, min(2 * _PICTURE_PX, *labels.shape)) for panel in (outlined, np.dstack([edges] * 3))
    )
    return np.vstack([resized(panel, (_PICTURE_PX, _PICTURE_PX)) for panel in panels])
