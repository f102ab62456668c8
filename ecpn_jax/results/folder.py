"""One sample's folder: measure its labels, then write the tables, the outlines and, last, the pictures."""

import contextlib
import csv
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np

from ecpn_jax import __version__
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions, Statistics, measure_grains, summarise, trace_outlines
from ecpn_jax.grains.flags import find_flags
from ecpn_jax.grains.table import Table
from ecpn_jax.io.geojson import write_geojson
from ecpn_jax.io.layout import (
    EDGES,
    GEOJSON,
    GRAINS,
    LABELS,
    MAP_GEOJSON,
    MASK,
    OVERLAY,
    PERCENTILES,
    RECORD,
    ROIS,
)
from ecpn_jax.io.masks import read_values, write_labels
from ecpn_jax.io.records import Record, checksum, read_record
from ecpn_jax.io.rois import write_rois
from ecpn_jax.report import figures, pictures
from ecpn_jax.results.files import PARTIAL_FILES, replacing, write_csv, write_whole
from ecpn_jax.results.output import failure_note
from ecpn_jax.stack import Stack

_ROWS_AT_ONCE = 4096

ConfidenceByGrain = dict[tuple[int, str, str], float]
"""By label and centroid, so that an edited grain has none."""


class Layers(NamedTuple):
    """What lies on the sample's grid. The picture is the brightest of `frames`, which may be smaller."""

    labels: np.ndarray
    mask: np.ndarray | None = None
    confidence: np.ndarray | ConfidenceByGrain | None = None
    edges: np.ndarray | None = None
    frames: Sequence[np.ndarray] = ()


def write_folder(
    draft: Record, layers: Layers, conventions: Conventions, *, drawn_in: Path | None = None
) -> Record:
    """Complete a record with the statistics of the labels, and write everything.

    Args:
      drawn_in: the file that the labels were read from. It is never written. What it has outside the mask is
        no grain.
    """
    earlier = read_record(draft.folder)
    _require_ours(draft, earlier, drawn_in)
    if drawn_in and layers.mask is not None:
        np.multiply(layers.labels, layers.mask, out=layers.labels)
    grains, statistics = _measure(draft, layers, conventions)
    kept = drawn_in.name if drawn_in and drawn_in.resolve().parent == draft.folder.resolve() else None
    writers = _editable_writers(draft, layers.labels)
    edited = {earlier.corrected_in, *(path.name for path in earlier.new_edits())} if earlier else {kept}
    record = dataclasses.replace(
        draft,
        version=__version__,
        corrected_in=kept if kept in edited.intersection(draft.editable_names()) else None,
        conventions=dataclasses.asdict(conventions),
        summary=statistics.summary,
        plots=statistics.plots,
    )
    draft.folder.mkdir(parents=True, exist_ok=True)
    for leftover in draft.folder.glob(PARTIAL_FILES):
        leftover.unlink()
    with contextlib.ExitStack() as staging:
        staged = {name: draft.folder / name for name in (*writers, record.corrected_in) if name}
        for name in writers.keys() - {kept}:
            staged[name] = staging.enter_context(replacing(draft.folder / name))
            writers[name](staged[name])
        del writers
        _stage_tables(staging, draft.folder, grains, statistics, layers.mask)
        for name in filter(None, edited - {kept}):
            _set_aside(draft.folder / name)
        record = dataclasses.replace(record, checksums={n: [checksum(path)] for n, path in staged.items()})
        # A run killed while the files are swapped must not take either version for a person's edit.
        before = earlier.checksums if earlier else {}
        either = {name: before.get(name, []) + record.checksums.get(name, []) for name in before | staged}
        unfinished = dataclasses.replace(record, fingerprint="", checksums=either)
        write_whole(draft.folder / RECORD, unfinished.to_json())
    if MAP_GEOJSON not in staged:
        (draft.folder / MAP_GEOJSON).unlink(missing_ok=True)
    if layers.mask is None:
        (draft.folder / MASK).unlink(missing_ok=True)
    _write_pictures(record, layers, grains["label"][statistics.weights["number"] > 0])
    write_whole(draft.folder / RECORD, record.to_json())
    failure_note(draft.folder.parent, draft.name).unlink(missing_ok=True)
    return record


def pictured(stack: Stack) -> Sequence[np.ndarray]:
    """The frames to draw on: plane light, or else all the crossed ones, so that no grain is extinct."""
    return stack.crossed if stack.plane is None else (stack.plane,)


def is_complete(record: Record) -> bool:
    """Whether the last write finished, and nothing has been removed or edited since."""
    return (
        bool(record.fingerprint)
        and all((record.folder / name).exists() for name in (GRAINS, OVERLAY, *record.checksums))
        and not failure_note(record.folder.parent, record.name).exists()
        and not record.new_edits()
    )


def read_mask(folder: Path) -> np.ndarray | None:
    return read_values(folder / MASK)[0] > 0 if (folder / MASK).exists() else None


