"""A worker process's side: it does one job at a time, until its parent has gone."""

import contextlib
import functools
import logging
import logging.handlers
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from ecpn_jax.workers.channel import Channel, Question, Reply

_ONE_QUESTION = threading.Lock()


def ask_parent(*arguments: object) -> Any:
    """Within a job: what the `answer` of its `Processes` gives for these arguments."""
    try:
        with _ONE_QUESTION:
            _parent().send(Question(arguments))
            return _parent().receive()
    except ConnectionError:
        os._exit(0)  # the job has not failed, so it must see no exception


def serve() -> None:
    parent, logged = _parent(), queue.SimpleQueue[logging.LogRecord]()
    logging.getLogger().addHandler(logging.handlers.QueueHandler(logged))
    with contextlib.suppress(ConnectionError):
        while True:
            parent.send(_reply(parent.receive(), logged))
    os._exit(0)  # without flushing into a broken pipe


@functools.cache
def _parent() -> Channel:
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must stay out of the channel
    return Channel(sys.stdin.buffer, outgoing)


def _reply(job: Callable[[], Any], logged: queue.SimpleQueue[logging.LogRecord]) -> Reply:
    result, error = None, None
    try:
        result = job()
    except Exception as raised:
        raised.add_note(traceback.format_exc())
        error = raised
    return Reply(result, error, [logged.get() for _ in range(logged.qsize())])
