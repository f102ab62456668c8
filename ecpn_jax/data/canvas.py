"""A field as the arrays that training cuts from."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ecpn_jax.data.fields import Example
from ecpn_jax.models import ModelConfig
from ecpn_jax.models.inputs import model_frames
from ecpn_jax.resizing import resized, resized_labels, zoomed_shape
from ecpn_jax.truth import Truth

# Label values below `UNLABELLED`. A grain's border with `UNLABELLED` is an edge; one with these is not.
OUTSIDE, DRAWN_EDGE = -2, -3

Array = TypeVar("Array")


class Canvas(NamedTuple, Generic[Array]):
    frames: Array  # (H, W, F * 3) uint8
    labels: Array  # (H, W) int32
    diameters_px: Array  # (H, W) float16, of the whole grain that a pixel lies in
    corrected: Array  # (H, W) bool, where the labels overrule the model that is being fine-tuned

    def map(self, change: Callable[[Array], Array]) -> "Canvas[Array]":
        return Canvas(*map(change, self))


def pixel_types(channels: int) -> Canvas[np.dtype]:
    """What each array holds for one pixel."""
    return Canvas(np.dtype((np.uint8, (channels,))), np.dtype(np.int32), np.dtype(np.float16), np.dtype(bool))


def empty_canvas(shape: tuple[int, ...], channels: int) -> Canvas[np.ndarray]:
    return Canvas(*(np.empty(shape, kind) for kind in pixel_types(channels)))


def rescaled(example: Example, zoom: float) -> Example:
    shape = zoomed_shape(example.stack.shape, zoom)
    if shape == example.stack.shape:
        return example
    labels, edges, kind, _ = example.truth
    corrected = None if example.corrected is None else resized(example.corrected, shape)
    if edges is not None:  # a low threshold keeps thin lines whole
        edges = resized(edges * np.uint8(255), shape) > 127 * min(zoom, 1)
    stack = example.stack.map(lambda frame: resized(frame, shape))
    return Example(stack, Truth(resized_labels(labels, shape), edges, kind), corrected)


def to_canvas(example: Example, model: ModelConfig) -> Canvas[np.ndarray]:
    stack, (labels, edges, *_), corrected = example
    diameters_px = _diameters_px(labels).astype(np.float16)[labels.clip(0)]
    if edges is not None:
        labels = np.where(edges, DRAWN_EDGE, labels)
    if stack.mask is not None:
        labels = np.where(stack.mask, labels, OUTSIDE)
    frames = np.concatenate(model_frames(stack, model), axis=-1)
    corrected = np.zeros(stack.shape, bool) if corrected is None else corrected
    return Canvas(frames, labels.astype(np.int32), diameters_px, corrected)


def median_diameter_px(labels: np.ndarray) -> float | None:
    """Of the grains' equivalent diameters, by area. None without grains."""
    return float(np.median(_diameters_px(labels)[labels[labels > 0]])) if (labels > 0).any() else None


def _diameters_px(labels: np.ndarray) -> np.ndarray:
    diameters_px = np.sqrt(4 / np.pi * np.bincount(labels.clip(0).ravel()))
    diameters_px[0] = 0
    return diameters_px
