"""Labelled fields of view from folders, TFDS or the simulator, each read only when it is asked for."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.io.labelled import UNLABELLED, LabelKind, LabelledSample, Truth, pair_up, read_truth
from ecpn_jax.metrics.overlaps import renumbered
from ecpn_jax.reading import read_sample
from ecpn_jax.simulation import simulate
from ecpn_jax.stack import Stack

SIMULATED = "simulated"


class Example(NamedTuple):
    stack: Stack
    truth: Truth


class Field(NamedTuple):
    """One field of view. `digest` changes when its content does, and `load` may raise `EcpnError`."""

    name: str
    folder: str
    digest: str
    load: Callable[[], Example]


def folder_fields(folder: Path, kind: LabelKind) -> tuple[list[Field], list[str]]:
    """A labelled folder's fields, and a line on each problem that the file names already show."""
    pairs, problems = pair_up(folder)
    return [_field(pair, kind) for pair in pairs], problems


def simulated_field(seed: tuple[int, int], side_px: int) -> Field:
    name = f"{SIMULATED}-{seed[0]}-{seed[1]}"
    return Field(name, "", name, functools.partial(simulated_example, seed, side_px))


def simulated_example(
    seed: tuple[int, int] | np.random.Generator, side_px: int, grain_size_px: float | None = None
) -> Example:
    """Any rock, at three to seven angles."""
    rng = np.random.default_rng(seed)
    angles_deg = [(0, 30, 60), (0, 30, 60), (0, 18, 36, 54, 72), (0, 15, 30, 45, 60, 75, 90)][rng.integers(4)]
    grain_size_px = grain_size_px or side_px * 2 ** rng.uniform(-3.2, -1.3)
    section = simulate(rng, shape=(side_px,) * 2, grain_size_px=max(grain_size_px, 8), angles_deg=angles_deg)
    return Example(section.stack, Truth(section.labels))


def split_fields(fields: list[Field], config: DataConfig) -> tuple[list[Field], list[Field]]:
    """Training and validation fields. The split depends on names alone, so every seed has the same one."""

    def group(field: Field) -> str:
        return field.folder if config.split_by == "folder" else field.name

    groups = sorted(
        {group(field) for field in fields}, key=lambda name: hashlib.sha256(name.encode()).digest()
    )
    held_out = set(groups[: int(config.validation_share * len(groups) + 1e-9)])
    return [f for f in fields if group(f) not in held_out], [f for f in fields if group(f) in held_out]


def _field(pair: LabelledSample, kind: LabelKind) -> Field:
    digest = hashlib.sha256()
    for path in (*pair.sample.files, pair.label_path):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return Field(pair.name, pair.category, digest.hexdigest()[:24], functools.partial(_load, pair, kind))


def _load(pair: LabelledSample, kind: LabelKind) -> Example:
    stack = read_sample(pair.sample).stack
    truth = read_truth(pair.label_path, kind, shape=stack.shape)
    sizes = [" x ".join(map(str, shape[::-1])) for shape in (truth.labels.shape, stack.shape)]
    require(sizes[0] == sizes[1], f"{pair.label_path}: is {sizes[0]} pixels, but its image is {sizes[1]}")
    require(bool((truth.labels >= 0).any()), f"{pair.label_path}: every pixel is unlabelled")
    return Example(
        stack, truth._replace(labels=np.where(truth.labels < 0, UNLABELLED, renumbered(truth.labels)))
    )
