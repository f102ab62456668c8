"""Ctrl-C and SIGTERM as a request to save and stop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

_STEPS_BETWEEN_VOTES = 10


def take_back_sigterm() -> None:
    """`jax.distributed.initialize` gives it to a handler that only notes it, behind Python's back."""
    if _in_main_thread():
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)


@contextlib.contextmanager
def stop_requests() -> Iterator[Callable[[int], bool]]:
    """Yields `should_stop(step)`, which all processes answer alike. A second Ctrl-C stops at once."""
    asked = threading.Event()

    def ask(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def should_stop(step: int) -> bool:
        if jax.process_count() == 1:
            return asked.is_set()
        return step % _STEPS_BETWEEN_VOTES == 0 and bool(
            multihost_utils.process_allgather(np.array(asked.is_set())).any()
        )

    with signals_handled_by(ask):
        yield should_stop


@contextlib.contextmanager
def signals_handled_by(handler: Callable[..., None]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM) if _in_main_thread() else ()
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in earlier.items():
            signal.signal(number, before or signal.SIG_DFL)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
