"""A worker process. It takes one sample at a time from its files to its folder, but for the network."""

import contextlib
import logging
import os
import signal
import sys

import numpy as np

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.messages import Brief, Channel, Tiles
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure, read_job, write_job
from ecpn_jax.inference.tiling import Network
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.results.notes import NOTES
from ecpn_jax.results.output import Outcome
from ecpn_jax.segmenters.borrowing import BorrowedMethod
from ecpn_jax.segmenters.ecpn import EcpnSegmenter, Settings
from ecpn_jax.segmenters.method import Method


class _NotesToParent(logging.Handler):
    def __init__(self, parent: Channel) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(ConnectionError):  # the folder is still worth finishing
            self._parent.send(record.getMessage())


def serve(parent: Channel) -> None:
    """Until the parent has gone."""

    def run_network(frames: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        try:
            parent.send(Tiles(frames, ramps))
            levels = parent.receive()
        except ConnectionError:
            sys.exit()  # the sample has not failed
        return levels

    NOTES.addHandler(_NotesToParent(parent))
    NOTES.propagate = False
    with contextlib.suppress(ConnectionError):
        brief: Brief = parent.receive()
        loaded = EcpnSegmenter(Settings(), brief.weights, Network(run_network, brief.batch))
        method = BorrowedMethod(**vars(brief.options.method), loaded=loaded)
        while True:
            parent.send(_outcome(parent.receive(), method, brief.options))


def _outcome(job: Job, method: Method, options: Options) -> Outcome:
    try:
        read = read_job(job)
        found = find_grains(read.reading, method)
    except Exception as error:
        return failure(job, error)
    return write_job(job, read, found, options)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    channel = Channel(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # whatever a library prints must stay out of the channel
    serve(channel)
    os._exit(0)  # without flushing into a broken pipe
