"""Many fields put into the cache, by as many cores as it pays to start."""

import functools
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from ecpn_jax.data.cache import CachedField, cached
from ecpn_jax.data.fields import Field
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.errors import EcpnError
from ecpn_jax.models import ModelConfig
from ecpn_jax.workers import Processes, Threads, affordable_workers

_THREADS, _CORES_THAT_THREADS_USE = 2, 1.5
_SECONDS_TO_START_A_WORKER = 3.0
_PEAK_BYTES_PER_PIXEL = 200


def cache_all(
    fields: Sequence[Field], cache: Path, config: DataConfig, model: ModelConfig
) -> Generator[CachedField | str]:
    """Each field, or why it cannot be read. Threads begin, and show how slow and how large the fields are."""
    attempt = functools.partial(_attempt, cache=cache, config=config, model=model)
    done, pixels, start = 0, 0.0, time.perf_counter()
    with Threads(_THREADS) as threads:
        attempts = [threads.submit(attempt, field) for field in fields]
        while done < len(fields):
            yield (result := attempts[done].result())
            done += 1
            if isinstance(result, CachedField):
                pixels = max(pixels, result.shape[0] * result.shape[1] / min(result.zoom, 1) ** 2)
            if done % _THREADS == 0 and _workers_pay(time.perf_counter() - start, done, len(fields) - done):
                break
        handed_over = [
            n for n in range(done, len(fields)) if not fields[n].needs_device and attempts[n].cancel()
        ]
        with Processes(
            min(affordable_workers(int(pixels * _PEAK_BYTES_PER_PIXEL)), len(handed_over))
        ) as workers:
            for n in handed_over:
                attempts[n] = workers.submit(attempt, fields[n])
            yield from (future.result() for future in attempts[done:])


def _workers_pay(seconds: float, done: int, left: int) -> bool:
    return (
        seconds / done * left * (1 - _CORES_THAT_THREADS_USE / affordable_workers())
        > _SECONDS_TO_START_A_WORKER
    )


def _attempt(field: Field, cache: Path, config: DataConfig, model: ModelConfig) -> CachedField | str:
    try:
        return cached(field, cache, config, model)
    except EcpnError as error:
        return str(error)
