"""The steps of one job before and after it is segmented, in whichever thread or process."""

from dataclasses import replace
from typing import NamedTuple

from ecpn_jax.batch.earlier_work import (
    sample_to_read,
    within_latest_mask,
)
from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options
from ecpn_jax.errors import EcpnError
from ecpn_jax.pipeline.storing import measure_into
from ecpn_jax.results.extinction_images import encode_extinction_images
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.output import Outcome, note_failure
from ecpn_jax.results.records import read_record
from ecpn_jax.results.reopening import keep_correction
from ecpn_jax.results.rulings import has_own_scale
from ecpn_jax.samples.reading import Reading, origin_from_headers, read_sample
from ecpn_jax.scale import NoScaleError, Scale


class Read(NamedTuple):
    reading: Reading
    has_own_mask: bool
    is_scale_given: bool


def read_job(job: Job) -> Read:
    _ = job.fingerprint  # before decoding, so that a file that changes meanwhile is redone next time
    sample = sample_to_read(job)
    try:
        return Read(read_sample(sample), sample.mask_is_final, is_scale_given=job.given_scale is not None)
    except NoScaleError:
        if not has_own_scale(read_record(job.folder), origin_from_headers(sample)):
            raise
    return Read(read_sample(replace(sample, scale=Scale())), sample.mask_is_final, is_scale_given=False)


def write_job(job: Job, read: Read, found: Findings, options: Options) -> Outcome:
    try:
        with sample_lock(job.folder):
            masked = within_latest_mask(found, job, had_own_mask=read.has_own_mask)
            findings, correction = keep_correction(masked, job.folder)
            record = measure_into(
                job.folder,
                replace(findings, is_scale_given=read.is_scale_given),
                job.conventions,
                fingerprint=job.fingerprint if masked is found else None,
                drawn_in=correction,
                extinction_images=encode_extinction_images(read.reading.stack) if options.maps else (),
            )
            record = job.point_at_files(record)
    except Exception as error:
        return failure(job, error)
    return Outcome(job.sample.name, "written", record)


def failure(job: Job, error: Exception) -> Outcome:
    message = str(error)
    if not isinstance(error, EcpnError):
        cause = "not enough memory" if isinstance(error, MemoryError) else type(error).__name__
        message = f"{job.sample.files[0]}: {cause}: {message}".splitlines()[0]
    return note_failure(job.out, job.sample.name, message)
