"""The labelled images of a set."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError, refuse
from ecpn_jax.evaluation.predictions import files_below
from ecpn_jax.io import images, masks
from ecpn_jax.io.outlines.annotations import as_path, images_listed
from ecpn_jax.labelled import Labels, annotations_below, find_labelled
from ecpn_jax.results.records import result_folders
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.walking import image_name
from ecpn_jax.truth import StatedKind


class Case(NamedTuple):
    """One labelled image. `place` is its path below images/ or labels/, such as "granite/a"."""

    place: str
    labels: Labels
    sample: Sample | None = None

    @property
    def category(self) -> str:
        return self.place.rpartition("/")[0] or "."


def has_images(data: Path) -> bool:
    if result_folders(data) or any(path.name.lower() == "images" for path in data.glob("*/")):
        return True
    return bool(annotations_below(data) and files_below(data, images.SUFFIXES))


def labelled_cases(data: Path) -> list[Case]:
    return [
        Case(Path(item.category, item.sample.location.name).as_posix(), item.labels, item.sample)
        for item in find_labelled(data)
    ]


def bare_cases(data: Path) -> list[Case]:
    folder = next((path for path in data.glob("*/") if path.name.lower() == "labels"), data)
    cases = [
        Case(
            image_name((as_path(entry) if entry else path.relative_to(folder)).with_suffix("").as_posix()),
            Labels(path, entry or None),
        )
        for path in files_below(folder, masks.SUFFIXES)
        for entry in images_listed(path) or [""]
    ]
    require(bool(cases), f"{folder}: holds no label files")
    places = Counter(case.place for case in cases)
    refuse([f"{folder / place}: has several label files" for place in places if places[place] > 1])
    return cases


def check_cases(cases: list[Case], kind: StatedKind) -> None:
    """Name every bad file that can be told before the method spends its time."""
    problems = [case.sample.problem for case in cases if case.sample and case.sample.problem]
    for case in cases:
        try:
            if not masks.is_drawing(case.labels.path):
                masks.read_truth(case.labels.path, kind)
        except EcpnError as error:
            problems.append(str(error))
    refuse(problems)
