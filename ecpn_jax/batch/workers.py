"""Many samples at once, each in a worker process. This process keeps the device, and runs their tiles.

Threads would not do: over a third of a sample's work holds Python's global lock. The workers are started as
a module of their own, so a caller's script is not imported again and needs no `__main__` guard.
"""

import contextlib
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.machine import usable_cores, usable_memory_bytes
from ecpn_jax.batch.messages import Brief, Channel, Tiles
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure
from ecpn_jax.errors import EcpnError
from ecpn_jax.results.notes import NOTES
from ecpn_jax.results.output import Outcome

if TYPE_CHECKING:
    from ecpn_jax.inference.tiling import Network

# Without an accelerator, the network needs most of the cores.
_CPU_CORES_PER_WORKER = 2
# Less work than this would not repay a worker's start.
_LEAST_PIXELS_PER_WORKER = 2_000_000
_WORKER_BYTES, _BYTES_PER_PIXEL, _MEMORY_SHARE = 400_000_000, 40, 0.5
_JOBS_AHEAD_PER_WORKER = 4
_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # So that glibc keeps a photo's arrays for the next, and need not fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 27),
}


def worker_count(jobs: Sequence[Job], options: Options) -> int:
    """Fewer than 2 means none. The other methods have no network to share, so they get none."""
    if options.method.name != "ecpn":
        return 0
    if options.workers:
        return min(options.workers, len(jobs))
    pixels = [job.pixels for job in jobs]
    by_memory = int(_MEMORY_SHARE * usable_memory_bytes()) // (_WORKER_BYTES + _BYTES_PER_PIXEL * max(pixels))
    if (most := min(len(jobs), sum(pixels) // _LEAST_PIXELS_PER_WORKER, by_memory)) < 2:
        return most
    from ecpn_jax.inference.network import has_accelerator

    return min(most, usable_cores() // (1 if has_accelerator() else _CPU_CORES_PER_WORKER))


def in_workers(jobs: Sequence[Job], options: Options, count: int) -> Iterator[Outcome]:
    """In the jobs' order. If the caller stops early the workers are killed, which leaves a folder sound."""
    from ecpn_jax.segmenters.ecpn import EcpnSegmenter

    segmenter = options.method.load()
    assert isinstance(segmenter, EcpnSegmenter)
    brief = Brief(options, segmenter.weights, segmenter.network.batch)
    workers, idle = [_Worker(brief, segmenter.network) for _ in range(count)], queue.SimpleQueue[_Worker]()
    for worker in workers:
        idle.put(worker)

    def outcome(job: Job) -> Outcome:
        worker = idle.get()
        try:
            return worker.do(job)
        finally:
            idle.put(worker)

    threads, asked = ThreadPoolExecutor(count), deque[Future[Outcome]]()
    try:
        for job in jobs:
            asked.append(threads.submit(outcome, job))
            if len(asked) == _JOBS_AHEAD_PER_WORKER * count:
                yield asked.popleft().result()
        yield from (future.result() for future in asked)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.dismiss()
        threads.shutdown()
        for worker in workers:
            worker.end_process()


class _Worker:
    """Its process starts with its first job, and anew after one that has ended it."""

    def __init__(self, brief: Brief, network: "Network") -> None:
        self._brief, self._network = brief, network
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._is_dismissed = threading.Lock(), False

    def do(self, job: Job) -> Outcome:
        try:
            return self._attend(job)
        except Exception as error:  # whatever one sample does, the rest must finish
            self.end_process()
            if self._is_dismissed:
                raise
            if isinstance(error, ConnectionError):
                error = EcpnError(f"{job.sample.files[0]}: its worker died, perhaps for lack of memory")
            return failure(job, error)

    def dismiss(self) -> None:
        """From any thread. A job under way raises, and is not noted as failed."""
        with self._lock:
            self._is_dismissed = True
            if self._process:
                self._process.kill()

    def end_process(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError):
                process.communicate()

    def _attend(self, job: Job) -> Outcome:
        channel = self._channel()
        channel.send(job)
        while not isinstance(message := channel.receive(), Outcome):
            if isinstance(message, Tiles):
                channel.send(np.asarray(self._network.run(*message))[: len(message.frames)])
            else:
                NOTES.warning("%s", message)
        return message

    def _channel(self) -> Channel:
        with self._lock:
            if self._is_dismissed:
                raise ConnectionError
            is_new = self._process is None
            process = self._process = self._process or _started_process()
        assert process.stdout and process.stdin
        channel = Channel(process.stdout, process.stdin)
        if is_new:
            channel.send(self._brief)
        return channel


def _started_process() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ecpn_jax.batch.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # out of reach of Ctrl-C
    )
