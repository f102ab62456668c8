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
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.measure import label, regionprops

from ecpn_jax.inference.closing import close_grains
from ecpn_jax.inference.maps import PROBABILITIES
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.scales import predict_maps
from ecpn_jax.models.ecpn import INSIDE
from ecpn_jax.truth import UNLABELLED
from ecpn_jax.weights import load_weights
from scripts.teaching.pictures import Picture, pictures
from scripts.teaching.sam import Sam

# Lengths are in pixels of SAM's input. Its masks are too coarse for narrower grains, and ours stand.
NARROWEST_REDRAWN_PX = 22
LEAST_AGREEMENT, LEAST_SAM_SCORE, LEAST_SOLIDITY = 0.6, 0.7, 0.8
SURELY_INSIDE, SURELY_OUTSIDE = 0.9, 0.3
WIDEST_SEAM_PX = 5


class Grain(NamedTuple):
    """Where two overlap, the one of the higher rank is on top."""

    rank: float
    mask: np.ndarray  # (H, W) bool


def drawn(sam: Sam, view: np.ndarray, boxes: np.ndarray) -> Iterator[Grain | None]:
    """For each box, SAM's mask if that is one compact piece which it trusts."""
    for logits, score in sam.masks(view, boxes):
        mask = np.asarray(Image.fromarray(logits).resize(view.shape[1::-1], Image.Resampling.BILINEAR)) > 0
        if score < LEAST_SAM_SCORE or not mask.any():
            yield None
            continue
        window = mask[ndimage.find_objects(mask.view(np.uint8))[0]]
        part = max(regionprops(label(window, connectivity=1)), key=lambda part: part.area)
        is_compact = part.area > 0.9 * window.sum() and part.area_filled > LEAST_SOLIDITY * part.area_convex
        window[:] = False
        window[part.slice] = part.image_filled
        yield Grain(score, mask) if is_compact else None


def agreed(sam: Sam, picture: Picture, ours: np.ndarray, inside: np.ndarray) -> Iterator[Grain]:
    """Our grains as SAM redraws them, trying each view in turn, and our sure small ones."""
    narrowest_px = NARROWEST_REDRAWN_PX * max(ours.shape) / sam.side_px
    pending = []
    for region in regionprops(ours, inside):
        if region.equivalent_diameter_area >= narrowest_px:
            pending.append(region)
        elif region.intensity_mean > SURELY_INSIDE:
            yield Grain(0, ours == region.label)
    for view in picture.views():
        boxes = np.reshape([region.bbox for region in pending], (-1, 4))[:, [1, 0, 3, 2]]
        asked, pending = pending, []
        for region, grain in zip(asked, drawn(sam, view, boxes), strict=True):
            shared = grain.mask[region.slice][region.image].sum() if grain else 0
            if grain and shared > LEAST_AGREEMENT * (region.area + grain.mask.sum() - shared):
                yield grain
            else:
                pending.append(region)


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
    if picture.boxes is not None:
        labels = stacked([g for g in drawn(sam, picture.views()[0], picture.boxes) if g], ours.shape)
        return np.where(labels > 0, labels, UNLABELLED)
    empty = inside < SURELY_OUTSIDE
    if picture.group == "sand":
        is_bubble = np.isin(ours, bubbles(ours, plane))
        empty |= ndimage.binary_dilation(is_bubble, iterations=2)
        ours = ours * ~is_bubble
    if picture.group != "photos":
        empty |= blue_epoxy(plane)
    labels = stacked(list(agreed(sam, picture, ours, inside)), ours.shape)
    doubtful = ndimage.binary_opening((labels == 0) & ~empty, np.ones((WIDEST_SEAM_PX,) * 2))
    return np.where(doubtful, UNLABELLED, labels)


def main(data: Path, weights_path: Path, out: Path) -> None:
    weights = load_weights(weights_path)
    network, sam_at = tile_network(weights), functools.cache(functools.partial(Sam, out / "sam"))
    for picture in pictures(data):
        images, path = out / picture.group / "images", out / picture.group / "labels" / f"{picture.name}.tif"
        if path.exists():
            continue
        labels = labelled(sam_at(picture.sam_side_px), picture, predict_maps(network, weights, picture.stack))
        for name, frame in picture.files().items():
            (images / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(frame).save(images / name, compress_level=1)
        path.parent.mkdir(exist_ok=True)
        tifffile.imwrite(path, labels, compression="zlib")
        print(
            f"{picture.name}: {len(set(labels[labels > 0]))} grains, {np.mean(labels < 0):.0%} unlabelled"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
