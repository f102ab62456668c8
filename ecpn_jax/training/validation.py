"""Scores on held-out fields, which choose the checkpoint and its edge threshold."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.fields import Field
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.outlining import outline_grains, usual_least_confidence
from ecpn_jax.inference.zooms import predict_levels
from ecpn_jax.metrics.edges import outline_band, outlines, pixelwise_counts, score_pixelwise
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.resizing import resized
from ecpn_jax.stack import Segmenter
from ecpn_jax.weights import Weights

# The likeliest first, as it wins ties.
_THRESHOLDS = (0.5, 0.35, 0.65, 0.8)
_MOST_FIELDS, _LONGEST_SIDE_PX = 32, 1024
_COMPARED = ("f1", "precision", "recall", "covering", "d50_error")
_PICTURES, _PICTURE_PX = 4, 384


class Validation(NamedTuple):
    """`scores["pq"]` is the one that decides. `picture` has outlines above edge maps, for a few fields."""

    scores: dict[str, float]
    edge_threshold: float
    picture: np.ndarray


def validate(weights: Weights, fields: Sequence[Field], dtype: str) -> Validation:
    """Segment the middle of each field as `ecpn segment` would, at several thresholds."""
    network = tile_network(weights, dtype)
    outline = functools.partial(outline_grains, least_confidence=usual_least_confidence(weights.config))
    grains, edge_counts, pixels, pictures = [], [], 0, list[np.ndarray]()
    for field in _some(fields):
        stack, truth, _ = field.load()
        middle = functools.partial(_middle, side_px=round(_LONGEST_SIDE_PX / min(weights.zoom or 1, 1)))
        stack, labels = stack.map(middle), middle(truth.labels)
        maps = predict_levels(network, weights, stack)
        found = [outline(maps, edge_threshold=threshold, mask=stack.mask) for threshold in _THRESHOLDS]
        edges = found[0].edges
        grains.append(
            [[scores["pq"], scores["f1"]] for scores in (score_instances(labels, f.labels) for f in found)]
        )
        true_edges = outline_band(labels) if truth.edges is None else middle(truth.edges)
        edge_counts.append(pixelwise_counts(true_edges, edges, known=labels >= 0))
        pixels += int((labels >= 0).sum())
        if len(pictures) < _PICTURES:
            pictures.append(_picture(stack.frames[0], found[0].labels, edges))
    by_threshold = np.ma.masked_invalid(grains).mean(axis=0).filled(0)
    best = int(by_threshold[:, 0].argmax())
    pq, f1 = by_threshold[best].tolist()
    scores = {"pq": pq, "f1": f1, "pixelwise_ods": score_pixelwise(np.stack(edge_counts), pixels)["ods"]}
    return Validation(scores, _THRESHOLDS[best], np.hstack(pictures))


def compare(before: Segmenter, after: Segmenter, fields: Sequence[Field]) -> dict[str, tuple[float, float]]:
    """By name, a mean score over whole fields with the one segmenter and with the other."""
    scores = [
        [score_instances(truth.labels, segmenter(stack).labels) for segmenter in (before, after)]
        for stack, truth, _ in (field.load() for field in _some(fields))
    ]
    table = [[[side[name] for side in pair] for name in _COMPARED] for pair in scores]
    return dict(
        zip(_COMPARED, map(tuple, np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)), strict=True)
    )


def _some(fields: Sequence[Field]) -> Sequence[Field]:
    return fields[:: -(-len(fields) // _MOST_FIELDS)]


def _middle(image: np.ndarray, side_px: int) -> np.ndarray:
    top, left = (max(side - side_px, 0) // 2 for side in image.shape[:2])
    return image[top : top + side_px, left : left + side_px]


def _picture(frame: np.ndarray, labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    outlined = np.where(outlines(labels)[..., None], np.array([255, 214, 10], np.uint8), frame)
    panels = (
        _middle(panel, min(2 * _PICTURE_PX, *labels.shape)) for panel in (outlined, np.dstack([edges] * 3))
    )
    return np.vstack([resized(panel, (_PICTURE_PX, _PICTURE_PX)) for panel in panels])
