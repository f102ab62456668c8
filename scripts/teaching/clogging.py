"""Copies of labelled sandstones whose open pores are filled with matrix.

In nearly all the public sections, what is not grain is blue. The fillings are textures from within dusty and
lithic grains, so that only its shape tells matrix from grain.

usage: python -m scripts.teaching.clogging OUT LABELLED ...
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops

from ecpn_jax.simulation.patterns import log_uniform, noise, ramp
from ecpn_jax.stack import Stack
from ecpn_jax.truth import UNLABELLED
from scripts.scoring.labelled import fields
from scripts.teaching.pictures import Picture

COPIES = 4
SMALLEST_SWATCH_PX, LEAST_MOTTLING, LEAST_PORE_SHARE = 36, 14, 0.05
# Doubtful gaps that are narrower than this hold matrix, not a grain that the labeller missed.
WIDEST_MATRIX_PX = 25
# Optical densities by colour: iron oxide, brown clay, chlorite and grey.
STAINS = np.array([[0.5, 1, 1.6], [0.8, 1, 1.35], [1.1, 0.85, 1.2], [1, 1, 1]])


def blueness(plane: np.ndarray) -> np.ndarray:
    """(H, W) from 0 on clear grains to 1 on dyed epoxy."""
    red, _, blue = np.moveaxis(plane.astype(np.float32), -1, 0)
    return ((blue - red - 8) / (0.45 * blue + 10)).clip(0, 1)


def swatches(stack: Stack, labels: np.ndarray) -> Iterator[np.ndarray]:
    """(2, side, side, 3) plane and crossed views of the largest square in each mottled grain."""
    for region in regionprops(labels.clip(0)):
        room_px = ndimage.distance_transform_cdt(np.pad(region.image, 1))[1:-1, 1:-1]
        half = int(0.85 * room_px.max())
        y, x = np.add(np.unravel_index(room_px.argmax(), room_px.shape), region.bbox[:2])
        swatch = np.stack([frame[y - half : y + half, x - half : x + half] for frame in stack.frames[:2]])
        if 2 * half >= SMALLEST_SWATCH_PX and swatch[0, ..., 1].std() > LEAST_MOTTLING:
            yield swatch


def texture(rng: np.random.Generator, swatch: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(2, H, W, 3) the swatch, mirrored without end, and warped so that it does not repeat."""
    places = log_uniform(rng, 0.7, 2) * (np.indices(shape) + [9 * noise(rng, shape, 50) for _ in "yx"])
    side = swatch.shape[1] - 1
    rows, columns = np.abs(places % (2 * side) - side).round().astype(int)
    views = swatch[:, rows, columns].astype(np.float32)
    return views + blueness(views[0])[..., None] * (views.mean(axis=3, keepdims=True) - views)


def matrix(rng: np.random.Generator, choices: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """(2, H, W, 3) patches of two textures, unevenly stained."""
    one, other = (texture(rng, choices[rng.integers(len(choices))], shape) for _ in range(2))
    mixed = one + ramp(noise(rng, shape, 60))[..., None] * (other - one)
    stain = log_uniform(rng, 0.1, 1.2) * np.exp(
        0.4 * noise(rng, shape, 70) + 0.35 * noise(rng, shape, 10) + 0.25 * noise(rng, shape, 2)
    )
    mixed[1] *= rng.uniform(0.25, 1)
    return mixed * np.exp(-stain[..., None] * STAINS[rng.integers(len(STAINS))])


def clogged(rng: np.random.Generator, stack: Stack, labels: np.ndarray, filling: np.ndarray) -> Stack:
    """Where a grain's rim is a wedge, the matrix shows through it as the epoxy did."""
    gaps = ndimage.gaussian_filter((labels == 0).astype(np.float32), 1)
    choked = ramp(3 * (noise(rng, stack.shape, 160) + rng.uniform(0.3, 2.5)))
    share = (choked * np.maximum(gaps, blueness(stack.frames[0])))[..., None]
    plane, *crossed = (
        (frame + share * (view - frame)).clip(0, 255).astype(np.uint8)
        for frame, view in zip(stack.frames, filling, strict=False)
    )
    return Stack(plane, tuple(crossed))


def main(out: Path, *folders: Path) -> None:
    rng = np.random.default_rng(0)
    sections = [
        (stack, labels)
        for folder in folders
        for stack, labels in fields(folder)
        if np.mean((labels == 0) * blueness(stack.frames[0])) > LEAST_PORE_SHARE
    ]
    choices = [swatch for stack, labels in sections if stack.crossed for swatch in swatches(stack, labels)]
    for number, (stack, labels) in enumerate(sections * COPIES):
        wide = ndimage.maximum_filter(
            ndimage.minimum_filter(labels < 0, WIDEST_MATRIX_PX), WIDEST_MATRIX_PX + 10
        )
        labels = np.where(wide & (labels < 0), UNLABELLED, labels.clip(0))
        copy = clogged(rng, stack, labels, matrix(rng, choices, stack.shape))
        Picture("clogged", f"copy-{number}-section", copy).save(out, labels)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
