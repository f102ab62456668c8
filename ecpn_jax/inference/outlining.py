"""From the model's maps to finished grains, alike when segmenting, validating and fitting the confidence."""

import numpy as np

from ecpn_jax.inference.closing import close_grains, edge_strength
from ecpn_jax.inference.confidence import confidence
from ecpn_jax.inference.numbering import in_sequence, renumber
from ecpn_jax.inference.smoothing import smooth_outlines
from ecpn_jax.models import ModelConfig
from ecpn_jax.stack import Segmentation

_LEAST_CONFIDENCE = 0.4


def usual_least_confidence(config: ModelConfig) -> float:
    """The confidence is fitted to the shipped model, so it leaves out grains only for models like that."""
    return _LEAST_CONFIDENCE if config.encoder == "hiera" else 0


def outline_grains(
    maps: np.ndarray, *, edge_threshold: float, least_confidence: float, mask: np.ndarray | None = None
) -> Segmentation:
    """Close the outlines in (C, H, W) uint8 maps, smooth them, and leave out the unlikely grains."""
    labels = close_grains(maps, edge_threshold, mask)
    smooth_outlines(labels, mask)
    chances = confidence(maps, labels)
    kept = chances >= least_confidence
    renumber(labels, in_sequence(np.pad(kept, (1, 0))))
    return Segmentation(labels, edge_strength(maps), chances[kept])
