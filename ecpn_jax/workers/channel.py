"""What a worker and its parent say to each other.

The parent sends a job. The worker sends any `Question`s, each of which is answered, and then its `Reply`.
"""

import logging
import pickle
from typing import IO, Any, NamedTuple


class Question(NamedTuple):
    arguments: tuple


class Reply(NamedTuple):
    result: Any
    error: Exception | None
    logged: list[logging.LogRecord]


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
