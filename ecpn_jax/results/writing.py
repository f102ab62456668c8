"""Writes one sample's folder: the tables and outlines together, then the pictures. It computes nothing."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ecpn_jax import __version__, layout
from ecpn_jax.drawing import pictures
from ecpn_jax.drawing.polygons import Outlines
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.grains.table import Table
from ecpn_jax.io.files import checksum, checksum_with_siblings, write_whole
from ecpn_jax.io.images import encode_grey_png
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.outlines.geojson import write_geojson, write_map_geojson
from ecpn_jax.io.outlines.rois import write_rois
from ecpn_jax.results.added_files import name_unread_files
from ecpn_jax.results.corrections import Handover, awaits_measuring, explain_handover, plan_handover
from ecpn_jax.results.decisions import classes_by_label
from ecpn_jax.results.facts import encode_facts
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.keeping import refuse_locked, set_aside
from ecpn_jax.results.notes import note
from ecpn_jax.results.output import failure_note
from ecpn_jax.results.own_masks import is_own_mask
from ecpn_jax.results.picturing import encode_pictures
from ecpn_jax.results.pore_maps import are_own_pores
from ecpn_jax.results.predictions import checksum_of
from ecpn_jax.results.recognising import written_by_us
from ecpn_jax.results.records import Checksums, Record, read_record, write_record
from ecpn_jax.results.staging import Stage, remove_leftovers
from ecpn_jax.results.starts import next_start, start_in
from ecpn_jax.results.tables import write_tables
from ecpn_jax.samples.origin import Origin

Pictures = Iterable[tuple[str, bytes]]
"""File names and contents."""


def write_folder(
    folder: Path,
    findings: Findings,
    analysis: Analysis,
    *,
    fingerprint: str | None = None,
    drawn_in: Path | None = None,
    extinction_images: Pictures | None = None,
    revises: bool = False,
) -> Record:
    """Write everything, under the sample's lock. Different samples may be written at the same time.

    Args:
      fingerprint: of the batch's job that these results answer.
      drawn_in: the file that the labels were read from. It is never written.
      extinction_images: to take the place of all that the folder has. None leaves those as they are.
      revises: the findings are the folder's own, read back with what a person has changed.
    """
    earlier = read_record(folder)
    require_ours(folder, findings.origin, earlier, drawn_in)
    handover = plan_handover(folder, earlier, drawn_in, corrected=findings.origin.corrected)
    if earlier and earlier.written is None:  # its outdated files are passed over from now on
        name_unread_files(earlier)
    if earlier and earlier.format == 1 and findings.facts.columns:  # they must outlast a run that is killed
        write_whole(folder / layout.FACTS, encode_facts(findings.facts))
    record = _new_record(folder, findings, analysis, earlier, handover, fingerprint)
    exports_before, others_before = (earlier.checksums, written_by_us(earlier)) if earlier else ({}, {})
    start = (earlier.start or start_in(earlier, exports_before | others_before)) if earlier else None
    giving_way = _own_files(earlier) - _own_files(record) if earlier else set()  # but they are not ours
    others_before = {name: known for name, known in others_before.items() if name not in giving_way}
    if start and start.mask and not start.has_own_mask:  # a person may have put it back
        others_before = _both(others_before, {layout.MASK: [start.mask]})
    stage = Stage(folder, exports_before | others_before)
    folder.mkdir(parents=True, exist_ok=True)
    remove_leftovers(folder)

    def put_in_place(exports: Checksums, others: Checksums) -> None:
        """A run that is killed meanwhile must take neither version of a file for a person's edit."""
        checksums, written = _both(exports_before, exports), _both(others_before, others)
        # The source is not being replaced, so to go back to its earlier version is an edit.
        checksums |= {name: known for name, known in exports.items() if name == handover.source}
        unfinished = dataclasses.replace(record, finished=False, checksums=checksums, written=written)
        write_record(unfinished if revises else dataclasses.replace(unfinished, fingerprint=None))
        stage.put_in_place()

    try:
        outlines = list(trace_outlines(findings.labels))
        exports = _stage_exports(stage, findings, outlines, analysis.table, handover)
        others = _stage_tables(stage, findings, analysis, spared=_own_files(record))
        has_new_labels = not (record.corrected or handover.source)
        now = start_in(record, exports | others)
        record = dataclasses.replace(
            record, start=next_start(start, now, has_new_labels=has_new_labels, revises=revises)
        )
        for name in handover.superseded:
            set_aside(folder / name)
        put_in_place(exports, others)
        stage.remove(
            {layout.FACTS, layout.MASK, layout.PORES, layout.MAP_GEOJSON}.difference(exports, others)
        )
        drawn = encode_pictures(findings, analysis, outlines)
        for name, content in itertools.chain(drawn, extinction_images or ()):
            stage.path_for(name).write_bytes(content)
        others |= stage.checksums()
        (folder / pictures.PREVIEWS).mkdir(exist_ok=True)
        put_in_place(exports, others)
    finally:
        stage.discard()

    lasting = [layout.EDGES, *(layout.EXTINCTION_IMAGES if extinction_images is None else ())]
    others = {name: others_before[name] for name in lasting if name in others_before} | others
    stage.remove(others_before.keys() - others.keys())
    refuse_locked(stage.locked)
    record = dataclasses.replace(record, checksums=exports, written=dict(sorted(others.items())))
    write_record(record)
    failure_note(folder.parent, folder.name).unlink(missing_ok=True)
    explain_handover(folder, handover)
    if record.has_own_mask:
        note(folder / layout.MASK, "your mask is used; delete it to go back to the usual one")
    if record.has_own_pores:
        note(folder / layout.PORES, "your pores are used; delete the file to have them found again")
    return record


