"""Worker processes for work that holds Python's lock.

Each is a fresh interpreter on the end of two pipes. So JAX is never forked, the caller's script is not run
again, and a worker whose parent has gone reads the end of its input and leaves.
"""

import contextlib
import functools
import logging
import logging.handlers
import os
import pickle
import queue
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ecpn_jax.errors import EcpnError
from ecpn_jax.machine import usable_cores, usable_memory_bytes

Result = TypeVar("Result")

# A scheduler signals all of a job's processes, and it is for the parent to decide when to stop.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "signal.signal(signal.SIGTERM, signal.SIG_IGN);"
    f"from {__name__} import _serve; _serve()"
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


def affordable_workers(job_bytes: int = 0) -> int:
    """One for each core that this process may use, as far as half of the memory goes."""
    return max(1, min(usable_cores(), usable_memory_bytes() // 2 // (_IDLE_WORKER_BYTES + job_bytes)))


class Threads(ThreadPoolExecutor):
    """Leaving it drops the jobs that have not begun."""

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)


class Processes(Executor):
    """Jobs and results must be picklable. Leaving it drops all jobs that are not done."""

    def __init__(self, count: int) -> None:
        environment = (
            os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        )
        command, pipe = [sys.executable, "-P", "-c", _PROGRAM], subprocess.PIPE
        self._workers = [
            subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
            for _ in range(count)
        ]
        self._threads, self._idle = ThreadPoolExecutor(count or 1), queue.SimpleQueue[subprocess.Popen]()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, job: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._delegate, pickle.dumps((job, args, kwargs)))

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            with contextlib.suppress(OSError), worker:  # closes its pipes, and waits for it
                pass

    def _delegate(self, message: bytes) -> Any:
        worker = self._idle.get()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(message)
            worker.stdin.flush()
            result, error, records = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise EcpnError("a process that prepares the data has ended; memory may have run out") from None
        finally:
            self._idle.put(worker)
        for record in records:
            logging.getLogger(record.name).handle(record)
        if error:
            raise error
        return result


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the answers
    logged = queue.SimpleQueue[logging.LogRecord]()
    logging.getLogger().addHandler(logging.handlers.QueueHandler(logged))
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), answers:  # the parent has gone
        while True:
            job, args, kwargs = pickle.load(sys.stdin.buffer)
            outcome = _outcome(functools.partial(job, *args, **kwargs))
            pickle.dump((*outcome, [logged.get() for _ in range(logged.qsize())]), answers, protocol=5)
            answers.flush()


def _outcome(job: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return job(), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error
