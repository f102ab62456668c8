"""Work through a plan, in worker processes where they pay, and otherwise in threads."""

import contextlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ecpn_jax.batch.earlier_work import (
    follow_picture,
    is_corrected_on_another_grid,
    measure_on_its_own_grid,
)
from ecpn_jax.batch.folders import settled_in_output
from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options, Plan, plan_batch
from ecpn_jax.batch.steps import failure, read_job, write_job
from ecpn_jax.batch.workers import in_threads, in_workers, suits_threads, worker_count
from ecpn_jax.errors import EcpnError
from ecpn_jax.layout import MAX_IMAGE
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.report.comparisons import store_counts
from ecpn_jax.report.joining import join_results
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.moving import retire_doubles
from ecpn_jax.results.output import Outcome, forget_failures
from ecpn_jax.results.records import read_record
from ecpn_jax.results.rulings import explain_overruling

# Over all its frames. A larger sample has the memory to itself.
_MOST_OVERLAPPED_PIXELS = 150_000_000


def segment_all(
    paths: Iterable[Path | str], out: Path | str, options: Options | None = None
) -> list[Outcome]:
    """What `ecpn segment` does, without printing. A sample that fails is an outcome, not an exception."""
    return list(run_batch(plan_batch(paths, out, options)))


def run_batch(plan: Plan) -> Iterator[Outcome]:
    """Each sample's outcome as it is known. The summary and the report follow the last, unless sharded."""
    open_results(plan.out)
    plan.groupings.save()
    jobs, waiting = _in_their_folders(plan), []
    for job in jobs:
        try:
            if outcome := _without_segmenting(job, plan.options):
                yield outcome
            else:
                waiting.append(job)
        except (EcpnError, OSError) as error:
            yield failure(job, error)
    pictures = set()
    for run in _runs_that_fit_together(waiting):
        with contextlib.closing(_segmented(run, plan.options)) as outcomes:
            for outcome in outcomes:
                if outcome.record and outcome.record.pixels_checksum:
                    pictures.add(outcome.record.pixels_checksum)
                yield outcome
    if plan.options.shard[1] == 1:
        retire_doubles(plan.out, pictures)
        forget_failures(plan.out, keep={job.sample.name for job in jobs})
        join_results(plan.out, plan.counts)
    elif plan.counts:
        store_counts(plan.out, plan.counts)


def _in_their_folders(plan: Plan) -> list[Job]:
    """The folders are decided anew, as another shard may have been moving some during the planning."""
    index, count = plan.options.shard
    names = settled_in_output(plan.samples, plan.out)
    share = list(zip(plan.samples, names, strict=True))[index - 1 :: count]
    return [
        replace(job, sample=replace(job.sample, name=name), sample_name=found.name)
        for job, (found, name) in zip(plan.jobs, share, strict=True)
    ]


def _without_segmenting(job: Job, options: Options) -> Outcome | None:
    """None if the sample needs the method."""
    sample = job.sample
    if sample.problem:
        raise EcpnError(sample.problem)
    if read_record(job.folder) is None:
        return None
    _ = job.fingerprint  # which takes long, so not under the lock
    with sample_lock(job.folder):
        if (record := read_record(job.folder)) is None:
            return None
        record = job.point_at_files(follow_picture(sample, record))
        wants_extinction = options.maps and sample.frames[-1].role.light == "crossed"
        if (not wants_extinction or (job.folder / MAX_IMAGE).exists()) and job.is_up_to_date():
            explain_overruling(record, job.given_scale)
            return Outcome(sample.name, "up to date")
        if not is_corrected_on_another_grid(sample, record):
            return None
        return Outcome(sample.name, "written", measure_on_its_own_grid(job, record))


def _runs_that_fit_together(jobs: Sequence[Job]) -> list[list[Job]]:
    small = [job for job in jobs if job.pixels <= _MOST_OVERLAPPED_PIXELS]
    return [small] * bool(small) + [[job] for job in jobs if job.pixels > _MOST_OVERLAPPED_PIXELS]


def _segmented(jobs: Sequence[Job], options: Options) -> Generator[Outcome, None, None]:
    if (count := worker_count(jobs, options)) > 1:
        yield from in_workers(jobs, options, count)
    else:
        yield from (in_threads if suits_threads(jobs, options) else _overlapped)(jobs, options)


def _overlapped(jobs: Sequence[Job], options: Options) -> Iterator[Outcome]:
    """Holds three samples at most: one thread reads ahead and one writes behind, while this one segments."""
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
        reads = deque([reader.submit(read_job, jobs[0])])
        writes = deque[Future[Outcome]]()
        options.method.load()
        for index, job in enumerate(jobs):
            reads.extend(reader.submit(read_job, ahead) for ahead in jobs[index + 1 : index + 2])
            try:
                read = reads.popleft().result()
                writes.append(
                    writer.submit(write_job, job, read, find_grains(read.reading, job.method), options)
                )
                del read
            except Exception as error:  # whatever one sample does, the rest must finish
                writes.append(writer.submit(failure, job, error))
            while len(writes) > 1:
                yield writes.popleft().result()
        yield writes.popleft().result()
