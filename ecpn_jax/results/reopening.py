"""A sample's folder read back: the sample that it was made from, and its findings with a person's labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from ecpn_jax.drawing.pictures import find_previews
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum_with_siblings
from ecpn_jax.io.images import read_image
from ecpn_jax.io.masks import read_truth
from ecpn_jax.layout import EXPORTS, PORES
from ecpn_jax.results.corrections import correction_in, own_labels_file
from ecpn_jax.results.facts import read_facts
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.namings import naming_of_outlines
from ecpn_jax.results.own_masks import folder_mask, mask_file, own_mask_file
from ecpn_jax.results.pore_maps import folder_pores, pores_have_changed, with_found_pores
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.results.starts import back_at_start
from ecpn_jax.samples.origin import READ_AS, Origin
from ecpn_jax.samples.sample import Sample
from ecpn_jax.stack import Stack
from ecpn_jax.truth import StatedKind, Truth

_STATED_KINDS: dict[object, StatedKind] = {kind: kind for kind in get_args(StatedKind)}


def sample_of(record: Record) -> Sample:
    """The images under the labels, to be read just as they were."""
    if not record.frames:
        raise EcpnError(f"{record.folder}: these labels were measured without an image file")
    files = tuple(dict.fromkeys(frame.path for frame in record.frames))
    for path in files:
        if not record.is_unchanged(path):
            raise EcpnError(
                f"{path}: has moved or changed since {record.folder} was written; "
                "if it has a new name or place, run `ecpn segment` on it again"
            )
    return Sample(
        record.name,
        files,
        record.frames,
        record.folder,
        scale=record.scale,
        grid=record.grid,
        mask=mask_file(record),
        mask_is_final=True,
        align=record.aligned,
    )


def stack_of(record: Record) -> Stack:
    from ecpn_jax.samples.reading import read_sample  # labels alone are measured sooner without its imports

    return read_sample(sample_of(record)).stack


def drawn_findings(origin: Origin, path: Path, drawn: Truth, mask: np.ndarray | None = None) -> Findings:
    """Labels from a file. What it leaves unlabelled, or has outside the mask, is no grain."""
    labels = np.maximum(drawn.labels, 0, out=drawn.labels)
    may_have_classes = drawn.classes or path.suffix.lower() == ".geojson"
    naming = naming_of_outlines(labels, drawn.classes) if may_have_classes else None
    if mask is not None:
        labels *= mask
    origin = replace(origin, details=origin.details | {READ_AS: str(drawn.kind)})
    return Findings(origin, labels, mask, naming=naming)


def reopened(record: Record, path: Path, kind: StatedKind) -> Findings:
    """The labels in `path`, with all else from the folder, so that the images may be long gone."""
    findings = redrawn(record, path, kind, folder_mask(record), backdrop_of(record))
    is_deleted = pores_have_changed(record)
    if (record.folder / PORES).exists() or not record.frames or (record.has_fabric and not is_deleted):
        return replace(findings, pores=folder_pores(record))
    try:
        found = with_found_pores(findings, stack_of(record))
    except EcpnError as error:
        if is_deleted:
            raise EcpnError(
                f"{record.folder / PORES}: was deleted, and pores cannot be found again: {error}"
            ) from None
        return findings
    return replace(found, mask=findings.mask) if own_mask_file(record) else found


def backdrop_of(record: Record) -> list[np.ndarray]:
    previews = find_previews(record.folder) if record.picture_marks else []
    return [read_image(picture)[0] for picture, _ in previews[:1]]


def redrawn(
    record: Record, path: Path, kind: StatedKind, mask: np.ndarray | None, backdrop: Sequence[np.ndarray]
) -> Findings:
    """The labels in `path`, in place of the record's. Grains that are unchanged keep their facts."""
    checksum = checksum_with_siblings(path)
    is_measured = record.accounts_for(path)
    if kind == "auto" and is_measured and path.name not in EXPORTS:
        kind = _STATED_KINDS.get(record.details.get(READ_AS), kind)  # the user may have had to say
    drawn = read_truth(path, kind, record, next(iter(backdrop), None), image=record.own_name)
    findings = drawn_findings(replace(record, corrected=True), path, drawn, mask)
    origin = back_at_start(record, path, checksum) or (record if is_measured else findings.origin)
    return replace(
        findings, origin=origin, facts=read_facts(record), backdrop=backdrop, drawn_checksum=checksum
    )


def keep_correction(found: Findings, folder: Path) -> tuple[Findings, Path | None]:
    """A method's findings, with the labels that a person has corrected or checked in place of its own.

    Returns them with the file that holds those, or as they were with None.
    """
    earlier = read_record(folder)
    if not earlier or not (correction := own_labels_file(earlier)):
        return found, None
    if not earlier.fits(found.origin):
        work = "corrections made" if correction_in(earlier) else "labels that you checked"
        raise EcpnError(f"{folder}: holds {work} on another image; move it away to segment this one")
    drawn = redrawn(earlier, correction, "auto", found.mask, found.backdrop)
    origin = replace(
        found.origin,
        corrected=drawn.origin.corrected,
        settings=earlier.settings,
        details=drawn.origin.details,
    )
    # The correction is read by the orientation that it was drawn in.
    origin = replace(origin, orientation=earlier.orientation, labels_checksum=earlier.labels_checksum)
    kept = replace(found, origin=origin, labels=drawn.labels, facts=drawn.facts)
    return replace(kept, drawn_checksum=drawn.drawn_checksum, naming=drawn.naming), correction
