"""The labelled images that the classical coefficients are fitted to. None is from a val set."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from PIL import Image

from classical.frames import as_frames
from classical.grain_size import estimate_grain_size
from classical.scaling import shrink, working_factor
from ecpn_jax import Stack
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.segmenters.bridge import frames_of
from ecpn_jax.simulation import KINDS, simulate
from scripts.make_weights import MISLABELLED

PHOTO_SETS = ("gravel/train", "mineral_classes", "powder/train")
SEED, SIDE_PX, GRAIN_SIZE_PX = 30, 384, 48
ANGLE_SETS_DEG = [(0,), (0, 30, 60)]  # each rock is simulated once for each
SCATTERED_GRAINS = 6


class Example(NamedTuple):
    """(F, 3, H, W) sRGB frames, true (H, W) labels with -1 for unknown, and the estimated grain size."""

    frames: np.ndarray
    truth: np.ndarray
    grain_size_px: float


def example_of(image: np.ndarray, truth: np.ndarray) -> Example:
    frames = as_frames(image)
    return Example(frames, truth.astype(np.int32), estimate_grain_size(frames))


def photos(data: Path) -> Iterator[Example]:
    for name in PHOTO_SETS:
        for path in sorted((data / name / "images").iterdir()):
            if path.stem != MISLABELLED:
                truth = tifffile.imread(data / name / "labels" / f"{path.stem}.tif")
                yield example_of(np.asarray(Image.open(path).convert("RGB")), truth)


def simulated_sections() -> Iterator[Example]:
    for number, (rock, angles_deg) in enumerate(itertools.product(KINDS, ANGLE_SETS_DEG)):
        section = simulate(
            (SEED, number),
            shape=(SIDE_PX, SIDE_PX),
            rock=rock,
            grain_size_px=GRAIN_SIZE_PX,
            angles_deg=angles_deg,
        )
        if section.stack.crossed:  # a gravel bed has one frame
            yield example_of(frames_of(section.stack), section.labels)


def model_labelled_sections(data: Path) -> Iterator[Example]:
    """Real sandstones in plane light and crossed polars, with the grains that the shipped ECPN finds."""
    segmenter = load_segmenter("ecpn", {})
    for folder in sorted((data / "unlabelled/sandstone").iterdir()):
        plane, crossed = (np.asarray(Image.open(folder / name)) for name in ("ppl.jpg", "xpl.jpg"))
        stack = Stack(plane, (crossed,), (0.0,))
        yield example_of(frames_of(stack), segmenter(stack).labels)


def scattered(example: Example, seed: int) -> Example:
    """A few of its grains on a plain grey backdrop, which the examples otherwise lack."""
    rng = np.random.default_rng(seed)
    truth = example.truth * np.isin(example.truth, 1 + rng.choice(example.truth.max(), SCATTERED_GRAINS))
    backdrop = rng.normal(rng.uniform(30, 225), 3, example.frames.shape).clip(0, 255).astype(np.uint8)
    return example_of(np.moveaxis(np.where(truth > 0, example.frames, backdrop), 1, -1), truth)


def at_working_scale(example: Example) -> Example:
    """The example as both methods shrink it."""
    factor = working_factor(example.grain_size_px, example.truth.shape)
    frames = shrink(example.frames, factor)
    truth = Image.fromarray(example.truth).resize(frames.shape[:1:-1], Image.Resampling.NEAREST)
    return Example(frames, np.asarray(truth), example.grain_size_px / factor)
