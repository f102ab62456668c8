"""Batches made ahead of the step, each device making its own rows."""

import operator
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, Future
from typing import cast

import jax
import numpy as np
from jax.sharding import NamedSharding

from ecpn_jax.data.canvas import Canvas, empty_canvas, pixel_types
from ecpn_jax.data.cutting import Cut, cut_from_disk
from ecpn_jax.data.pasting import paste_into_rows
from ecpn_jax.data.resident import ResidentCanvases, fits
from ecpn_jax.data.sampling import MOST_PASTES, Paste, Windows
from ecpn_jax.workers import Processes, Threads, affordable_workers

Batch = Canvas[jax.Array]
Base = Cut | Future[Canvas[np.ndarray]]

# Of the memory that the step leaves free. The rest is for the batches under way, and for validation.
_SHARE_FOR_DATA = 0.6
_MOST_BATCHES_AHEAD = 8
_SIMULATIONS_THAT_REPAY_WORKERS = 200
_PASTING_CALLS_PER_BATCH = 8


def batch_shapes(batch_size: int, side_px: int, frames: int) -> Canvas[jax.ShapeDtypeStruct]:
    shape = batch_size, side_px, side_px
    return Canvas(*(jax.ShapeDtypeStruct(shape + kind.shape, kind.base) for kind in pixel_types(3 * frames)))


def room_for_data(step: jax.stages.Compiled | None = None) -> int:
    """The bytes of each device that data may take beside the step. A CPU has none but the disk's cache."""
    memory = jax.local_devices()[0].memory_stats() or {}
    if jax.default_backend() == "cpu" or "bytes_limit" not in memory:
        return 0
    needs = step and step.memory_analysis()
    free = memory["bytes_limit"] - memory["bytes_in_use"] - getattr(needs, "temp_size_in_bytes", 0)
    return int(_SHARE_FOR_DATA * free)


def batches(
    windows: Windows, steps: range, batch_size: int, sharding: NamedSharding, room_bytes: int
) -> Generator[Batch]:
    """The batch of each step, on the devices. Close it to end its workers.

    Data of up to `room_bytes` is kept on each device. Neither that nor the number of devices, processes or
    workers changes a batch.
    """
    resident = not windows.endless and fits(windows.canvases, room_bytes)
    parts = sharding.addressable_devices_indices_map((batch_size,))
    rows_of = {device: np.arange(batch_size)[part].tolist() for device, part in parts.items()}
    makers = [_RowMaker(windows, device, resident) for device in rows_of]

    def make(orders: list[tuple[list[Base], list[Sequence[Paste]]]]) -> Batch:
        def joined(*parts: jax.Array) -> jax.Array:
            return jax.make_array_from_single_device_arrays(
                (batch_size, *parts[0].shape[1:]), sharding, parts
            )

        return jax.tree.map(joined, *(maker(*order) for maker, order in zip(makers, orders, strict=True)))

    def order(numbers: list[int]) -> tuple[list[Base], list[Sequence[Paste]]]:
        plans = [windows.plan(number) for number in numbers]
        bases = [base if isinstance(base, Cut) else simulators.submit(base) for base, _ in plans]
        return bases, [plan.pastes for plan in plans]

    on_cpu = jax.default_backend() == "cpu"
    ahead = 2 if resident or on_cpu else min(affordable_workers(), _MOST_BATCHES_AHEAD)
    pending = deque[Future[Batch]]()
    with Threads(ahead) as threads, _simulators(windows.endless * len(steps) * batch_size) as simulators:
        for step in steps:
            orders = [order([step * batch_size + row for row in rows]) for rows in rows_of.values()]
            pending.append(threads.submit(make, orders))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _simulators(simulations: int) -> Executor:
    return Processes(affordable_workers()) if simulations >= _SIMULATIONS_THAT_REPAY_WORKERS else Threads(2)


class _RowMaker:
    """Makes one device's rows of a batch."""

    def __init__(self, windows: Windows, device: jax.Device, resident: bool) -> None:
        self._device, self._side_px = device, windows.side_px
        self._resident = ResidentCanvases(windows.canvases, device) if resident else None
        grains = max((canvas.grains for canvas in windows.canvases), default=0)
        # Rounded up, so that runs share a program.
        self._most_grains = 1 << (MOST_PASTES * grains).bit_length()

    def __call__(self, bases: Sequence[Base], pastes: Sequence[Sequence[Paste]]) -> Batch:
        windows, count = self._windows(bases), -(-len(bases) // _PASTING_CALLS_PER_BATCH)
        for layer in range(MOST_PASTES):
            rows = [row for row, each in enumerate(pastes) if len(each) > layer]
            for start in range(0, len(rows), count):
                some = rows[start : start + count]
                windows = self._pasted(windows, some, [pastes[row][layer] for row in some], count)
        return windows

    def _pasted(self, windows: Batch, rows: list[int], pastes: list[Paste], count: int) -> Batch:
        """Few rows get grains, so they are taken `count` at a time. Rows past the end make up that number."""
        spare = len(windows.labels) + np.arange(count - len(rows))
        donors, shares, seeds = zip(*pastes, *[pastes[0]] * len(spare), strict=True)
        return paste_into_rows(
            windows,
            np.append(rows, spare).astype(np.int32),
            self._windows(donors),
            np.array(shares, np.float32),
            np.array(seeds, np.uint32),
            most_grains=self._most_grains,
        )

    def _windows(self, bases: Sequence[Base]) -> Batch:
        if self._resident:
            return self._resident.cut(cast(Sequence[Cut], bases), self._side_px)
        first, shape = bases[0], (len(bases), self._side_px, self._side_px)
        channels = first.canvas.channels if isinstance(first, Cut) else first.result().frames.shape[-1]
        stacked = empty_canvas(shape, channels)
        for row, base in enumerate(bases):
            window = stacked.map(operator.itemgetter(row))
            if isinstance(base, Cut):
                cut_from_disk(base, self._side_px, window)
            else:
                jax.tree.map(np.copyto, window, base.result())
        return jax.device_put(stacked, self._device)
