"""The labelled images of a set."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError, refuse
from ecpn_jax.evaluation.predictions import files_below
from ecpn_jax.io import masks
from ecpn_jax.labelled import find_labelled
from ecpn_jax.results.records import result_folders
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.walking import image_name
from ecpn_jax.truth import StatedKind


class Case(NamedTuple):
    """One labelled image. `place` is its path below images/ or labels/, such as "granite/a"."""

    place: str
    label_path: Path
    sample: Sample | None = None

    @property
    def category(self) -> str:
        return self.place.rpartition("/")[0] or "."


def has_images(data: Path) -> bool:
    return bool(result_folders(data)) or any(path.name.lower() == "images" for path in data.glob("*/"))


def labelled_cases(data: Path) -> list[Case]:
    return [
        Case(Path(item.category, item.sample.location.name).as_posix(), item.label_path, item.sample)
        for item in find_labelled(data)
    ]


def bare_cases(data: Path) -> list[Case]:
    folder = next((path for path in data.glob("*/") if path.name.lower() == "labels"), data)
    cases = [
        Case(image_name(path.relative_to(folder).with_suffix("").as_posix()), path)
        for path in files_below(folder, masks.SUFFIXES)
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
            if not masks.is_drawing(case.label_path):
                masks.read_truth(case.label_path, kind)
        except EcpnError as error:
            problems.append(str(error))
    refuse(problems)
