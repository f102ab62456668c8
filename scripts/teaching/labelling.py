"""Model-label the unlabelled public images: our model finds the grains, and SAM 2.1 large redraws them.

usage: python -m scripts.teaching.labelling DATA WEIGHTS OUT

Writes a labelled set for each group below OUT. A grain is kept where the two agree, 0 is where ours is sure
that there is none, and all else is unlabelled. Needs the `peers` extra.
"""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.measure import label, regionprops

from ecpn_jax.inference.closing import close_grains
from ecpn_jax.inference.maps import PROBABILITIES
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.zooms import predict_levels
from ecpn_jax.models.ecpn import INSIDE
from ecpn_jax.truth import UNLABELLED
from ecpn_jax.weights import load_weights
from scripts.teaching.pictures import Picture, pictures
from scripts.teaching.sam import Sam

# Lengths are in pixels of SAM's input. Its masks are too coarse for narrower grains, and ours stand.
NARROWEST_REDRAWN_PX = 22
LEAST_AGREEMENT, LEAST_SAM_SCORE, LEAST_SOLIDITY = 0.6, 0.7, 0.8
SURELY_INSIDE, SURELY_OUTSIDE = 0.9, 0.3
LEAST_UNAIDED_SCORE, MOST_POINTS = 0.8, 110
WIDEST_SEAM_PX, DEEP_SHADOW_LEVEL = 5, 45
# SAM's masks stop short of the frame.
TRIMMED = np.s_[6:-6, 6:-6]


class Grain(NamedTuple):
    """Where two overlap, the one of the higher rank is on top."""

    rank: float
    mask: np.ndarray  # (H, W) bool


class Drawer:
    """SAM on one view."""

    def __init__(self, sam: Sam, view: np.ndarray):
        self.sam, self.features, self.size = sam, sam.features(view), view.shape[1::-1]

    def __call__(self, *prompt: float, least_score: float = LEAST_SAM_SCORE) -> Grain | None:
        """For a box or a point in pixels, SAM's best mask of one compact piece."""
        masks = self.sam.masks(self.features, np.divide(prompt, np.resize(self.size, len(prompt))))
        for logits, score in sorted(masks, key=lambda mask: -mask[1]):
            mask = np.asarray(Image.fromarray(logits).resize(self.size, Image.Resampling.BILINEAR)) > 0
            if score < least_score or not 0 < mask.mean() < 0.6:
                continue
            window = mask[ndimage.find_objects(mask.view(np.uint8))[0]]
            part = max(regionprops(label(window, connectivity=1)), key=lambda part: part.area)
            if part.area > 0.9 * window.sum() and part.area_filled > LEAST_SOLIDITY * part.area_convex:
                window[:] = False
                window[part.slice] = part.image_filled
                return Grain(score, mask)
        return None


def agreed(sam: Sam, picture: Picture, ours: np.ndarray, inside: np.ndarray) -> Iterator[Grain]:
    """Our grains as SAM redraws them from their boxes, on the first view that agrees; and sure small ones."""
    narrowest_px = NARROWEST_REDRAWN_PX * max(ours.shape) / sam.side_px
    drawers = [Drawer(sam, view) for view in picture.views()]
    for region in regionprops(ours, inside):
        if region.equivalent_diameter_area < narrowest_px:
            if region.intensity_mean > SURELY_INSIDE:
                yield Grain(0, ours == region.label)
            continue
        top, left, bottom, right = region.bbox
        for grain in filter(None, (draw(left, top, right, bottom) for draw in drawers)):
            shared = grain.mask[region.slice][region.image].sum()
            if shared > LEAST_AGREEMENT * (region.area + grain.mask.sum() - shared):
                yield grain
                break


def pointed_at(sam: Sam, picture: Picture, ours: np.ndarray) -> Iterator[Grain]:
    """SAM's own grains at the middles of ours. For blocks, whose faces our model takes for grains."""
    draw, taken = Drawer(sam, picture.views()[0]), np.zeros(ours.shape, bool)
    for region in sorted(regionprops(ours), key=lambda region: -region.area)[:MOST_POINTS]:
        y, x = region.centroid
        if not taken[round(y), round(x)] and (grain := draw(x, y, least_score=LEAST_UNAIDED_SCORE)):
            taken |= grain.mask
            yield grain._replace(rank=grain.rank + 0.04 * np.log2(grain.mask.sum()))  # a block over its face


def stacked(grains: list[Grain], shape: tuple[int, int]) -> np.ndarray:
    """Labels, without the grains that mostly lie under others."""
    labels = np.zeros(shape, np.int32)
    for number, (_, mask) in enumerate(sorted(grains, key=lambda grain: -grain.rank), 1):
        if np.mean(labels[mask] > 0) < 0.3:
            labels[mask & (labels == 0)] = number
    return labels


def blue_epoxy(plane: np.ndarray) -> np.ndarray:
    red, _, blue = np.moveaxis(ndimage.gaussian_filter(plane.astype(np.float32), (1, 1, 0)), -1, 0)
    return blue - red > 0.3 * blue + 10


def bubbles(labels: np.ndarray, plane: np.ndarray) -> list[int]:
    """The labels that are small and round, and neither brown nor black as the loose sand's grains are."""
    found = []
    for region in regionprops(labels, plane):
        red, green, _ = region.intensity_mean
        if region.area < 900 and region.eccentricity < 0.75 and green > max(0.95 * red, 60):
            found.append(region.label)
    return found


def labelled(sam: Sam, picture: Picture, maps: np.ndarray) -> np.ndarray:
    ours, inside, plane = close_grains(maps, 0.5), PROBABILITIES[maps[INSIDE]], picture.stack.frames[0]
    empty = inside < SURELY_OUTSIDE
    if picture.group == "sand":
        is_bubble = np.isin(ours, bubbles(ours, plane))
        empty |= ndimage.binary_dilation(is_bubble, iterations=2)
        ours = ours * ~is_bubble
    if picture.stack.crossed:
        empty |= blue_epoxy(plane)
    if picture.group == "blasted":
        empty &= plane.max(axis=2) < DEEP_SHADOW_LEVEL
    grains = (
        pointed_at(sam, picture, ours) if picture.group == "blasted" else agreed(sam, picture, ours, inside)
    )
    labels = stacked(list(grains), ours.shape)
    doubtful = ndimage.binary_opening((labels == 0) & ~empty, np.ones((WIDEST_SEAM_PX,) * 2))
    return np.where(doubtful, UNLABELLED, labels)


def main(data: Path, weights_path: Path, out: Path) -> None:
    weights = load_weights(weights_path)
    network, sam_at = tile_network(weights), functools.cache(Sam)
    for picture in pictures(data):
        if picture.label_path(out).exists():
            continue
        labels = labelled(
            sam_at(picture.sam_side_px), picture, predict_levels(network, weights, picture.stack)
        )
        picture._replace(stack=picture.stack.map(lambda frame: frame[TRIMMED])).save(out, labels[TRIMMED])
        print(f"{picture.name}: {len(set(labels[labels > 0]))} grains, {np.mean(labels < 0):.0%} unlabelled")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
