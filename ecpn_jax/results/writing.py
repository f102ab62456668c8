"""Writes one sample's folder: the tables and outlines together, then the pictures. It computes nothing."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ecpn_jax import __version__, layout
from ecpn_jax.drawing import figures, pictures
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.grains.table import Table
from ecpn_jax.io.files import PARTIAL_FILES, checksum, replacing, write_whole
from ecpn_jax.io.geojson import write_geojson, write_map_geojson
from ecpn_jax.io.images import encode_grey_png
from ecpn_jax.io.label_tiff import write_labels
from ecpn_jax.io.rois import write_rois
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.results.corrections import Handover, plan_handover, set_aside, state_of
from ecpn_jax.results.facts import encode_facts
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import failure_note
from ecpn_jax.results.records import Record, read_record, write_record
from ecpn_jax.samples.origin import Origin

_ROWS_AT_ONCE = 4096

Staging = Callable[[str], Path]
"""From a file's name to the hidden file that will take its place."""


def write_folder(
    folder: Path,
    findings: Findings,
    analysis: Analysis,
    *,
    fingerprint: str | None = None,
    drawn_in: Path | None = None,
) -> Record:
    """Write everything. Different samples may be written at the same time.

    Args:
      fingerprint: of the batch's job that these results answer.
      drawn_in: the file that the labels were read from. It is never written.
    """
    origin, earlier = dataclasses.replace(findings.origin, name=folder.name), read_record(folder)
    _require_ours(folder, origin, earlier, drawn_in)
    handover = plan_handover(folder, origin, earlier, drawn_in)
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(PARTIAL_FILES):
        leftover.unlink()

    with contextlib.ExitStack() as swaps:  # leaving this block puts all that is staged in place

        def stage(name: str) -> Path:
            return swaps.enter_context(replacing(folder / name))

        record = Record(
            **{field.name: getattr(origin, field.name) for field in dataclasses.fields(Origin)},
            folder=folder.resolve(),
            version=__version__,
            finished=True,
            fingerprint=fingerprint,
            corrected_in=handover.correction,
            checksums=_stage_exports(stage, folder, findings, analysis.table, handover),
            conventions=dataclasses.asdict(analysis.conventions),
            summary=analysis.summary | {"flags": analysis.flags},
            plots=analysis.plots,
        )
        _stage_tables(stage, findings, analysis)
        for name in handover.superseded:
            set_aside(folder / name)
        write_record(_unfinished(record, earlier))

    _remove_stale(record, findings)
    _write_pictures(folder, findings, analysis)
    write_record(record)
    failure_note(folder.parent, folder.name).unlink(missing_ok=True)
    return record


def is_complete(record: Record) -> bool:
    """Whether the last write finished, and nothing has been removed or edited since."""
    return (
        record.finished
        and all(
            (record.folder / name).exists() for name in (layout.GRAINS, layout.OVERLAY, *record.checksums)
        )
        and not failure_note(record.folder.parent, record.name).exists()
        and not state_of(record).awaits_measuring
    )


def _require_ours(folder: Path, origin: Origin, earlier: Record | None, drawn_in: Path | None) -> None:
    """Refuse to write among a user's own files, or over the results of another sample of the same name."""
    if earlier is None:
        present = {path.resolve() for path in folder.glob("[!.]*")}
        if present - {drawn_in and drawn_in.resolve()}:
            raise EcpnError(f"{folder}: already holds other files; choose another output folder")
    elif earlier.array_checksum not in (None, origin.array_checksum):
        raise EcpnError(f"{folder}: holds the results of another array; choose another name or output folder")
    elif earlier.sources.keys().isdisjoint(origin.sources):
        for path, digest in earlier.sources.items():
            if path.exists() and digest not in origin.sources.values():
                raise EcpnError(f"{folder}: holds the results of {path}; choose another output folder")


def _unfinished(record: Record, earlier: Record | None) -> Record:
    """A run that is killed while the files are swapped must take neither version for a person's edit."""
    old, new = earlier.checksums if earlier else {}, record.checksums
    both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
    return dataclasses.replace(record, finished=False, checksums=both)


def _stage_exports(
    stage: Staging, folder: Path, findings: Findings, table: Table, handover: Handover
) -> dict[str, list[str]]:
    """The files that a person may edit. Returns their checksums."""
    origin, outlines = findings.origin, list(trace_outlines(findings.labels))
    writers: dict[str, Callable[[Path], None]] = {
        layout.LABELS: partial(write_labels, labels=findings.labels, grid=origin),
        layout.GEOJSON: partial(write_geojson, grains=outlines, grid=origin),
        layout.ROIS: partial(write_rois, grains=outlines, grid=origin),
    }
    if origin.world_transform:
        writers[layout.MAP_GEOJSON] = partial(write_map_geojson, grains=outlines, grid=origin, table=table)
    paths = {name: folder / name if name == handover.source else stage(name) for name in writers}
    for name in writers.keys() - {handover.source}:
        writers[name](paths[name])
    if handover.correction:
        paths[handover.correction] = folder / handover.correction
    return {name: [checksum(path)] for name, path in paths.items()}


def _stage_tables(stage: Staging, findings: Findings, analysis: Analysis) -> None:
    write_csv(stage(layout.GRAINS), analysis.table, _rows(analysis.table))
    percentiles = analysis.percentiles
    write_csv(stage(layout.PERCENTILES), percentiles[0], (row.values() for row in percentiles))
    if findings.facts.columns:
        stage(layout.FACTS).write_text(encode_facts(findings.facts), "utf-8")
    if findings.mask is not None:
        stage(layout.MASK).write_bytes(encode_grey_png(findings.mask * np.uint8(255)))


def _rows(table: Table) -> Iterator[tuple[float, ...]]:
    for begin in range(0, len(table["label"]), _ROWS_AT_ONCE):
        yield from zip(
            *(column[begin : begin + _ROWS_AT_ONCE].tolist() for column in table.values()), strict=True
        )


def _remove_stale(record: Record, findings: Findings) -> None:
    is_written = {
        layout.FACTS: bool(findings.facts.columns),
        layout.MASK: findings.mask is not None,
        layout.MAP_GEOJSON: layout.MAP_GEOJSON in record.checksums,
    }
    for name, written in is_written.items():
        if not written:
            (record.folder / name).unlink(missing_ok=True)


def _write_pictures(folder: Path, findings: Findings, analysis: Analysis) -> None:
    if findings.edges is not None:
        write_whole(folder / layout.EDGES, encode_grey_png(findings.edges))
    views = pictures.draw_views(findings.labels, analysis.counted, findings.backdrop)
    overlay = pictures.flattened(views[0], findings.origin.shape[1], findings.origin.pixel_size_mm)
    write_whole(folder / layout.OVERLAY, pictures.encode_overlay(overlay))
    del overlay
    previews = dict(pictures.encode_previews(views))
    (folder / pictures.PREVIEWS).mkdir(exist_ok=True)
    for name, content in previews.items():
        write_whole(folder / pictures.PREVIEWS / name, content)
    for stale in (folder / pictures.PREVIEWS).iterdir():
        if stale.name not in previews and stale.is_file():
            stale.unlink()
    for name, svg in figures.sample_figures(analysis.summary, analysis.plots).items():
        write_whole(folder / name, svg)
