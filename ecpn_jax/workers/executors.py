"""The parent's side: executors that stop promptly, and how many workers the machine affords."""

import contextlib
import functools
import logging
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ecpn_jax.errors import EcpnError
from ecpn_jax.machine import usable_cores, usable_memory_bytes
from ecpn_jax.workers.channel import Channel, Question

Result = TypeVar("Result")

# A scheduler signals all of a job's processes, and it is for the parent to decide when to stop.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "signal.signal(signal.SIGTERM, signal.SIG_IGN);"
    "from ecpn_jax.workers.serving import serve; serve()"
)
_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Without these, glibc hands back each large array's pages, only to fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
}
_IDLE_WORKER_BYTES = 500_000_000


class WorkerDiedError(EcpnError):
    """The job's process ended before the job did."""


def affordable_workers(job_bytes: int = 0) -> int:
    """One for each core that this process may use, as far as half of the memory goes."""
    return max(1, min(usable_cores(), usable_memory_bytes() // 2 // (_IDLE_WORKER_BYTES + job_bytes)))


class Threads(ThreadPoolExecutor):
    """Leaving it drops the jobs that have not begun."""

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)


class Processes(Executor):
    """Jobs and results must be picklable. Leaving it drops all jobs that are not done.

    What a job logs is logged here when it ends. A process that dies costs only its own job.

    Args:
      answer: serves the jobs' calls of `ask_parent`, in one thread for each process.
    """

    def __init__(self, count: int, answer: Callable[..., Any] | None = None) -> None:
        self._workers = [_Worker(answer) for _ in range(count)]
        self._threads, self._idle = ThreadPoolExecutor(count or 1), queue.SimpleQueue[_Worker]()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, job: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._delegate, functools.partial(job, *args, **kwargs))

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.dismiss()
        self._threads.shutdown()
        for worker in self._workers:
            worker.end_process()

    def _delegate(self, job: Callable[[], Result]) -> Result:
        worker = self._idle.get()
        try:
            return worker.do(job)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, answer: Callable[..., Any] | None) -> None:
        self._answer, self._process = answer, _started_process()
        self._lock, self._is_dismissed = threading.Lock(), False

    def do(self, job: Callable[[], Result]) -> Result:
        channel = self._channel()
        try:
            channel.send(job)
            while isinstance(message := channel.receive(), Question):
                assert self._answer
                channel.send(self._answer(*message.arguments))
        except Exception as error:
            self.end_process()  # it may be waiting for the rest of a message
            if isinstance(error, ConnectionError):
                raise WorkerDiedError("a worker process has ended; memory may have run out") from None
            raise
        for record in message.logged:
            if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                logger.handle(record)
        if message.error:
            raise message.error
        return message.result

    def dismiss(self) -> None:
        """For good, and from any thread."""
        with self._lock:
            self._is_dismissed = True
            self._process.kill()

    def end_process(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:  # closes its pipes
            pass
        self._process.wait()

    def _channel(self) -> Channel:
        """To a new process, if the last has ended."""
        with self._lock:
            if self._process.poll() is not None and not self._is_dismissed:
                self.end_process()
                self._process = _started_process()
        assert self._process.stdout and self._process.stdin
        return Channel(self._process.stdout, self._process.stdin)


def _started_process() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # out of reach of Ctrl-C
    )
