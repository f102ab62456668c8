"""Simulated sections as a labelled set on disk, which `ecpn segment`, `train` and `evaluate` read."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import imagecodecs
import numpy as np

from ecpn_jax.config import require
from ecpn_jax.io.files import replacing, write_whole
from ecpn_jax.io.images import read_image
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.paths import require_local
from ecpn_jax.roles import Role
from ecpn_jax.simulation import ROCKS, Section, simulate
from ecpn_jax.stack import Stack


def numbered_section(
    seed: int, roles: Sequence[Role], *, side_px: int, rock: str | None, grain_size_px: float | None
) -> Section:
    """A section with just the frames of `roles`. Without `rock`, successive seeds take the rocks in turn."""
    section = simulate(
        seed,
        shape=(side_px, side_px),
        rock=list(ROCKS)[seed % len(ROCKS)] if rock is None else rock,
        grain_size_px=grain_size_px,
        angles_deg=[role.angle_deg or 0 for role in roles if role.light == "crossed"],
    )
    if any(role.light == "plane" for role in roles) or not section.stack.crossed:
        return section
    return dataclasses.replace(section, stack=dataclasses.replace(section.stack, plane=None))


def write_section(section: Section, folder: Path, name: str) -> Path:
    """Write `images/<name>/*.png` and `labels/<name>.tif` below `folder`, and return the sample's path.

    A name such as "granite/a" files the sample under a category. A lone frame is `images/<name>_ppl.png` or
    the like. Writing the same section again changes nothing; other files of that name are refused.
    """
    require_local(folder)
    frames = _named_frames(section.stack)
    if len(frames) == 1:
        name = f"{name}_{next(iter(frames))}"
        sample = folder / "images" / f"{name}.png"
        pictures = {sample: section.stack.frames[0]}
    else:
        sample = folder / "images" / name
        pictures = {sample / f"{light}.png": frame for light, frame in frames.items()}
    label_path = folder / "labels" / f"{name}.tif"

    taken = "already holds something else; choose another folder"
    for path in [sample] if sample.is_file() else sample.glob("[!.]*"):
        require(
            path in pictures and np.array_equal(read_image(path)[0], pictures[path]), f"{sample}: {taken}"
        )
    if label_path.exists():
        require(np.array_equal(read_labels(label_path), section.labels), f"{label_path}: {taken}")

    for path in (*pictures, label_path):
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, frame in pictures.items():
        write_whole(path, bytes(imagecodecs.png_encode(frame, level=1)))
    with replacing(label_path) as partial:
        write_labels(partial, section.labels)
    return sample


def _named_frames(stack: Stack) -> dict[str, np.ndarray]:
    names = ["ppl"] * (stack.plane is not None)
    names += [f"xpl_{round(angle_deg % 360, 2):g}deg" for angle_deg in stack.angles_deg or ()]
    require(len(set(names)) == len(names), f"the angles must differ, unlike {stack.angles_deg}")
    return dict(zip(names, stack.frames, strict=True))
