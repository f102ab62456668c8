"""ECPN as a segmenter."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.inference.maps import Maps, as_floats
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.outlining import outline_grains, usual_least_confidence
from ecpn_jax.inference.tiling import Network
from ecpn_jax.inference.zooms import predict_levels
from ecpn_jax.stack import Segmentation, Segmenter, Stack
from ecpn_jax.weights import Weights, load_weights


@dataclass(frozen=True)
class Settings:
    """How ECPN is run.

    Attributes:
      weights: "default", a weights file or a training run's folder.
      grain_size_px: work only at the scale that suits grains of this diameter.
      edge_threshold: the mean edge probability that parts two grains; by default the weights' own.
      least_confidence: grains of a lower confidence are left out. By default 0.4 for models like the shipped
        one, to which the confidence is fitted, and 0 for others.
      dtype: of the network's products. "auto" is bfloat16 where the hardware makes it quicker, else float32.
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


@dataclass(frozen=True, eq=False)
class EcpnSegmenter:
    """`network` holds the variables, so `weights` need not."""

    settings: Settings
    weights: Weights
    network: Network

    def __call__(self, stack: Stack) -> Segmentation:
        least = self.settings.least_confidence
        return outline_grains(
            self._levels(stack),
            edge_threshold=self.weights.edge_threshold,
            least_confidence=usual_least_confidence(self.weights.config) if least is None else least,
            mask=stack.mask,
        )

    def maps(self, stack: Stack) -> Maps:
        return as_floats(self._levels(stack), stack.mask)

    def _levels(self, stack: Stack) -> np.ndarray:
        return predict_levels(self.network, self.weights, stack, self.settings.grain_size_px)


def build(settings: Settings) -> Segmenter:
    weights = load_weights(settings.weights)
    bare = replace(weights, variables={}, edge_threshold=settings.edge_threshold or weights.edge_threshold)
    return EcpnSegmenter(settings, bare, tile_network(weights, settings.dtype))
