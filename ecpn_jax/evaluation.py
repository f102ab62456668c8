"""A method, or saved predictions, scored against a labelled set one image at a time."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io import masks
from ecpn_jax.io.images import size_text
from ecpn_jax.io.labelled import find_labelled, read_truth, refuse
from ecpn_jax.io.predictions import Prediction, files_below, find_predictions, guess_kind, read_prediction
from ecpn_jax.io.records import result_folders
from ecpn_jax.io.samples import Sample
from ecpn_jax.io.walking import image_name
from ecpn_jax.metrics import Tally, pool_scores, precision_recall, tally_image
from ecpn_jax.metrics.edges import check_tolerance
from ecpn_jax.results.scores import Evaluation, Group
from ecpn_jax.stack import Segmenter
from ecpn_jax.truth import LabelKind


@dataclass(frozen=True)
class Protocol:
    """How to score.

    Attributes:
      tolerance_px: how far apart a found and a true edge pixel may lie and still match.
      partial: the truth leaves real grains unlabelled, so what is found there is not held against the result.
      truth_kind, prediction_kind: whether the files hold grains or edge maps.
    """

    tolerance_px: float = 2.0
    partial: bool = False
    truth_kind: LabelKind = "auto"
    prediction_kind: LabelKind = "auto"

    def __post_init__(self) -> None:
        check_tolerance(self.tolerance_px)
        for kind in (self.truth_kind, self.prediction_kind):
            require(kind in ("auto", "grains", "edges"), f"a kind is auto, grains or edges, not '{kind}'")


class Case(NamedTuple):
    """One labelled image. `place` is its path below images/ or labels/, such as "granite/a"."""

    place: str
    label_path: Path
    sample: Sample | None = None

    @property
    def category(self) -> str:
        return self.place.rpartition("/")[0] or "."


Predictor = Callable[[Case], tuple[Path, Prediction]]
"""From a case to the path that was read, and what was found."""


def evaluate(
    data: Path | str,
    method: Segmenter | Path | str,
    protocol: Protocol | None = None,
    *,
    progress: Callable[[list[Case]], Iterable[Case]] = iter,
) -> Evaluation:
    """Score a segmenter, or the folder of its saved predictions.

    Args:
      data: a folder with images/ and labels/. For saved predictions, a folder of label files will do.
      progress: wraps the list of images, as `tqdm` does.
    """
    protocol = protocol or Protocol()
    if isinstance(method, Path | str):
        cases = _labelled_cases(Path(data)) if _has_images(Path(data)) else _bare_cases(Path(data))
        predict = _saved(cases, Path(method), protocol.prediction_kind)
    else:
        cases, predict = _labelled_cases(Path(data)), functools.partial(_segmented, method)
        _check(cases, protocol.truth_kind)
    tallies = [_tally(case, predict, protocol) for case in progress(cases)]
    by_category = defaultdict[str, list[Tally]](list)
    for case, tally in zip(cases, tallies, strict=True):
        by_category[case.category].append(tally)
    return Evaluation(
        overall=_group(tallies),
        categories={name: _group(own) for name, own in by_category.items() if len(by_category) > 1},
        samples={case.place: pool_scores([tally]) for case, tally in zip(cases, tallies, strict=True)},
        tolerance_px=protocol.tolerance_px,
        partial=protocol.partial,
    )


def _has_images(data: Path) -> bool:
    return bool(result_folders(data)) or any(path.name.lower() == "images" for path in data.glob("*/"))


def _labelled_cases(data: Path) -> list[Case]:
    return [
        Case(Path(item.category, item.sample.location.name).as_posix(), item.label_path, item.sample)
        for item in find_labelled(data)
    ]


def _bare_cases(data: Path) -> list[Case]:
    folder = next((path for path in data.glob("*/") if path.name.lower() == "labels"), data)
    cases = [
        Case(image_name(path.relative_to(folder).with_suffix("").as_posix()), path)
        for path in files_below(folder, masks.SUFFIXES)
    ]
    require(bool(cases), f"{folder}: holds no label files")
    places = Counter(case.place for case in cases)
    refuse([f"{folder / place}: has several label files" for place in places if places[place] > 1])
    return cases


def _check(cases: list[Case], kind: LabelKind) -> None:
    """Name every bad file that can be told before the method spends its time."""
    problems = [case.sample.problem for case in cases if case.sample and case.sample.problem]
    for case in cases:
        try:
            if not masks.is_drawing(case.label_path):
                read_truth(case.label_path, kind)
        except EcpnError as error:
            problems.append(str(error))
    refuse(problems)


def _segmented(segmenter: Segmenter, case: Case) -> tuple[Path, Prediction]:
    from ecpn_jax.reading import read_sample  # saved predictions are scored without JAX

    assert case.sample
    found = segmenter(read_sample(case.sample).stack)
    return case.sample.location, Prediction(found.labels, found.edges)


def _saved(cases: list[Case], folder: Path, kind: LabelKind) -> Predictor:
    places = [case.place for case in cases]
    paths = dict(zip(places, find_predictions(folder, places), strict=True))
    kind = guess_kind(list(paths.values())) if kind == "auto" else kind

    def predict(case: Case) -> tuple[Path, Prediction]:
        path, shape = paths[case.place], None
        if masks.is_drawing(path) and not masks.is_drawing(case.label_path):
            shape = read_truth(case.label_path).labels.shape
        return path, read_prediction(path, kind, shape)

    return predict


def _tally(case: Case, predict: Predictor, protocol: Protocol) -> Tally:
    source, prediction = predict(case)
    shapes = [layer.shape for layer in prediction if layer is not None]
    truth = read_truth(case.label_path, protocol.truth_kind, shape=shapes[0])
    for shape in shapes:
        size, true_size = size_text(shape), size_text(truth.labels.shape)
        require(size == true_size, f"{source}: is {size} pixels, but {case.label_path} is {true_size}")
    return tally_image(
        truth.labels,
        *prediction,
        true_edges=truth.edges,
        tolerance_px=protocol.tolerance_px,
        partial=protocol.partial,
    )


def _group(tallies: list[Tally]) -> Group:
    pixelwise, matched = (np.sum(counts, axis=0) for counts in zip(*(t[:2] for t in tallies), strict=True))
    curves = {"matched": precision_recall(matched), "pixelwise": precision_recall(pixelwise)}
    return Group(len(tallies), pool_scores(tallies), curves)
