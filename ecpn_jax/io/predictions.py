"""Saved predictions: an output folder of `ecpn segment`, or any tool's edge maps or label images."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import label

from ecpn_jax.config import require
from ecpn_jax.io import images, masks
from ecpn_jax.io.labelled import read_truth, refuse
from ecpn_jax.io.layout import EDGES, LABELS
from ecpn_jax.io.sheets import comparable
from ecpn_jax.io.walking import image_name, natural_order
from ecpn_jax.truth import LabelKind

_EDGE_MAP_ENDING = re.compile(r"[_ .-](seg|edges?)$")
_SPECK_PIXELS = 4


class Prediction(NamedTuple):
    """(H, W) int32 grains and uint8 edge strength, of which one may be missing."""

    labels: np.ndarray | None
    edges: np.ndarray | None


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


def guess_kind(paths: Sequence[Path]) -> LabelKind:
    """Whether a set holds grains or edge maps, by its first image that is not blank."""
    for path in paths:
        if path.is_dir() or masks.is_drawing(path):
            return "grains"
        values = _read_grey(path)
        if values.ndim != 2:  # a colour for each grain
            return "grains"
        if values.min() < values.max():
            return "edges" if _is_soft_edge_map(values) or read_truth(path).edges is not None else "grains"
    return "grains"


def read_prediction(path: Path, kind: LabelKind, shape: tuple[int, int] | None = None) -> Prediction:
    """A file or folder that `find_predictions` found. Outlines are drawn on `shape`."""
    if path.is_dir():
        edges = _read_edge_map(path / EDGES) if (path / EDGES).exists() else None
        return Prediction(masks.read_labels(path / LABELS, kind="instances"), edges)
    if kind == "edges":
        return Prediction(None, _read_edge_map(path))
    return Prediction(masks.read_labels(path, shape=shape), None)


def _names(place: str) -> list[str]:
    """ "x/y/a" as x_y_a, y_a and a."""
    parts = comparable(place).split("/")
    return ["_".join(parts[start:]) for start in range(len(parts))]


def _read_grey(path: Path) -> np.ndarray:
    """The numbers as they are stored, (H, W) if the image is grey."""
    values = images.read_stored(path)
    is_grey = values.ndim == 3 and values.shape[2] in (3, 4) and (values[..., :3] == values[..., :1]).all()
    return values[..., 0] if is_grey else values


def _is_soft_edge_map(values: np.ndarray) -> bool:
    """It holds fractions, or levels that each come up in many specks, or only lines one pixel wide."""
    if values.dtype.kind == "f" and (values % 1).any():
        return True
    areas = np.bincount(label(values.astype(np.int64), connectivity=2).ravel())[1:]
    specks = areas[areas <= _SPECK_PIXELS]
    is_speckled = len(specks) > 2 * len(np.unique(values)) and specks.sum() > 0.005 * values.size
    is_thin = ndimage.minimum_filter(values > 0, 3).sum() < 0.02 * np.count_nonzero(values)
    return bool(is_speckled or is_thin)


def _read_edge_map(path: Path) -> np.ndarray:
    """(H, W) uint8, bright on edges, from 1, 8 or 16 bits or from probabilities."""
    values = _read_grey(path)
    require(values.ndim == 2 and values.dtype.kind in "biuf", f"{path}: is not one grey image")
    low, high = values.min(), values.max()
    white = 1 if high <= 1 else 65535 if values.dtype == np.uint16 or high > 255 else 255
    require(0 <= low <= high <= white, f"{path}: holds {low:g} to {high:g}, not probabilities of 0 to 1")
    require(white == 1 or not (values % 1).any(), f"{path}: holds {low:g} to {high:g}, not probabilities")
    edges = (values * np.float32(255 / white) + 0.5).astype(np.uint8)
    is_dark_on_white = np.median(edges) > 200
    return ~edges if is_dark_on_white and path.name != EDGES else edges
