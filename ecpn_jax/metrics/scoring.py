"""All the scores of one image, and of a set of images."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.metrics import edges as edge_metrics
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.metrics.superpixels import score_superpixels
from ecpn_jax.metrics.thinning import thin

_ONE_THRESHOLD = np.array([0.5])


class Tally(NamedTuple):
    """What is kept of one image.

    Attributes:
      pixelwise, matched: (T, 4) counts of its edges.
      chance: (1, 4) matched counts of the truth against itself, turned by half a circle.
      pixels: how many pixels were scored.
      regions: its grain and superpixel scores; empty if only an edge map was given.
    """

    pixelwise: np.ndarray
    matched: np.ndarray
    chance: np.ndarray
    pixels: int
    regions: dict[str, float]


def tally_image(
    truth: np.ndarray,
    labels: np.ndarray | None,
    edges: np.ndarray | None,
    *,
    true_edges: np.ndarray | None = None,
    tolerance_px: float = 2.0,
    partial: bool = False,
) -> Tally:
    """Compare a result with (H, W) true labels, in which -1 is unlabelled.

    Args:
      labels, edges: the grains that were found, and the uint8 edge strength. One may be None; the outlines
        of the grains then stand in for the edges.
      true_edges: bool lines as they were drawn, in place of the true grains' outlines.
      partial: the truth leaves real grains at 0, so score only in and just around the labelled ones.
    """
    window_px = 2 * math.ceil(tolerance_px) + 3
    known = ndimage.minimum_filter(truth >= 0, window_px)  # an edge beside a blank may be right or wrong
    if partial:
        known &= ndimage.maximum_filter(truth > 0, window_px)
    true_band, true_lines = _band_and_lines(truth) if true_edges is None else (true_edges, thin(true_edges))
    if edges is not None:
        band = lines = edges
    elif labels is not None:
        band, lines = map(_full_strength, _band_and_lines(labels))
    else:
        raise ValueError("there is nothing to score without labels or edges")
    regions: dict[str, float] = {}
    if labels is not None:
        regions |= _prefixed("grain", score_instances(truth, labels, partial=partial))
        regions |= _prefixed("superpixel", score_superpixels(np.where(known, truth, -1), labels))
    unrelated, both_known = _full_strength(np.flip(true_lines)), known & np.flip(known)
    return Tally(
        edge_metrics.pixelwise_counts(true_band, band, known=known),
        edge_metrics.matched_counts(true_lines, lines, tolerance_px=tolerance_px, known=known),
        edge_metrics.matched_counts(
            true_lines, unrelated, tolerance_px=tolerance_px, known=both_known, thresholds=_ONE_THRESHOLD
        ),
        int(known.sum()),
        regions,
    )


def pool_scores(tallies: Sequence[Tally]) -> dict[str, float]:
    """Edge scores of the pooled counts, and region scores as means over the images that have them."""
    pixelwise, matched, chance, pixels, regions = zip(*tallies, strict=True)
    scores = {}
    for name in regions[0]:
        values = [image[name] for image in regions if not math.isnan(image[name])]
        scores[name] = float(np.mean(values)) if values else math.nan
    scores |= _prefixed("matched", edge_metrics.score_matched(np.stack(matched)))
    scores["matched_chance"] = edge_metrics.score_matched(np.stack(chance), thresholds=_ONE_THRESHOLD)["ods"]
    return scores | _prefixed("pixelwise", edge_metrics.score_pixelwise(np.stack(pixelwise), sum(pixels)))


def _band_and_lines(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return edge_metrics.outline_band(labels), edge_metrics.outlines(labels)


def _full_strength(lines: np.ndarray) -> np.ndarray:
    return lines * np.uint8(255)


def _prefixed(group: str, scores: dict[str, float]) -> dict[str, float]:
    return {f"{group}_{name}": value for name, value in scores.items()}
