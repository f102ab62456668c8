"""Threads, and worker processes for work that holds Python's lock.

Each process is a fresh interpreter on the end of two pipes. So JAX is never forked, the caller's script needs
no `__main__` guard, and a worker whose parent has gone reads the end of its input and leaves.
"""

from ecpn_jax.workers.executors import Processes, Threads, WorkerDiedError, affordable_workers
from ecpn_jax.workers.serving import ask_parent

__all__ = ["Processes", "Threads", "WorkerDiedError", "affordable_workers", "ask_parent"]
