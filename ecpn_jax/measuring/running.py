"""Label files measured one after another into an output folder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ecpn_jax.config import updated
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.measuring.files import LabelFile
from ecpn_jax.measuring.loading import new_findings, revised_findings
from ecpn_jax.measuring.relations import Earlier, Relation, claim_of, follow_file, relation_of, results_around
from ecpn_jax.measuring.request import Request, names_for_rows
from ecpn_jax.pipeline.storing import measure_into
from ecpn_jax.report.comparisons import read_counts
from ecpn_jax.report.joining import join_results, refuse_own_table
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.corrections import own_labels_file
from ecpn_jax.results.decisions import undecided
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.moving import point_at, settle_folders
from ecpn_jax.results.notes import note
from ecpn_jax.results.output import Outcome, folder_name_for, forget_failures, note_failure, sample_folder
from ecpn_jax.results.own_masks import explain_wider_mask, mask_has_changed, within_own_mask
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import put_in_group, read_record
from ecpn_jax.results.rescaling import rescaling_of
from ecpn_jax.results.rulings import explain_overruling
from ecpn_jax.results.staging import remove_leftovers
from ecpn_jax.results.writing import is_complete


def measure_files(files: Sequence[LabelFile], out: Path, request: Request) -> Iterator[Outcome]:
    """Each file's outcome. The summary and report are written after the last."""
    updated(Conventions(), request.conventions)
    refuse_own_table(out, request.pixel_sizes.table, request.compare)
    counts = read_counts(request.compare)
    open_results(out)
    names = settle_folders([claim_of(file, request) for file in files], out)
    done = dict(zip(names, files, strict=True))
    for file, name in zip(files, names, strict=True):
        try:
            with sample_lock(folder := sample_folder(out, name)):
                outcome = _measure(file, folder, request, alone=len(files) == 1)
            yield outcome
        except (EcpnError, OSError, MemoryError) as error:
            message = str(error) if str(file.path) in str(error) else f"{file.path}: {error}"
            yield note_failure(out, name, message)
    if table := request.pixel_sizes.table:
        records = (record for record in records_in(out) if record.name in done)
        measured = (names_for_rows(done[record.name], None, record) for record in records)
        if unused := request.pixel_sizes.unused_rows(measured):
            note(table, unused)
    forget_failures(out, keep=set(names))
    join_results(out, counts)


def measure_in_place(folder: Path) -> Outcome:
    """One sample's results, if a person has changed them. The summary and report stay as they are."""
    with sample_lock(folder):
        return _measure(LabelFile(folder.name, folder), folder, Request(), alone=True)


def _measure(file: LabelFile, folder: Path, request: Request, *, alone: bool) -> Outcome:
    if around := results_around(file.path, folder):
        return _measure_again(file, around, folder, request, alone=alone)
    if (record := read_record(folder)) is None:
        if folder.name != (usual := folder_name_for(file.name)):
            hint = f"if it corrects {folder.parent / usual}, put it in that folder and measure it there"
            note(
                file.path, f"seems to be of another picture than '{usual}', so it is '{folder.name}'; {hint}"
            )
        return _measure_new(file, folder, request, alone=alone)
    relation = relation_of(file, record, request)
    if relation is Relation.CORRECTION:
        outcome = _measure_again(file, Earlier(record, file.path), folder, request, alone=alone)
        note(file.path, f"measured as your correction of {folder}")
        return outcome
    if relation is Relation.REPEATED:
        record = follow_file(file, record)
        if correction := own_labels_file(record):
            return _measure_again(file, Earlier(record, correction), folder, request, alone=alone)
    return _measure_new(file, folder, request, alone=alone)


def _measure_new(file: LabelFile, folder: Path, request: Request, *, alone: bool) -> Outcome:
    image = request.image_of(file, alone=alone)
    scale, group = request.given_for(file, image, None)
    findings = replace(new_findings(file, image, scale, request.kind), is_scale_given=scale is not None)
    if earlier := read_record(folder):
        findings = within_own_mask(findings, earlier)
    written = measure_into(folder, findings, updated(Conventions(), request.conventions), drawn_in=file.path)
    written = point_at(written, written.sources, file.name)
    return Outcome(
        folder.name, "written", put_in_group(written, group) if request.pixel_sizes.has_groups else written
    )


def _measure_again(
    file: LabelFile, earlier: Earlier, folder: Path, request: Request, *, alone: bool
) -> Outcome:
    record = earlier.record
    image = None if record.frames else request.image_of(file, alone=alone)
    given, group = request.given_for(file, image, record)
    rescaling = rescaling_of(record, given, image)
    scale = rescaling.scale
    has_new_mask = mask_has_changed(record)
    conventions = updated(Conventions(**record.conventions), request.conventions)
    is_in_place, plain = folder.resolve() == record.folder, undecided(record)
    revises = is_in_place and image is None
    on_same_terms = (
        revises
        and (scale is None or scale._replace(source=plain.scale_source) == plain.scale)
        and conventions == Conventions(**record.conventions)
    )
    if on_same_terms and record.accounts_for(earlier.labels) and is_complete(record):
        remove_leftovers(folder)
        explain_overruling(record, scale)
        return Outcome(folder.name, "up to date", put_in_group(record, group))
    findings = rescaling.masked(revised_findings(Earlier(plain, earlier.labels), image, scale, request.kind))
    # A batch keeps a person's work, so on its own terms these results may still answer it.
    may_answer = on_same_terms and (record.start is not None or (record.finished and not has_new_mask))
    written = measure_into(
        folder,
        replace(findings, is_scale_given=scale is not None),
        conventions,
        fingerprint=record.fingerprint if may_answer else None,
        drawn_in=earlier.labels,
        revises=revises,
        copy_of=None if is_in_place else record,
    )
    if has_new_mask:
        explain_wider_mask(findings.mask, record)
    return Outcome(folder.name, "written", put_in_group(written, group))
