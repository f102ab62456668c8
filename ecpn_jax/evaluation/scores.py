"""The results of an evaluation, and the folder that holds them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax import __version__
from ecpn_jax.config import require
from ecpn_jax.drawing.precision_recall import plot_curves
from ecpn_jax.io.files import replacing, write_whole
from ecpn_jax.io.paths import require_local
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.metrics import THRESHOLDS
from ecpn_jax.truth import LabelKind

FORMAT_VERSION = 1

_RECORD, _SCORES, _SAMPLES = "scores.json", "scores.csv", "sample_scores.csv"
_CURVES, _PLOT = "precision_recall.csv", "precision_recall.svg"


class PooledScores(NamedTuple):
    """Some images' scores, and their (T,) precision and recall under "matched" and "pixelwise"."""

    images: int
    scores: dict[str, float]
    curves: dict[str, tuple[np.ndarray, np.ndarray]]


class ReadAs(NamedTuple):
    """What one image's files were taken for. A method's prediction has no file."""

    truth: LabelKind | None
    prediction: LabelKind | None


@dataclass(frozen=True)
class Evaluation:
    """Scores of the whole set, of each category if there are several, and of each image. NaN is no score."""

    overall: PooledScores
    categories: dict[str, PooledScores]
    samples: dict[str, dict[str, float]]
    read_as: dict[str, ReadAs]
    tolerance_px: float
    partial: bool

    @property
    def pools(self) -> list[tuple[str, PooledScores]]:
        return [("all", self.overall), *self.categories.items()]


def check_score_folder(folder: Path) -> None:
    """Refuse a folder in which we would replace someone else's files."""
    require_local(folder)
    require(not folder.is_file(), f"{folder}: is a file; choose another output folder")
    if (folder / _RECORD).exists():
        read_versioned(folder / _RECORD, FORMAT_VERSION)
        return
    for path in (folder / name for name in (_SCORES, _SAMPLES, _CURVES, _PLOT)):
        require(not path.exists(), f"{path}: was not written by ecpn; choose another output folder")


def write_scores(folder: Path, evaluation: Evaluation, about: Mapping[str, Any]) -> None:
    """`about` says what was scored, for the record."""
    check_score_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    record = {
        "version": __version__,
        **about,
        "tolerance_px": evaluation.tolerance_px,
        "partial": evaluation.partial,
        "overall": _entry(evaluation.overall),
        "categories": {name: _entry(pool) for name, pool in evaluation.categories.items()},
        "read_as": {place: kinds._asdict() for place, kinds in evaluation.read_as.items()},
    }
    write_whole(folder / _RECORD, encode_versioned(FORMAT_VERSION, record, indent=2) + "\n")
    names, tolerance_px = list(evaluation.overall.scores), evaluation.tolerance_px
    tables = {
        _SCORES: (
            ["category", "images", "tolerance_px", *names],
            ([name, pool.images, tolerance_px, *pool.scores.values()] for name, pool in evaluation.pools),
        ),
        _SAMPLES: (
            ["sample", "tolerance_px", *names],
            ([name, tolerance_px, *scores.values()] for name, scores in evaluation.samples.items()),
        ),
        _CURVES: (["category", "protocol", "threshold", "precision", "recall"], _curve_rows(evaluation)),
    }
    for name, (columns, rows) in tables.items():
        with replacing(folder / name) as partial:
            write_csv(partial, columns, rows)
    titles = {"matched": f"Matched within {tolerance_px:g} px", "pixelwise": "Pixelwise"}
    panels = {title: [pool.curves[key] for _, pool in evaluation.pools] for key, title in titles.items()}
    write_whole(folder / _PLOT, plot_curves(panels, [name for name, _ in evaluation.pools]))


def _entry(pool: PooledScores) -> dict[str, float | None]:
    return {"images": pool.images} | {k: None if math.isnan(v) else v for k, v in pool.scores.items()}


def _curve_rows(evaluation: Evaluation) -> Iterator[tuple[str | float, ...]]:
    for name, pool in evaluation.pools:
        for protocol, curve in pool.curves.items():
            yield from ((name, protocol, *point) for point in np.column_stack([THRESHOLDS, *curve]).tolist())
