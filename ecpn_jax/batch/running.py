"""Work through a plan: one thread reads ahead and one writes behind, while the caller's thread segments."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options, Plan, plan_batch
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.layout import RECORD
from ecpn_jax.pipeline.result import measure
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.report.joining import join_results
from ecpn_jax.results.extinction_images import EXTINCTION_IMAGES, MAX_IMAGE, encode_extinction_images
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import Outcome, forget_failures, note_failure, open_output
from ecpn_jax.results.reopening import keep_correction
from ecpn_jax.results.writing import write_folder
from ecpn_jax.samples.reading import Reading, read_sample

# Over all its frames. A larger sample has the memory to itself.
_MOST_OVERLAPPED_PIXELS = 150_000_000


def segment_all(
    paths: Iterable[Path | str], out: Path | str, options: Options | None = None
) -> list[Outcome]:
    """What `ecpn segment` does, without printing. A sample that fails is an outcome, not an exception."""
    return list(run_batch(plan_batch(paths, out, options)))


def run_batch(plan: Plan) -> Iterator[Outcome]:
    """Each sample's outcome as it is known. The summary and the report follow the last, unless sharded."""
    open_output(plan.out)
    waiting = []
    for job in plan.jobs:
        try:
            if job.sample.problem:
                raise EcpnError(job.sample.problem)
            if _is_done(job, plan.options):
                yield Outcome(job.sample.name, "up to date")
            else:
                waiting.append(job)
        except (EcpnError, OSError) as error:
            yield _failure(job, error)
    for jobs in _runs_that_fit_together(waiting):
        yield from _overlapped(jobs, plan.options)
    if plan.options.shard[1] == 1:
        forget_failures(plan.out, keep={job.sample.name for job in plan.jobs})
        join_results(plan.out)


def _is_done(job: Job, options: Options) -> bool:
    wants_extinction = options.maps and job.sample.frames[-1].role.light == "crossed"
    return (not wants_extinction or (job.folder / MAX_IMAGE).exists()) and job.is_up_to_date()


def _runs_that_fit_together(jobs: Sequence[Job]) -> list[list[Job]]:
    def is_large(job: Job) -> bool:
        return sum(math.prod(frame.part.shape) for frame in job.sample.frames) > _MOST_OVERLAPPED_PIXELS

    small = [job for job in jobs if not is_large(job)]
    return [small] * bool(small) + [[job] for job in jobs if is_large(job)]


def _overlapped(jobs: Sequence[Job], options: Options) -> Iterator[Outcome]:
    """Holds three samples at most: one being read, one being segmented and one being written."""
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
        reads = deque([reader.submit(_read, jobs[0])])
        writes = deque[Future[Outcome]]()
        options.method.load()
        for index, job in enumerate(jobs):
            reads.extend(reader.submit(_read, ahead) for ahead in jobs[index + 1 : index + 2])
            try:
                reading = reads.popleft().result()
                writes.append(writer.submit(_write, job, reading, find_grains(reading, job.method), options))
                del reading
            except Exception as error:  # whatever one sample does, the rest must finish
                writes.append(writer.submit(_failure, job, error))
            while len(writes) > 1:
                yield writes.popleft().result()
        yield writes.popleft().result()


def _read(job: Job) -> Reading:
    _ = job.fingerprint  # before decoding, so that a file that changes meanwhile is redone next time
    return read_sample(job.sample)


def _write(job: Job, reading: Reading, found: Findings, options: Options) -> Outcome:
    try:
        findings, correction = keep_correction(found, job.folder)
        analysis = measure(findings, job.conventions).analysis
        for name in EXTINCTION_IMAGES if (job.folder / RECORD).exists() else ():
            (job.folder / name).unlink(missing_ok=True)
        record = write_folder(
            job.folder, findings, analysis, fingerprint=job.fingerprint, drawn_in=correction
        )
        for name, content in encode_extinction_images(reading.stack) if options.maps else ():
            write_whole(job.folder / name, content)
    except Exception as error:
        return _failure(job, error)
    return Outcome(job.sample.name, "written", record)


def _failure(job: Job, error: Exception) -> Outcome:
    message = str(error)
    if not isinstance(error, EcpnError):
        cause = "not enough memory" if isinstance(error, MemoryError) else type(error).__name__
        message = f"{job.sample.files[0]}: {cause}: {message}".splitlines()[0]
    return note_failure(job.out, job.sample.name, message)
