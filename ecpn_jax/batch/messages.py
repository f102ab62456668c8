"""What a worker and the process that started it say to each other, through a pair of pipes.

The worker is sent its `Brief`, and then one job at a time. It sends `Tiles` and waits for their levels, or
the text of a note, and at last the job's `Outcome`.
"""

import pickle
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecpn_jax.batch.planning import Options

if TYPE_CHECKING:
    from ecpn_jax.weights import Weights


class Brief(NamedTuple):
    """`weights` are without their variables, and `batch` is the network's."""

    options: Options
    weights: "Weights"
    batch: int


class Tiles(NamedTuple):
    """The arguments of `Network.run`."""

    frames: np.ndarray
    ramps: np.ndarray


class Channel(NamedTuple):
    """Either call raises `ConnectionError` once the other process has gone."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        try:
            pickle.dump(message, self.outgoing, protocol=5)  # which does not copy arrays
            self.outgoing.flush()
        except OSError as error:
            raise ConnectionError from error

    def receive(self) -> Any:
        try:
            return pickle.load(self.incoming)
        except (EOFError, pickle.UnpicklingError) as error:
            raise ConnectionError from error
