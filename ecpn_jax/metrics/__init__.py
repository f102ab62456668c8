"""Scores of edge maps, grains and superpixels against the truth.

Edges take two steps: `pixelwise_counts` or `matched_counts` of each image, then `score_pixelwise` or
`score_matched` of the stacked counts. Grains and superpixels are scored image by image.
`tally_image` and `pool_scores` do all of this at once.
"""

from ecpn_jax.metrics.edges import (
    THRESHOLDS,
    matched_counts,
    outline_band,
    outlines,
    pixelwise_counts,
    precision_recall,
    score_matched,
    score_pixelwise,
)
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.metrics.scoring import Tally, pool_scores, tally_image
from ecpn_jax.metrics.superpixels import score_superpixels

__all__ = [
    "THRESHOLDS",
    "Tally",
    "matched_counts",
    "outline_band",
    "outlines",
    "pixelwise_counts",
    "pool_scores",
    "precision_recall",
    "score_instances",
    "score_matched",
    "score_pixelwise",
    "score_superpixels",
    "tally_image",
]
