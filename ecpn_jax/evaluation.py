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
from ecpn_jax.io.labelled import LabelKind, LabelledSample, find_labelled, read_truth, refuse
from ecpn_jax.io.predictions import Prediction, files_below, find_predictions, guess_kind, read_prediction
from ecpn_jax.metrics import Tally, pool_scores, precision_recall, tally_image
from ecpn_jax.metrics.edges import check_tolerance
from ecpn_jax.results.scores import Evaluation, Group
from ecpn_jax.stack import Segmenter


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
    """One image to score. `predict` takes the truth's shape; `source` is what it reads."""

    name: str
    category: str
    label_path: Path
    source: Path
    predict: Callable[[tuple[int, int]], Prediction]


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
        cases = _saved_cases(Path(data), Path(method), protocol.prediction_kind)
    else:
        cases = _fresh_cases(Path(data), method)
        _check_truths(cases, protocol.truth_kind)
    tallies = [_tally(case, protocol) for case in progress(cases)]
    by_category = defaultdict[str, list[Tally]](list)
    for case, tally in zip(cases, tallies, strict=True):
        by_category[case.category].append(tally)
    return Evaluation(
        overall=_group(tallies),
        categories={name or ".": _group(own) for name, own in by_category.items() if len(by_category) > 1},
        samples={case.name: pool_scores([tally]) for case, tally in zip(cases, tallies, strict=True)},
        tolerance_px=protocol.tolerance_px,
        partial=protocol.partial,
    )


def _fresh_cases(data: Path, segmenter: Segmenter) -> list[Case]:
    from ecpn_jax.reading import read_sample

    def case(item: LabelledSample) -> Case:
        def predict(_: object) -> Prediction:
            found = segmenter(read_sample(item.sample).stack)
            return Prediction(found.labels, found.edges)

        place = "/".join(filter(None, [item.category, item.sample.location.name]))
        return Case(place, item.category, item.label_path, item.sample.location, predict)

    labelled = find_labelled(data)
    refuse([item.sample.problem for item in labelled if item.sample.problem])
    return [case(item) for item in labelled]


def _saved_cases(data: Path, folder: Path, kind: LabelKind) -> list[Case]:
    labels = next((path for path in data.glob("*/") if path.name.lower() == "labels"), data)
    paths = files_below(labels, masks.SUFFIXES)
    require(bool(paths), f"{labels}: holds no label files")
    places = [path.relative_to(labels).with_suffix("").as_posix() for path in paths]
    refuse([f"{labels / place}: has several label files" for place, n in Counter(places).items() if n > 1])
    sources = find_predictions(folder, places)
    kind = guess_kind(sources) if kind == "auto" else kind
    return [
        Case(place, place.rpartition("/")[0], path, source, functools.partial(read_prediction, source, kind))
        for place, path, source in zip(places, paths, sources, strict=True)
    ]


def _check_truths(cases: list[Case], kind: LabelKind) -> None:
    """Name every bad label file before the method spends its time."""
    problems = []
    for case in cases:
        try:
            read_truth(case.label_path, kind)
        except EcpnError as error:
            problems.append(str(error))
    refuse(problems)


def _tally(case: Case, protocol: Protocol) -> Tally:
    truth = read_truth(case.label_path, protocol.truth_kind)
    height, width = truth.labels.shape
    prediction = case.predict((height, width))
    for layer in prediction:
        if layer is not None and layer.shape != (height, width):
            raise EcpnError(
                f"{case.source}: is {layer.shape[1]} x {layer.shape[0]} pixels, "
                f"but {case.label_path} is {width} x {height}"
            )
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
