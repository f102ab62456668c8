"""Fit ecpn_jax/classifying/traits.safetensors on simulated sections alone. It takes some five minutes.

usage: python -m scripts.fit_traits

Run it after any change to the shipped weights, or to what `classifying.appearance` measures.
"""

import io
from collections.abc import Iterable, Iterator

import numpy as np
import safetensors.numpy
from PIL import Image
from scipy import linalg, ndimage

from ecpn_jax.classifying.appearance import Measures, appearance
from ecpn_jax.classifying.features import TRAITS_PATH, joined
from ecpn_jax.classifying.likeness import class_means
from ecpn_jax.io.files import checksum
from ecpn_jax.simulation.patterns import log_uniform
from ecpn_jax.simulation.section import simulate
from ecpn_jax.stack import Stack
from ecpn_jax.weights.paths import DEFAULT_PATH

SEED, SECTIONS, GRAIN_SIZES_PX, LEAST_AREA_PX = 77, 560, (60, 190), 300
TRAITS, RIDGE = 8, 0.1
SANDSTONES = ("quartz_sandstone", "lithic_sandstone", "arkose", "clayey_sandstone", "dirty_sandstone")
ROCKS = (*SANDSTONES, "loose_sand", None, None)  # None is any rock

# A section's measures by light, with its grains' materials and areas.
Grains = tuple[dict[str, Measures], np.ndarray, np.ndarray]


def retaken(rng: np.random.Generator, frame: np.ndarray, *, crossed: bool) -> np.ndarray:
    """As by another camera, with its own sharpness, saturation, tone curve, exposure, balance and noise."""
    levels, blur_px = frame.astype(np.float32) / 255, rng.uniform(0.5, 2)
    levels += rng.uniform(-1, 1.2) * (levels - ndimage.gaussian_filter(levels, (blur_px, blur_px, 0)))
    grey = levels.mean(axis=-1, keepdims=True)
    levels = (grey + (levels - grey) * rng.lognormal(0, 0.15)).clip(0, 1) ** rng.lognormal(0, 0.15)
    levels *= rng.lognormal(0, 0.35) if crossed else rng.lognormal(-0.08, 0.1)
    levels *= rng.lognormal(0, 0.08 if crossed else 0.04, 3)
    levels += rng.standard_normal(grey.shape) * rng.uniform(0, 0.17) ** 2 + rng.uniform(0, 0.05)
    packed = io.BytesIO()
    Image.fromarray(np.uint8(255 * levels.clip(0, 1))).save(
        packed, "JPEG", quality=int(rng.integers(70, 100))
    )
    return np.asarray(Image.open(packed))


def simulated_grains() -> Iterator[Grains]:
    for number in range(SECTIONS):
        rng = np.random.default_rng([SEED, number])
        size_px = log_uniform(rng, *GRAIN_SIZES_PX)
        section = simulate(rng, rock=ROCKS[number % len(ROCKS)], grain_size_px=size_px, angles_deg=(0,))
        plane, crossed = (retaken(rng, frame, crossed=n > 0) for n, frame in enumerate(section.stack.frames))
        areas, boxes = np.bincount(section.labels.ravel())[1:], ndimage.find_objects(section.labels)
        if len(kept := np.flatnonzero(areas >= LEAST_AREA_PX)):
            found = appearance(Stack(plane, (crossed,)), section.labels, kept + 1, [boxes[n] for n in kept])
            yield found, np.array(section.materials)[kept], areas[kept]


def discriminants(rows: np.ndarray, materials: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Fisher's (D, TRAITS) directions, in which materials differ most for what one of them varies."""
    truth, shares = np.unique(materials, return_inverse=True)[1], np.sqrt(areas) / np.sqrt(areas).sum()
    spread = rows.std(axis=0)
    rows = (rows - rows.mean(axis=0)) / spread
    means = class_means(rows, truth, shares)[0][truth]
    between, within = ((part.T * shares) @ part for part in (means, rows - means))
    _, directions = linalg.eigh(between, within + RIDGE * np.eye(len(spread)))
    return np.ascontiguousarray(directions[:, : -TRAITS - 1 : -1] / spread[:, None], np.float32)


def write_traits(sections: Iterable[Grains]) -> None:
    found, materials, areas = zip(*sections, strict=True)
    arrays = {
        light: discriminants(
            np.concatenate([joined(one[light]) for one in found], dtype=float),
            np.concatenate(materials),
            np.concatenate(areas),
        )
        for light in found[0]
    }
    safetensors.numpy.save_file(arrays, TRAITS_PATH, {"weights": checksum(DEFAULT_PATH)})


if __name__ == "__main__":
    write_traits(simulated_grains())
