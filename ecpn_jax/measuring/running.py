"""Label files measured one after another into an output folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ecpn_jax.config import updated
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.measuring.files import LabelFile
from ecpn_jax.measuring.loading import new_findings, revised_findings
from ecpn_jax.measuring.relations import Earlier, Relation, claim_of, follow_file, relation_of, results_around
from ecpn_jax.measuring.request import Request
from ecpn_jax.pipeline.result import measure
from ecpn_jax.report.joining import join_results
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.corrections import correction_in
from ecpn_jax.results.moving import point_at, settle_folders
from ecpn_jax.results.notes import note
from ecpn_jax.results.output import Outcome, folder_name_for, forget_failures, note_failure, sample_folder
from ecpn_jax.results.own_masks import explain_wider_mask, mask_has_changed, within_own_mask
from ecpn_jax.results.records import read_record
from ecpn_jax.results.writing import is_complete, write_folder


def measure_files(files: Sequence[LabelFile], out: Path, request: Request) -> Iterator[Outcome]:
    """Each file's outcome. The summary and report are written after the last."""
    updated(Conventions(), request.conventions)
    open_results(out)
    names = settle_folders([claim_of(file, request) for file in files], out)
    for file, name in zip(files, names, strict=True):
        try:
            yield _measure(file, sample_folder(out, name), request, alone=len(files) == 1)
        except (EcpnError, OSError, MemoryError) as error:
            message = str(error) if str(file.path) in str(error) else f"{file.path}: {error}"
            yield note_failure(out, name, message)
    forget_failures(out, keep=set(names))
    join_results(out)


def measure_in_place(folder: Path) -> Outcome:
    """One sample's results, if a person has changed them. The summary and report stay as they are."""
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
        if correction := correction_in(record):
            return _measure_again(file, Earlier(record, correction), folder, request, alone=alone)
    return _measure_new(file, folder, request, alone=alone)


def _measure_new(file: LabelFile, folder: Path, request: Request, *, alone: bool) -> Outcome:
    image = request.image_of(file, alone=alone)
    findings = new_findings(file, image, request.scale_of(file, image.files if image else ()), request.kind)
    if earlier := read_record(folder):
        findings = within_own_mask(findings, earlier)
    analysis = measure(findings, updated(Conventions(), request.conventions)).analysis
    written = write_folder(folder, findings, analysis, drawn_in=file.path)
    return Outcome(folder.name, "written", point_at(written, written.sources, file.name))


def _measure_again(
    file: LabelFile, earlier: Earlier, folder: Path, request: Request, *, alone: bool
) -> Outcome:
    record = earlier.record
    image = None if record.frames else request.image_of(file, alone=alone)
    aliases = [*record.sources, *(image.files if image else ()), Path(record.own_name)]
    scale = request.scale_of(file, aliases)
    has_new_mask = mask_has_changed(record)
    conventions = updated(Conventions(**record.conventions), request.conventions)
    on_same_terms = (
        record.finished
        and folder.resolve() == record.folder
        and image is None
        and not has_new_mask
        and record.with_scale(scale).pixel_size_mm == record.pixel_size_mm
        and conventions == Conventions(**record.conventions)
    )
    if on_same_terms and record.accounts_for(earlier.labels) and is_complete(record):
        return Outcome(folder.name, "up to date", record)
    findings = revised_findings(earlier, image, scale, request.kind)
    # A batch keeps corrections, so on its own terms these results still answer it.
    fingerprint = record.fingerprint if on_same_terms else None
    analysis = measure(findings, conventions).analysis
    written = write_folder(folder, findings, analysis, fingerprint=fingerprint, drawn_in=earlier.labels)
    if has_new_mask:
        explain_wider_mask(findings.mask, record)
    return Outcome(folder.name, "written", written)
