"""Labelled sets: images/ and labels/ whose names match, images with their annotations, or results."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError, refuse
from ecpn_jax.io import masks
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import read_mask
from ecpn_jax.io.outlines.annotations import as_path, images_listed, is_annotation
from ecpn_jax.io.paths import absolute_path, comparable
from ecpn_jax.results.corrections import has_own_labels, latest_labels
from ecpn_jax.results.records import Record, read_record, result_folders
from ecpn_jax.results.reopening import sample_of
from ecpn_jax.samples.finding import find_samples, survey
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.walking import image_name
from ecpn_jax.truth import UNLABELLED, StatedKind, Truth


class Labels(NamedTuple):
    """A file of labels and, in a COCO file, the entry of one image."""

    path: Path
    entry: str | None = None

    def __str__(self) -> str:
        return f"{self.path}, {self.entry}" if self.entry else str(self.path)


class LabelledSample(NamedTuple):
    """`category` is the folder that the sample lies in below images/, or "" for none."""

    name: str
    category: str
    sample: Sample
    labels: Labels


def pair_up(folder: Path) -> tuple[list[LabelledSample], list[str]]:
    """The samples that have one label file, and a line on each sample or label file that is left over."""
    if records := [record for record in map(read_record, result_folders(folder)) if record]:
        return _pair_results(records)
    images, label_folder = _subfolder(folder, "images") or folder, _subfolder(folder, "labels")
    if label_folder and images != folder:
        files = [path for path in label_folder.rglob("[!.]*") if path.suffix.lower() in masks.SUFFIXES]
    elif not (files := annotations_below(folder)):
        lacking = "images" if images == folder else "labels"
        raise EcpnError(
            f"{folder}: has no {lacking}/ folder; a labelled set holds images/ and labels/, "
            "or images with labelme or COCO files"
        )
    samples = find_samples([images])
    unclaimed = _by_place(sorted(files), samples, images)
    pairs, problems = [], []
    for sample in _apart_where_labelled(samples, unclaimed.keys(), images):
        own = _below(sample.location, images)
        # Labels may also be named after a folder of one frame, or after the frame that sets the grid.
        first, *others = [frame.path for frame in sample.frames] or sample.files
        places = [own, own.parent, _below(first, images).with_suffix("")]
        place = next((place for place in places if _key(place) in unclaimed), own)
        found = unclaimed.pop(_key(place), [])
        if len(found) == 1:
            category = (own.parent if place == own.parent else own).parts[:-1]
            pairs.append(LabelledSample(sample.name, "/".join(category), sample, found[0]))
        elif found:
            problems.append(f"{images / own}: has several label files: {', '.join(map(str, found))}")
        elif misplaced := [unclaimed.pop(key)[0] for key in _keys_of(others, images) if key in unclaimed]:
            problems.append(
                f"{misplaced[0]}: is of a later frame; draw the labels on {first}, which sets the grid"
            )
        else:
            example = f"{label_folder / own}.tif" if label_folder else f"{images / own}.json"
            problems.append(f"{images / own}: has no label file, such as {example}")
    problems += [f"{labels}: has no image of that name" for left in unclaimed.values() for labels in left]
    return pairs, problems


def annotations_below(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("[!.]*.[jJ][sS][oO][nN]") if is_annotation(path)]


def find_labelled(folder: Path) -> list[LabelledSample]:
    """Every sample of a labelled set. Anything left over is an error."""
    pairs, problems = pair_up(folder)
    refuse(problems)
    return pairs


def truth_of(
    labels: Labels, sample: Sample | None, kind: StatedKind, grid: Grid | None, picture: np.ndarray | None
) -> Truth:
    """A label file's grains. Where the mask of earlier results left the sample out, nothing is known."""
    truth = masks.read_truth(labels.path, kind, grid, picture, image=labels.entry)
    if sample and isinstance(sample.mask, Path):
        truth.labels[~read_mask(sample.mask)] = UNLABELLED
    return truth


def _pair_results(records: list[Record]) -> tuple[list[LabelledSample], list[str]]:
    """Of an output folder, the samples that a person corrected or checked; all of them if there are none."""
    pairs, problems = [], []
    for record in list(filter(has_own_labels, records)) or records:
        try:
            pairs.append(LabelledSample(record.name, "", sample_of(record), Labels(latest_labels(record))))
        except EcpnError as error:
            problems.append(str(error))
    return pairs, problems


def _by_place(files: list[Path], samples: list[Sample], images: Path) -> dict[str, list[Labels]]:
    """Under where their image should be, below `images`."""
    by_name = defaultdict[str, list[Path]](list)
    for path in (path for sample in samples for path in sample.files):
        by_name[comparable(path.name)].append(absolute_path(path))
    found = defaultdict[str, list[Labels]](list)
    for path in files:
        for entry in images_listed(path):
            listed, beside = as_path(entry), absolute_path(path.parent / as_path(entry))
            named = by_name[comparable(listed.name)]
            fitting = (
                [p for p in named if p == beside]
                or [p for p in named if p.parts[-len(listed.parts) :] == listed.parts]
                or named
            )
            place = _below(fitting[0], images) if len(fitting) == 1 else listed
            found[_key(place.with_suffix(""))].append(Labels(path, entry))
        if not images_listed(path):
            is_beside = absolute_path(path).is_relative_to(absolute_path(images))
            place = _below(path, images) if is_beside else Path(*_below(path, images.parent).parts[1:])
            found[_key((place if place.name else Path(path.name)).with_suffix(""))].append(Labels(path))
    return found


def _apart_where_labelled(samples: list[Sample], labelled: Container[str], images: Path) -> Iterator[Sample]:
    """Files that have labels of their own are samples of their own, though they show one field."""
    for sample in samples:
        keys = _keys_of(sample.files, images)
        if len(keys) > 1 and all(key in labelled for key in keys):
            yield from survey(sample.files, separate=True).samples
        else:
            yield sample


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((path for path in folder.glob("*") if path.name.lower() == name and path.is_dir()), None)


def _below(path: Path, folder: Path) -> Path:
    return absolute_path(path).relative_to(absolute_path(folder))


def _keys_of(paths: Iterable[Path], images: Path) -> set[str]:
    return {_key(_below(path, images).with_suffix("")) for path in paths}


def _key(place: Path) -> str:
    return comparable(image_name(place.as_posix())).removesuffix(".ome")
