"""What a person's labels and mask mean for a sample that is to be segmented again."""

from dataclasses import replace

from ecpn_jax.batch.jobs import Job
from ecpn_jax.errors import EcpnError
from ecpn_jax.pipeline.storing import measure_into
from ecpn_jax.results.corrections import holds_work, latest_labels, own_labels_file
from ecpn_jax.results.decisions import undecided
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.moving import with_source
from ecpn_jax.results.notes import note
from ecpn_jax.results.own_masks import (
    explain_wider_mask,
    folder_mask,
    mask_has_changed,
    own_mask_file,
    within_folder_mask,
)
from ecpn_jax.results.records import Record, amend_record, read_record
from ecpn_jax.results.reopening import reopened
from ecpn_jax.results.rescaling import rescaling_of
from ecpn_jax.samples.reading import origin_from_headers, pixels_checksum
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.stated_scales import scale_in_metadata
from ecpn_jax.scale import Clue, Scale

_FEW_PIXELS = 8


def follow_picture(sample: Sample, record: Record) -> Record:
    """Point a person's work at the frame that has its pixels, if their file has other bytes by now."""
    if not record.pixels_checksum:
        return record
    first, now = record.frames[0], origin_from_headers(sample)
    if record.mark_of(first) in map(now.mark_of, now.frames) or not holds_work(record):
        return record
    for frame in now.frames:
        if pixels_checksum(frame.path, frame.part) == record.pixels_checksum:
            others = with_source(record, first.path, frame.path, now.sources[frame.path])
            amend_record(
                followed := replace(others, frames=(frame._replace(role=first.role), *others.frames))
            )
            return followed
    return record


def sample_to_read(job: Job) -> Sample:
    """With the mask that a person has drawn for it, if there is one."""
    with sample_lock(job.folder):
        sample, record = job.sample, read_record(job.folder)
        if record and own_mask_file(record) and record.fits(origin_from_headers(sample)):
            if isinstance(sample.scale, Clue) and not undecided(record).gauge:
                rescaling_of(record, sample.scale, sample)  # which adds what it finds to their mask
            return replace(sample, mask=folder_mask(record), mask_is_final=True)
    return sample


def within_latest_mask(found: Findings, job: Job, *, had_own_mask: bool) -> Findings:
    """The very same findings, unless a person has changed the mask while they were being found."""
    record = read_record(job.folder)
    if record and record.fits(found.origin) and (had_own_mask or own_mask_file(record)):
        return within_folder_mask(found, record)
    return found


def is_corrected_on_another_grid(sample: Sample, record: Record) -> bool:
    """As when a plane-light frame was added. Labels of an altogether different image do not count."""
    is_same_field = any(record.sources[frame.path] in sample.checksums.values() for frame in record.frames)
    return (
        is_same_field and not record.fits(origin_from_headers(sample)) and own_labels_file(record) is not None
    )


def measure_on_its_own_grid(job: Job, record: Record) -> Record:
    """The labels stay with the frames and mask that they were drawn with."""
    scale = _given_scale(job.sample, undecided(record))
    first, *others = record.frames
    remaining = [frame for frame in others if record.is_unchanged(frame.path)]
    record, has_new_mask = replace(record, frames=(first, *remaining)), mask_has_changed(record)
    findings = reopened(undecided(record).with_scale(scale), labels := latest_labels(record), "auto")
    findings = replace(findings, is_scale_given=scale is not None)
    written = measure_into(
        job.folder, findings, job.conventions, fingerprint=job.fingerprint, drawn_in=labels
    )
    if has_new_mask:
        explain_wider_mask(findings.mask, record)
    lost = "" if record.is_unchanged(first.path) else "; training needs that file back as it was"
    kept = "mask" if scale else "scale and mask"
    note(job.folder, f"your labels stay on {first.path.name}, with the {kept} that they had{lost}")
    return written


def _given_scale(sample: Sample, record: Record) -> Scale | None:
    """The typed or tabled size. It is of the sample's first frame, and must hold for the record's."""
    scale = sample.scale
    if not isinstance(scale, Scale) or scale == scale_in_metadata(sample):
        return None
    if scale.pixel_size_mm != record.pixel_size_mm and not _has_pixels_of_one_size(sample, record):
        raise EcpnError(
            f"{record.folder}: your labels lie on a grid of {record.frames[0].path.name} whose pixels may "
            f"not be the size that was given; give their size to `ecpn measure` with this "
            "folder, or move it away to segment afresh"
        )
    return scale


def _has_pixels_of_one_size(sample: Sample, record: Record) -> bool:
    """A frame that is merely cropped keeps about its height or its width."""
    now = origin_from_headers(sample)
    least_change_px = min(abs(new - old) for new, old in zip(now.shape, record.shape, strict=True))
    return least_change_px <= _FEW_PIXELS and now.unstretched == record.unstretched