def read_confidence(folder: Path) -> ConfidenceByGrain:
    """What an earlier grains.csv says, if it is still as it was written."""
    try:
        with (folder / GRAINS).open(encoding="utf-8", newline="") as file:
            rows = (row for row in csv.DictReader(file) if row["confidence"])
            return {(int(row["label"]), row["x_px"], row["y_px"]): float(row["confidence"]) for row in rows}
    except (FileNotFoundError, KeyError, ValueError):
        return {}


def _require_ours(draft: Record, earlier: Record | None, drawn_in: Path | None) -> None:
    """Refuse to write among a user's own files, or over the results of other files with the same name."""
    if earlier is None:
        present = {path.resolve() for path in draft.folder.glob("[!.]*")}
        if present - {drawn_in and drawn_in.resolve()}:
            raise EcpnError(f"{draft.folder}: already holds other files; choose another output folder")
    elif earlier.sources.keys().isdisjoint(draft.sources):
        for path, digest in earlier.sources.items():
            if path.exists() and digest not in draft.sources.values():
                raise EcpnError(f"{draft.folder}: holds the results of {path}; choose another output folder")


def _measure(draft: Record, layers: Layers, conventions: Conventions) -> tuple[Table, Statistics]:
    scale, mask, confidence = draft.pixel_size_mm, layers.mask, layers.confidence
    by_index = None if isinstance(confidence, dict) else confidence
    grains = measure_grains(layers.labels, pixel_size_mm=scale, confidence=by_index, mask=mask)
    if isinstance(confidence, dict):
        places = zip(grains["label"].tolist(), grains["x_px"], grains["y_px"], strict=True)
        grains["confidence"][:] = [confidence.get((n, f"{x:.7g}", f"{y:.7g}"), np.nan) for n, x, y in places]
    area_px = layers.labels.size if mask is None else int(np.count_nonzero(mask))
    statistics = summarise(grains, area_px=area_px, pixel_size_mm=scale, conventions=conventions)
    statistics.summary["flags"] = find_flags(
        grains,
        statistics.summary,
        pixel_size_mm=scale,
        alignment_residual_px=draft.alignment_residual_px,
        corrected=draft.corrected,
    )
    weights = {f"weight_by_{name}": weight for name, weight in statistics.weights.items()}
    return grains | weights, statistics


def _editable_writers(draft: Record, labels: np.ndarray) -> dict[str, Callable[[Path], None]]:
    outlines = list(trace_outlines(labels))
    geojson = partial(write_geojson, grains=outlines, shape=draft.shape)
    writers: dict[str, Callable[[Path], None]] = {
        LABELS: partial(write_labels, labels=labels),
        GEOJSON: geojson,
        ROIS: partial(write_rois, grains=outlines, shape=draft.shape),
    }
    if draft.world_transform:
        writers[MAP_GEOJSON] = partial(geojson, world_transform=draft.world_transform, epsg=draft.epsg)
    return writers


def _stage_tables(
    staging: contextlib.ExitStack,
    folder: Path,
    grains: Table,
    statistics: Statistics,
    mask: np.ndarray | None,
) -> None:
    def staged(name: str) -> Path:
        return staging.enter_context(replacing(folder / name))

    rows = statistics.percentiles
    write_csv(staged(GRAINS), grains, _rows(grains))
    write_csv(staged(PERCENTILES), rows[0], (row.values() for row in rows))
    if mask is not None:
        staged(MASK).write_bytes(_grey_png(mask * np.uint8(255)))


def _rows(grains: Table) -> Iterator[tuple[float, ...]]:
    for begin in range(0, len(grains["label"]), _ROWS_AT_ONCE):
        yield from zip(
            *(column[begin : begin + _ROWS_AT_ONCE].tolist() for column in grains.values()), strict=True
        )


def _set_aside(path: Path) -> None:
    """A later correction replaces this one, which is kept under another name."""
    if path.exists():
        path.replace(path.with_name(f"{path.stem}.earlier-{checksum(path)[:8]}{path.suffix}"))


def _write_pictures(record: Record, layers: Layers, counted: np.ndarray) -> None:
    folder = record.folder
    if layers.edges is not None:
        write_whole(folder / EDGES, _grey_png(layers.edges))
    views = pictures.draw_views(layers.labels, counted, layers.frames)
    write_whole(folder / OVERLAY, pictures.overlay_jpeg(views[0], record.shape[1], record.pixel_size_mm))
    previews = dict(pictures.encode_previews(views))
    (folder / pictures.PREVIEWS).mkdir(exist_ok=True)
    for name, content in previews.items():
        write_whole(folder / pictures.PREVIEWS / name, content)
    for stale in (folder / pictures.PREVIEWS).iterdir():
        if stale.name not in previews and stale.is_file():
            stale.unlink()
    for name, svg in figures.sample_figures(record.summary, record.plots).items():
        write_whole(folder / name, svg)


def _grey_png(levels: np.ndarray) -> bytes:
    png, levels = imagecodecs.PNG, np.ascontiguousarray(levels)
    return bytes(imagecodecs.png_encode(levels, level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP))
