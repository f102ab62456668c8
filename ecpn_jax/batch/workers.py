"""Several samples at once, which share this process's network.

Two threads keep a few cores busy. More need processes: over a third of a sample's work holds Python's lock.
"""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure
from ecpn_jax.errors import EcpnError
from ecpn_jax.machine import usable_cores
from ecpn_jax.results.output import Outcome
from ecpn_jax.workers import Processes, Threads, WorkerDiedError, affordable_workers, ask_parent

if TYPE_CHECKING:
    from ecpn_jax.segmenters.ecpn import EcpnSegmenter

# Without an accelerator, the network needs most of the cores.
_CPU_CORES_PER_WORKER = 2
# Less work than this would not repay a worker's start.
_LEAST_PIXELS_PER_WORKER = 2_000_000
_BYTES_PER_PIXEL = 40
_JOBS_AHEAD_PER_WORKER, _THREADS = 4, 2


def worker_count(jobs: Sequence[Job], options: Options) -> int:
    """Fewer than 2 means none. The other methods have no network to share, so they get none."""
    if options.method.name != "ecpn":
        return 0
    if options.workers:
        return min(options.workers, len(jobs))
    repaid = sum(job.pixels for job in jobs) // _LEAST_PIXELS_PER_WORKER
    if (most := min(len(jobs), repaid, _affordable(jobs))) < 2:
        return most
    from ecpn_jax.inference.network import has_accelerator

    return most if has_accelerator() else min(most, usable_cores() // _CPU_CORES_PER_WORKER)


def suits_threads(jobs: Sequence[Job], options: Options) -> bool:
    if options.workers or min(len(jobs), _affordable(jobs)) < _THREADS:
        return False
    return hasattr(options.method.load(), "network")


def in_workers(jobs: Sequence[Job], options: Options, count: int) -> Iterator[Outcome]:
    """In the jobs' order. If the caller stops early the workers are killed, which leaves a folder sound."""
    segmenter = _loaded(options)
    network = segmenter.network

    def run_network(frames: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        return np.asarray(network.run(frames, ramps))[: len(frames)]

    remote = replace(segmenter, network=network._replace(run=ask_parent, at_once=1))
    with Processes(count, answer=run_network) as workers:
        yield from _outcomes(workers, count, jobs, options, remote)


def in_threads(jobs: Sequence[Job], options: Options) -> Iterator[Outcome]:
    """In the jobs' order. If the caller stops early, each thread ends at its next tile."""
    segmenter, stopped = _loaded(options), threading.Event()

    def run_network(frames: np.ndarray, ramps: np.ndarray) -> ArrayLike:
        if stopped.is_set():
            raise SystemExit  # no Exception, for the sample has not failed
        return segmenter.network.run(frames, ramps)

    stoppable = replace(segmenter, network=segmenter.network._replace(run=run_network))
    with Threads(_THREADS) as threads:
        try:
            yield from _outcomes(threads, _THREADS, jobs, options, stoppable)
        finally:
            stopped.set()


def _affordable(jobs: Sequence[Job]) -> int:
    return affordable_workers(_BYTES_PER_PIXEL * max(job.pixels for job in jobs))


def _loaded(options: Options) -> "EcpnSegmenter":
    return cast("EcpnSegmenter", options.method.load())


def _outcomes(
    workers: Executor, count: int, jobs: Sequence[Job], options: Options, segmenter: "EcpnSegmenter"
) -> Iterator[Outcome]:
    from ecpn_jax.batch.worker import do_job

    asked = deque[tuple[Job, Future[Outcome]]]()
    for job in jobs:
        asked.append((job, workers.submit(do_job, job, options, segmenter.weights, segmenter.network)))
        if len(asked) == _JOBS_AHEAD_PER_WORKER * count:
            yield _outcome(*asked.popleft())
    while asked:
        yield _outcome(*asked.popleft())


def _outcome(job: Job, asked: Future[Outcome]) -> Outcome:
    try:
        return asked.result()
    except WorkerDiedError as error:
        return failure(job, EcpnError(f"{job.sample.files[0]}: {error}"))
    except Exception as error:  # whatever one sample does, the rest must finish
        return failure(job, error)
