"""What a person's labels and mask mean for a sample that is to be segmented again."""

from dataclasses import replace
from pathlib import Path

from ecpn_jax.batch.jobs import Job
from ecpn_jax.io.files import checksum
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.pipeline.result import measure
from ecpn_jax.results.claims import Piece
from ecpn_jax.results.corrections import correction_in, latest_labels
from ecpn_jax.results.notes import note
from ecpn_jax.results.own_masks import explain_wider_mask, mask_has_changed, own_mask_file
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.results.reopening import reopened
from ecpn_jax.results.writing import write_folder
from ecpn_jax.samples.sample import Sample


def sample_to_read(job: Job) -> Sample:
    """With the mask that a person has drawn for it, if there is one."""
    sample, record = job.sample, read_record(job.folder)
    if record and (mask := own_mask_file(record)) and _has_same_grid(sample, record):
        return replace(sample, mask=mask, mask_is_final=True)
    return sample


def is_corrected_on_another_grid(sample: Sample, record: Record) -> bool:
    """As when a plane-light frame was added. Labels of an altogether different image do not count."""
    is_same_field = any(record.sources[frame.path] in sample.checksums.values() for frame in record.frames)
    return is_same_field and not _has_same_grid(sample, record) and correction_in(record) is not None


def measure_on_its_own_grid(job: Job, record: Record) -> Record:
    """The labels stay with the frames, mask and scale that they were drawn with."""
    first, *others = record.frames
    remaining = [frame for frame in others if _is_unchanged(frame.path, record)]
    record, has_new_mask = replace(record, frames=(first, *remaining)), mask_has_changed(record)
    findings = reopened(record, labels := latest_labels(record), "auto")
    analysis = measure(findings, job.conventions).analysis
    written = write_folder(job.folder, findings, analysis, fingerprint=job.fingerprint, drawn_in=labels)
    if has_new_mask:
        explain_wider_mask(findings.mask, record)
    lost = "" if _is_unchanged(first.path, record) else "; training needs that file back as it was"
    note(job.folder, f"your labels stay on {first.path.name}, with the scale and mask that they had{lost}")
    return written


def _is_unchanged(path: Path, record: Record) -> bool:
    return path.is_file() and checksum(path) == record.sources[path]


def _has_same_grid(sample: Sample, record: Record) -> bool:
    path, part, _ = sample.frames[0]
    if record.image_checksum not in (None, sample.checksums[path.resolve()]):
        return False
    if record.frames and not Piece(*record.frames[0][:2]).is_same_part(Piece(path, part)):
        return False
    grid, _ = read_grid(path, part.shape)
    return (grid.shape, grid.unstretched is None) == (record.shape, record.unstretched is None)
