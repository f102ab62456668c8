"""Scores a set one image at a time."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.evaluation.cases import Case, bare_cases, check_cases, has_images, labelled_cases
from ecpn_jax.evaluation.predictions import Prediction, find_predictions, holds_edge_maps, read_prediction
from ecpn_jax.evaluation.scores import Evaluation, PooledScores, ReadAs
from ecpn_jax.io import masks
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import size_text
from ecpn_jax.labelled import truth_of
from ecpn_jax.metrics import Tally, pool_scores, precision_recall, tally_image
from ecpn_jax.metrics.edges import check_tolerance
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.segmenters.method import Method
from ecpn_jax.stack import Segmenter
from ecpn_jax.truth import StatedKind


@dataclass(frozen=True)
class Protocol:
    """How to score.

    Attributes:
      tolerance_px: how far apart a found and a true edge pixel may lie and still match.
      partial: the truth leaves real grains unlabelled, so what is found there is not held against the result.
      truth_kind, prediction_kind: what the files hold.
    """

    tolerance_px: float = 2.0
    partial: bool = False
    truth_kind: StatedKind = "auto"
    prediction_kind: StatedKind = "auto"

    def __post_init__(self) -> None:
        check_tolerance(self.tolerance_px)
        kinds = get_args(StatedKind)
        for kind in (self.truth_kind, self.prediction_kind):
            require(kind in kinds, f"a kind is one of {', '.join(kinds)}, not '{kind}'")


Predictor = Callable[[Case], tuple[Path, Prediction]]
"""From a case to the path that was read, and what was found."""


def evaluate(
    data: Path | str,
    method: Method | Segmenter | Path | str,
    protocol: Protocol | None = None,
    *,
    pixel_size: str | Path | None = None,
    progress: Callable[[list[Case]], Iterable[Case]] = iter,
) -> Evaluation:
    """Score a method, any function from a `Stack` to a `Segmentation`, or a folder of saved predictions.

    Args:
      data: a folder with images/ and labels/, or of results. For saved predictions, label files will do.
      pixel_size: as for `segment`. Only a `Method` whose grain size is a length needs a scale.
      progress: wraps the list of images, as `tqdm` does.
    """
    data, protocol = Path(data), protocol or Protocol()
    if isinstance(method, Path | str):
        cases = labelled_cases(data) if has_images(data) else bare_cases(data)
        predict = _saved(cases, Path(method), protocol.prediction_kind)
    else:
        cases, predict = (
            labelled_cases(data),
            functools.partial(_segmented, method, PixelSizes.parse(pixel_size)),
        )
        check_cases(cases, protocol.truth_kind)
    tallies, read_as = zip(*(_tally(case, predict, protocol) for case in progress(cases)), strict=True)
    by_category = defaultdict[str, list[Tally]](list)
    for case, tally in zip(cases, tallies, strict=True):
        by_category[case.category].append(tally)
    return Evaluation(
        overall=_pooled(list(tallies)),
        categories={name: _pooled(own) for name, own in by_category.items() if len(by_category) > 1},
        samples={case.place: pool_scores([tally]) for case, tally in zip(cases, tallies, strict=True)},
        read_as={case.place: kinds for case, kinds in zip(cases, read_as, strict=True)},
        tolerance_px=protocol.tolerance_px,
        partial=protocol.partial,
    )


def _segmented(method: Method | Segmenter, sizes: PixelSizes, case: Case) -> tuple[Path, Prediction]:
    from ecpn_jax.samples.reading import (
        read_sample,  # saved predictions are scored sooner without its imports
    )

    sample = case.sample
    assert sample
    reading = read_sample(replace(sample, scale=sizes.scale_of(sample.name, sample.files) or sample.scale))
    segmenter = method.segmenter(reading.origin.pixel_size_mm) if isinstance(method, Method) else method
    found = segmenter(reading.stack)
    return sample.location, Prediction(
        found.labels, found.edges, grid=reading.origin, picture=reading.stack.frames[0]
    )


def _saved(cases: list[Case], folder: Path, kind: StatedKind) -> Predictor:
    places = [case.place for case in cases]
    paths = dict(zip(places, find_predictions(folder, places), strict=True))
    kind = "edges" if holds_edge_maps(list(paths.values()), kind) else kind

    def predict(case: Case) -> tuple[Path, Prediction]:
        path, grid = paths[case.place], None
        if masks.is_drawing(path) and not masks.is_drawing(case.labels.path):
            grid = Grid(shape=masks.read_labels(case.labels.path).shape)
        return path, read_prediction(path, kind, grid)

    return predict


def _tally(case: Case, predict: Predictor, protocol: Protocol) -> tuple[Tally, ReadAs]:
    source, (labels, edges, kind, grid, picture) = predict(case)
    shapes = [layer.shape for layer in (labels, edges) if layer is not None]
    if grid is None and masks.is_drawing(case.labels.path):
        grid = Grid(shape=shapes[0])
    truth = truth_of(case.labels, case.sample, protocol.truth_kind, grid, picture)
    for shape in shapes:
        size, true_size = size_text(shape), size_text(truth.labels.shape)
        require(size == true_size, f"{source}: is {size} pixels, but {case.labels} is {true_size}")
    tally = tally_image(
        truth.labels,
        labels,
        edges,
        true_edges=truth.edges,
        tolerance_px=protocol.tolerance_px,
        partial=protocol.partial,
    )
    return tally, ReadAs(truth.kind, kind)


def _pooled(tallies: list[Tally]) -> PooledScores:
    pixelwise, matched = (np.sum(counts, axis=0) for counts in zip(*(t[:2] for t in tallies), strict=True))
    curves = {"matched": precision_recall(matched), "pixelwise": precision_recall(pixelwise)}
    return PooledScores(len(tallies), pool_scores(tallies), curves)
