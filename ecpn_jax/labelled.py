"""Labelled sets: a folder of images/ and labels/ whose names match, or a folder of results."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError, refuse
from ecpn_jax.io import masks
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import read_mask
from ecpn_jax.io.paths import absolute_path, comparable
from ecpn_jax.results.corrections import State, latest_labels, state_of
from ecpn_jax.results.records import Record, read_record, result_folders
from ecpn_jax.results.reopening import sample_of
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.walking import image_name
from ecpn_jax.truth import UNLABELLED, StatedKind, Truth


class LabelledSample(NamedTuple):
    """`category` is the folder that the sample lies in below images/, or "" for none."""

    name: str
    category: str
    sample: Sample
    label_path: Path


def pair_up(folder: Path) -> tuple[list[LabelledSample], list[str]]:
    """The samples that have one label file, and a line on each sample or label file that is left over."""
    if records := [record for record in map(read_record, result_folders(folder)) if record]:
        return _pair_results(records)
    images, labels = (_subfolder(folder, name) for name in ("images", "labels"))
    label_paths = defaultdict[str, list[Path]](list)
    for path in sorted(labels.rglob("[!.]*")):
        if path.suffix.lower() in masks.SUFFIXES:
            label_paths[_key(path.relative_to(labels).with_suffix(""))].append(path)
    pairs, problems = [], []
    for sample in find_samples([images]):
        place = absolute_path(sample.location).relative_to(absolute_path(images))
        if _key(place) not in label_paths and _key(place.parent) in label_paths:  # a folder of one frame
            place = place.parent
        found = label_paths.pop(_key(place), [])
        if len(found) == 1:
            pairs.append(LabelledSample(sample.name, "/".join(place.parts[:-1]), sample, found[0]))
        elif found:
            problems.append(f"{images / place}: has several label files: {', '.join(map(str, found))}")
        else:
            problems.append(f"{images / place}: has no label file, such as {labels / place}.tif")
    problems += [f"{path}: has no image of that name" for paths in label_paths.values() for path in paths]
    return pairs, problems


def find_labelled(folder: Path) -> list[LabelledSample]:
    """Every sample of a labelled set. Anything left over is an error."""
    pairs, problems = pair_up(folder)
    refuse(problems)
    return pairs


def truth_of(
    label_path: Path, sample: Sample | None, kind: StatedKind, grid: Grid | None, picture: np.ndarray | None
) -> Truth:
    """A label file's grains. Where the mask of earlier results left the sample out, nothing is known."""
    truth = masks.read_truth(label_path, kind, grid, picture)
    if sample and isinstance(sample.mask, Path):
        truth.labels[~read_mask(sample.mask)] = UNLABELLED
    return truth


def _pair_results(records: list[Record]) -> tuple[list[LabelledSample], list[str]]:
    """Of an output folder, the samples that a person corrected; all of them if there are none."""
    pairs, problems = [], []
    for record in [record for record in records if state_of(record) is not State.UNTOUCHED] or records:
        try:
            pairs.append(LabelledSample(record.name, "", sample_of(record), latest_labels(record)))
        except EcpnError as error:
            problems.append(str(error))
    return pairs, problems


def _subfolder(folder: Path, name: str) -> Path:
    found = [path for path in folder.glob("*") if path.name.lower() == name and path.is_dir()]
    if not found:
        raise EcpnError(f"{folder}: has no {name}/ folder; a labelled set holds images/ and labels/")
    return found[0]


def _key(place: Path) -> str:
    return comparable(image_name(place.as_posix()))
