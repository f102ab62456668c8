"""ECPN as a segmenter."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.inference.closing import close_grains, edge_strength
from ecpn_jax.inference.confidence import confidence
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.numbering import in_sequence, renumber
from ecpn_jax.inference.scales import predict_maps
from ecpn_jax.inference.smoothing import smooth_outlines
from ecpn_jax.inference.tiling import Network
from ecpn_jax.stack import Segmentation, Segmenter, Stack
from ecpn_jax.weights import Weights, load_weights

_LEAST_CONFIDENCE = 0.4


@dataclass(frozen=True)
class Settings:
    """How ECPN is run.

    Attributes:
      weights: "default", a weights file or a training run's folder.
      grain_size_px: work only at the scale that suits grains of this diameter.
      edge_threshold: the mean edge probability that parts two grains; by default the weights' own.
      least_confidence: grains of a lower confidence are left out. By default 0.4 for models like the shipped
        one, to which the confidence is fitted, and 0 for others.
      dtype: of the activations. "auto" is bfloat16 where the hardware makes it quicker, else float32.
    """

    weights: str = "default"
    grain_size_px: float | None = None
    edge_threshold: float | None = None
    least_confidence: float | None = None
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"

    def __post_init__(self) -> None:
        require(self.grain_size_px is None or self.grain_size_px >= 2, "grain_size_px must be 2 or more")
        require(
            self.edge_threshold is None or 0 < self.edge_threshold < 1, "edge_threshold must be in (0, 1)"
        )
        require(0 <= (self.least_confidence or 0) < 1, "least_confidence must be from 0 to below 1")


def build(settings: Settings) -> Segmenter:
    weights = load_weights(settings.weights)
    return functools.partial(_segment, tile_network(weights, settings.dtype), weights, settings)


def _segment(network: Network, weights: Weights, settings: Settings, stack: Stack) -> Segmentation:
    maps = predict_maps(network, weights, stack, settings.grain_size_px)
    labels = close_grains(maps, settings.edge_threshold or weights.edge_threshold, stack.mask)
    smooth_outlines(labels, stack.mask)
    chances = confidence(maps, labels)
    least = settings.least_confidence
    if least is None:
        least = _LEAST_CONFIDENCE if weights.config.encoder == "hiera" else 0
    kept = chances >= least
    renumber(labels, in_sequence(np.pad(kept, (1, 0))))
    return Segmentation(labels, edge_strength(maps), chances[kept])
