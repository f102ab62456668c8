"""Labelled sets: a folder of images/ and labels/ whose names match."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import masks
from ecpn_jax.io.records import Record, read_record, result_folders
from ecpn_jax.io.samples import Sample, absolute_path, find_samples
from ecpn_jax.io.sheets import comparable
from ecpn_jax.io.walking import image_name
from ecpn_jax.truth import UNLABELLED, LabelKind, Truth

_WIDEST_LINE_PX = 9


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


def refuse(problems: list[str]) -> None:
    if problems:
        raise EcpnError("\n  ".join([f"the data has {len(problems)} problem(s):", *problems]))


def read_truth(path: Path, kind: LabelKind = "auto", *, shape: tuple[int, int] | None = None) -> Truth:
    """Grains as `read_labels` takes them, or an edge map. Outlines are drawn on `shape`."""
    if path.suffix.lower() in masks.OUTLINE_SUFFIXES:
        return Truth(masks.read_labels(path, shape=shape))
    values, _ = masks.read_values(path)
    known = values >= 0
    if kind != "grains":
        lines = values > values.max() / 2
        lines = known & (lines if lines[known].sum() <= known.sum() / 2 else ~lines)  # dark lines on white
        if kind == "edges" or _is_line_drawing(values, lines):
            return Truth(np.where(known, ndimage.label(known & ~lines)[0], UNLABELLED), lines)
    return Truth(np.where(known, masks.read_labels(path), UNLABELLED))


def _is_line_drawing(values: np.ndarray, lines: np.ndarray) -> bool:
    """Two flat tones, with any others only beside the lines, which are thin and join up."""
    if not lines.any() or ndimage.minimum_filter(lines, _WIDEST_LINE_PX).sum() > 0.02 * lines.sum():
        return False
    away = values[~ndimage.maximum_filter(lines, 5) & (values >= 0)]
    mean_line_pixels = lines.sum() / ndimage.label(lines, np.ones((3, 3)))[1]
    return bool(away.size and np.ptp(away) == 0 and mean_line_pixels > 2 * _WIDEST_LINE_PX**2)


def _pair_results(records: list[Record]) -> tuple[list[LabelledSample], list[str]]:
    """Of an output folder, the samples that a person corrected; all of them if there are none."""
    pairs, problems = [], []
    for record in [record for record in records if record.corrected or record.new_edits()] or records:
        try:
            pairs.append(LabelledSample(record.name, "", record.sample(), record.labels_path()))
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
