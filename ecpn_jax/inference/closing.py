"""Provisional."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed


def edge_strength(maps):
    return (255 / (1 + np.exp(-maps[0] / 12))).astype(np.uint8)


def close_grains(maps, edge_threshold, mask=None):
    inside = maps[1] > 0 if len(maps) > 1 else np.ones(maps.shape[1:], bool)
    seeds = ndimage.label(
        (edge_strength(maps) < 255 * edge_threshold) & (maps[2] > -5 if len(maps) > 1 else True)
    )[0]
    return watershed(maps[0], seeds, mask=inside)


def confidence(maps, labels):
    return None
