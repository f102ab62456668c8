"""Many samples at once, each in a worker process. This process keeps the device, and runs their tiles.

Threads would not do: over a third of a sample's work holds Python's global lock.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future

import numpy as np

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure
from ecpn_jax.errors import EcpnError
from ecpn_jax.machine import usable_cores
from ecpn_jax.results.output import Outcome
from ecpn_jax.workers import Processes, WorkerDiedError, affordable_workers

# Without an accelerator, the network needs most of the cores.
_CPU_CORES_PER_WORKER = 2
# Less work than this would not repay a worker's start.
_LEAST_PIXELS_PER_WORKER = 2_000_000
_BYTES_PER_PIXEL = 40
_JOBS_AHEAD_PER_WORKER = 4


def worker_count(jobs: Sequence[Job], options: Options) -> int:
    """Fewer than 2 means none. The other methods have no network to share, so they get none."""
    if options.method.name != "ecpn":
        return 0
    if options.workers:
        return min(options.workers, len(jobs))
    pixels = [job.pixels for job in jobs]
    affordable = affordable_workers(_BYTES_PER_PIXEL * max(pixels))
    if (most := min(len(jobs), sum(pixels) // _LEAST_PIXELS_PER_WORKER, affordable)) < 2:
        return most
    from ecpn_jax.inference.network import has_accelerator

    return most if has_accelerator() else min(most, usable_cores() // _CPU_CORES_PER_WORKER)


def in_workers(jobs: Sequence[Job], options: Options, count: int) -> Iterator[Outcome]:
    """In the jobs' order. If the caller stops early the workers are killed, which leaves a folder sound."""
    from ecpn_jax.batch.worker import do_job
    from ecpn_jax.segmenters.ecpn import EcpnSegmenter

    segmenter = options.method.load()
    assert isinstance(segmenter, EcpnSegmenter)
    network, asked = segmenter.network, deque[tuple[Job, Future[Outcome]]]()

    def run_network(frames: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        return np.asarray(network.run(frames, ramps))[: len(frames)]

    with Processes(count, answer=run_network) as workers:
        for job in jobs:
            asked.append((job, workers.submit(do_job, job, options, segmenter.weights, network.batch)))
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