def is_complete(record: Record) -> bool:
    """Whether the last write finished with all that is measured today, and nothing has changed since."""
    needed = (layout.GRAINS, layout.OVERLAY, *record.checksums)
    return (
        record.finished
        and record.has_fabric
        and all((record.folder / name).exists() for name in needed)
        and not failure_note(record.folder.parent, record.name).exists()
        and not awaits_measuring(record)
    )


def require_ours(folder: Path, origin: Origin, earlier: Record | None, drawn_in: Path | None) -> None:
    """Refuse to write among a user's own files, or over the results of another sample of the same name."""
    if earlier is None:
        present = {path.resolve() for path in folder.glob("[!.]*")}
        if present - {drawn_in and drawn_in.resolve()}:
            raise EcpnError(f"{folder}: already holds other files; choose another output folder")
    elif not (origin.has_picture_of(earlier) or _share_a_file(origin, earlier)):
        other = next(iter(earlier.sources), "another array")
        raise EcpnError(f"{folder}: holds the results of {other}; choose another name or output folder")


def _share_a_file(one: Origin, other: Origin) -> bool:
    """By its path or by its content."""
    return not {*one.sources, *one.sources.values()}.isdisjoint({*other.sources, *other.sources.values()})


def _new_record(
    folder: Path,
    findings: Findings,
    analysis: Analysis,
    earlier: Record | None,
    handover: Handover,
    fingerprint: str | None,
) -> Record:
    """As yet without the checksums of the folder's files."""
    origin = dataclasses.replace(
        findings.origin, name=folder.name, group=findings.origin.group or (earlier.group if earlier else None)
    )
    unchanged = earlier.sources.items() & origin.sources.items() if earlier else set()
    return Record(
        **{field.name: getattr(origin, field.name) for field in dataclasses.fields(Origin)},
        folder=folder.resolve(),
        version=__version__,
        finished=True,
        fingerprint=fingerprint,
        sample_name=earlier.sample_name if earlier else findings.origin.name,
        former_names=earlier.former_names if earlier else [],
        folder_name=earlier.folder_name if earlier else folder.name,
        stamps={path: earlier.stamps[path] for path, _ in unchanged if earlier and path in earlier.stamps},
        corrected_in=handover.correction,
        has_own_mask=earlier is not None and is_own_mask(findings.mask, earlier),
        has_own_pores=earlier is not None and are_own_pores(findings.pores, earlier),
        predictions=checksum_of(findings.predictions),
        passed_over=list(handover.passed_over.values()),
        checksums={},
        conventions=dataclasses.asdict(analysis.conventions),
        summary=analysis.summary | {"flags": analysis.flags},
        plots=analysis.plots,
    )


def _own_files(record: Record) -> set[str]:
    """Of the mask and the pores, those that are a person's."""
    is_own = {layout.MASK: record.has_own_mask, layout.PORES: record.has_own_pores}
    return {name for name in is_own if is_own[name]}


def _both(old: Checksums, new: Checksums) -> Checksums:
    return {name: sorted({*old.get(name, ()), *new.get(name, ())}) for name in old | new}


def _stage_exports(
    stage: Stage, findings: Findings, outlines: Outlines, table: Table, handover: Handover
) -> Checksums:
    """The files in which a person may correct the labels."""
    origin, named = findings.origin, classes_by_label(findings.labels, findings.origin.classes)
    writers: dict[str, Callable[[Path], None]] = {
        layout.LABELS: partial(write_labels, labels=findings.labels, grid=origin),
        layout.GEOJSON: partial(write_geojson, grains=outlines, grid=origin, classes=named),
        layout.ROIS: partial(write_rois, grains=outlines, grid=origin),
    }
    if origin.world_transform:
        table = _with_predictions_apart(table, named)
        writers[layout.MAP_GEOJSON] = partial(write_map_geojson, grains=outlines, grid=origin, table=table)
    for name, write in writers.items():
        if name != handover.source:
            write(stage.path_for(name))
    spared = [handover.source] if handover.source in writers or handover.correction else []
    return stage.checksums() | {
        name: [findings.drawn_checksum or checksum_with_siblings(stage.folder / name)]
        for name in spared
        if name
    }


def _with_predictions_apart(table: Table, named: Mapping[int, str]) -> Table:
    """An export's `class` is read back as a person's word, so it must hold no prediction."""
    if "class" not in table:
        return table
    is_named = np.isin(table["label"], list(named))
    return table | {
        "class": np.where(is_named, table["class"], ""),
        "predicted_class": np.where(is_named, "", table["class"]),
    }


def _stage_tables(stage: Stage, findings: Findings, analysis: Analysis, *, spared: set[str]) -> Checksums:
    write_tables(stage.path_for, analysis)
    if findings.facts.columns:
        stage.path_for(layout.FACTS).write_text(encode_facts(findings.facts), "utf-8")
    for name, pixels in ((layout.MASK, findings.mask), (layout.PORES, findings.pores)):
        if pixels is not None and name not in spared:
            stage.path_for(name).write_bytes(encode_grey_png(pixels * np.uint8(255)))
    paths = {name: path for name, path in stage.partials.items() if name not in layout.EXPORTS}
    paths |= {name: stage.folder / name for name in spared}
    return {name: [checksum(path)] for name, path in paths.items()}
