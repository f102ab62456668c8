"""Simulated sections as a labelled set on disk, which `ecpn segment`, `train` and `evaluate` read."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import imagecodecs
import numpy as np

from ecpn_jax.config import require
from ecpn_jax.io.files import replacing, write_whole
from ecpn_jax.io.images import encode_grey_png, read_image
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.paths import require_local
from ecpn_jax.io.sheets import read_rows, write_csv
from ecpn_jax.roles import Role
from ecpn_jax.simulation import ROCKS, Section, simulate
from ecpn_jax.stack import Stack

EXAMPLES = "examples.csv"
PORES = "pores"
_EXAMPLE_COLUMNS = ["sample", "label", "class"]
_TAKEN = "already holds something else; choose another folder"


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
    A thin section also gets `pores/<name>.png`: 255 on pores if the epoxy is dyed, 128 if not, else 0.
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
    label_path, pore_path = folder / "labels" / f"{name}.tif", folder / PORES / f"{name}.png"

    for path in [sample] if sample.is_file() else sample.glob("[!.]*"):
        require(
            path in pictures and np.array_equal(read_image(path)[0], pictures[path]), f"{sample}: {_TAKEN}"
        )
    if label_path.exists():
        require(np.array_equal(read_labels(label_path), section.labels), f"{label_path}: {_TAKEN}")

    for path in (*pictures, label_path):
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, frame in pictures.items():
        write_whole(path, bytes(imagecodecs.png_encode(frame, level=1)))
    with replacing(label_path) as partial:
        write_labels(partial, section.labels)
    if section.epoxy is not None:
        pore_path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(pore_path, encode_grey_png(section.pores * np.uint8(255 if section.dyed else 128)))
    return sample


def add_examples(folder: Path, minerals: Mapping[Path, Sequence[str]]) -> None:
    """Name each grain in `examples.csv`, given `Section.minerals` by the paths from `write_section`.

    Samples that the table already lists keep their rows.
    """
    path = folder / EXAMPLES
    columns, *rows = list(filter(None, read_rows(path) if path.exists() else [])) or [_EXAMPLE_COLUMNS]
    require(columns == _EXAMPLE_COLUMNS, f"{path}: {_TAKEN}")
    listed = {row[0] for row in rows}
    by_name = {sample.name.removesuffix(".png"): names for sample, names in minerals.items()}
    added = [
        (name, label, mineral)
        for name, names in by_name.items()
        if name not in listed
        for label, mineral in enumerate(names, start=1)
    ]
    if added:
        with replacing(path) as partial:
            write_csv(partial, columns, [*rows, *added])


def _named_frames(stack: Stack) -> dict[str, np.ndarray]:
    names = ["ppl"] * (stack.plane is not None)
    names += [f"xpl_{round(angle_deg % 360, 2):g}deg" for angle_deg in stack.angles_deg or ()]
    require(len(set(names)) == len(names), f"the angles must differ, unlike {stack.angles_deg}")
    return dict(zip(names, stack.frames, strict=True))
