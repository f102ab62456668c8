"""Saved predictions: an output folder of `ecpn segment`, or any tool's edge maps or label images."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.errors import refuse
from ecpn_jax.io import images, masks
from ecpn_jax.io.edge_maps import read_edge_map
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.labels.kinds import decide_kind
from ecpn_jax.io.labels.reading import read_label_image
from ecpn_jax.io.paths import comparable, natural_order, portable_name
from ecpn_jax.layout import EDGES, LABELS
from ecpn_jax.results.records import read_record
from ecpn_jax.samples.walking import image_name
from ecpn_jax.truth import LabelKind, StatedKind

_EDGE_MAP_ENDING = re.compile(r"[_ .-](seg|edges?)$")


class Prediction(NamedTuple):
    """(H, W) int32 grains and uint8 edge strength, of which one may be missing; and their file's kind.

    The grid and the picture that they lie on come with them, where those are at hand.
    """

    labels: np.ndarray | None
    edges: np.ndarray | None
    kind: LabelKind | None = None
    grid: Grid | None = None
    picture: np.ndarray | None = None


def files_below(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The files with these suffixes, hidden ones and hidden folders left out."""
    require(folder.is_dir(), f"{folder}: no such folder")
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    shown = (path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))
    return sorted(shown, key=natural_order)


def find_predictions(folder: Path, places: Sequence[str]) -> list[Path]:
    """The file, or the folder of results, for each place such as "granite/a". A missing one is an error.

    It may be `granite/a.png`, `granite_a.png`, or `a.png` if no other sample is called that. The name may
    end in `_mask`, `_pred`, `_edges` or the like.
    """
    files = files_below(folder, images.SUFFIXES | masks.SUFFIXES - {".json"})
    results = [path.parent for path in files if path.name == LABELS]
    names = [_names(place) for place in places]
    claims = Counter(name for choices in names for name in choices)
    saved = defaultdict[str, list[Path]](list)
    for path in results or files:
        place = path.relative_to(folder)
        name = _names((place if results else place.with_suffix("")).as_posix())[0]
        saved[name if name in claims else image_name(_EDGE_MAP_ENDING.sub("", name))].append(path)
    found, problems = [], []
    for sample, (whole, *shorter) in zip(places, names, strict=True):
        own = [whole, *(name for name in shorter if claims[name] == 1)]
        paths = next((saved[name] for name in own if name in saved), [])
        found += paths[:1]
        if len(paths) != 1:
            what = f"several predictions ({', '.join(map(str, paths))})" if paths else "no prediction"
            problems.append(f"{folder}: has {what} for '{sample}'")
    refuse(problems)
    return found


def holds_edge_maps(paths: Sequence[Path], stated: StatedKind) -> bool:
    """The first image that is not blank speaks for the set, whose scores must be of one sort."""
    if stated != "auto":
        return stated == "edges"
    for path in paths:
        if path.is_dir() or masks.is_drawing(path):
            return False
        if np.ptp((image := read_label_image(path)).values):
            return decide_kind(image) in ("edges", "rings", "strengths")
    return False


def read_prediction(path: Path, kind: StatedKind, grid: Grid | None = None) -> Prediction:
    """A file or folder that `find_predictions` found. Outlines are drawn on `grid`."""
    if path.is_dir():
        edges = read_edge_map(path / EDGES, may_be_dark=False) if (path / EDGES).exists() else None
        return Prediction(
            masks.read_labels(path / LABELS, kind="instances"), edges, "instances", read_record(path)
        )
    if kind == "edges":
        return Prediction(None, read_edge_map(path), "edges")
    labels, _, decided, _ = masks.read_truth(path, "grains" if kind == "auto" else kind, grid)
    return Prediction(labels.clip(0), None, decided)


def _names(place: str) -> list[str]:
    """ "x/y/a" as x_y_a, y_a and a."""
    parts = [comparable(portable_name(part)) for part in place.split("/")]
    return ["_".join(parts[start:]) for start in range(len(parts))]
