"""Batches made ahead of the step, each process making its own rows."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor

import jax
import numpy as np
from jax.sharding import NamedSharding

from ecpn_jax.data.canvas import Canvas


def batches(
    window: Callable[[int], Canvas[np.ndarray]], steps: range, batch_size: int, sharding: NamedSharding
) -> Generator[Canvas[jax.Array]]:
    """The batch of each step, on the devices. It does not depend on how many processes there are."""
    rows = np.arange(batch_size).reshape(jax.process_count(), -1)[jax.process_index()]

    def make(step: int) -> Canvas[jax.Array]:
        windows = [window(step * batch_size + int(row)) for row in rows]
        return jax.tree.map(
            lambda *parts: jax.make_array_from_process_local_data(sharding, np.stack(parts)), *windows
        )

    ahead = 2 if jax.default_backend() == "cpu" else 8
    pending = deque[Future[Canvas[jax.Array]]]()
    with ThreadPoolExecutor(ahead) as pool:
        for step in steps:
            pending.append(pool.submit(make, step))
            if len(pending) > ahead:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
