"""Training input under a step that does nothing, for each kind of source and on whatever device JAX finds.

TFDS data is cached as a labelled folder is, and then costs the same.
It needs no images. It fails if windows that are cut on the device differ from those cut on the host.
"""

import contextlib
import dataclasses
import itertools
import tempfile
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import jax
import numpy as np
import psutil
import tifffile
from jax.sharding import Mesh
from PIL import Image

from ecpn_jax.cli.allocation import keep_freed_memory
from ecpn_jax.data.dataset import prepare, split_sources
from ecpn_jax.data.sampling import Windows
from ecpn_jax.data.simulated import SIMULATED
from ecpn_jax.simulation import simulate
from ecpn_jax.training.feeding import Batch, batches, room_for_data
from ecpn_jax.training.settings import TrainConfig, load_config
from ecpn_jax.training.step import shardings
from ecpn_jax.workers import affordable_workers
from scripts.benchmarks.timing import Row

_SECONDS, _ACCELERATOR_BATCH = 2.0, 128


def run() -> Iterator[Row]:
    keep_freed_memory()
    on_cpu = jax.default_backend() == "cpu"
    sam = load_config("sam", [f"batch_size={6 if on_cpu else _ACCELERATOR_BATCH}"])
    paper = load_config("paper", [f"batch_size={4 if on_cpu else 32}"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # On an accelerator the paper's frames take over 2**31 bytes, which tries the indices.
        few, many = _labelled(folder / "few", 8), _labelled(folder / "many", 2 if on_cpu else 36)
        yield from _case("labelled folder", _with(sam, few, paste_share=0.0), folder / "sam")
        yield from _case("labelled folder with pasting", _with(sam, few), folder / "sam")
        yield from _case("grid sampling", _with(paper, many), folder / "paper")
        pool = _with(sam, SIMULATED, simulated_fields=8 * affordable_workers())
        yield from _case("simulated pool", pool, folder / "pool")
        yield from _case("endless simulation", _with(sam, SIMULATED), folder / "endless")


def _with(config: TrainConfig, source: Path | str, **changes: object) -> TrainConfig:
    data = dataclasses.replace(config.data, sources=(str(source),), validation_share=0.0, **changes)  # type: ignore[arg-type]
    return dataclasses.replace(config, data=data)


def _labelled(folder: Path, count: int) -> Path:
    """Fields of 1,024 x 768 px, each a small section repeated. Every second is partly unlabelled."""
    section = simulate(0, shape=(256, 256), rock="quartz_sandstone", grain_size_px=60, angles_deg=())
    assert section.stack.plane is not None
    copies = np.arange(12).reshape(3, 4).repeat(256, 0).repeat(256, 1)
    labels = np.tile(section.labels, (3, 4))
    labels = np.where(labels > 0, labels + copies * labels.max(), 0).astype(np.int16)
    photo = np.tile(section.stack.plane, (3, 4, 1))
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for n in range(count):
        name = "".join(chr(ord("a") + digit) for digit in divmod(n, 26))
        shade = (
            np.random.default_rng(n).integers(128, size=(24, 32, 1), dtype="u1").repeat(32, 0).repeat(32, 1)
        )
        Image.fromarray(np.roll(photo, 7 * n, 1) // 2 + shade).save(folder / f"images/{name}.jpg")
        known = np.arange(1024) >= 300 * (n % 2)
        tifffile.imwrite(folder / f"labels/{name}.tif", np.where(known, np.roll(labels, 7 * n, 1), -1))
    return folder


def _case(name: str, config: TrainConfig, cache: Path) -> Iterator[Row]:
    splits, is_new, start = split_sources(config.data), not cache.exists(), time.perf_counter()
    windows = prepare(splits, cache, config.data, config.model, seed=0).windows
    size_gb = sum(canvas.size_bytes for canvas in windows.canvases) / 1e9
    if is_new and not windows.endless:
        fields = len(splits[0].training)
        yield Row(f"{name}: caching {fields} fields", time.perf_counter() - start, note=f"{size_gb:.2f} GB")
    case = f"{name}, {config.batch_size} x {config.model.frames} x {windows.side_px} px"
    rooms = {"host": 0} if windows.endless else {"host": 0, "device": room_for_data() or 1 << 32}
    firsts = []
    for place, room_bytes in rooms.items():
        row, first = _timed(f"{case}, on the {place}", windows, config.batch_size, room_bytes)
        firsts.append(first)
        yield row
    if not windows.endless:  # with no pixels to speak of, what is left is Python, which no device speeds up
        bare = windows._replace(side_px=2)
        yield _timed(f"{name}: the host's share of that", bare, _ACCELERATOR_BATCH, rooms["device"])[0]
    for array, on_host, on_device in zip(firsts[0]._fields, firsts[0], firsts[-1], strict=True):
        if not np.array_equal(on_host, on_device):
            raise RuntimeError(f"{case}: {array} differ between the host and the device")


def _timed(case: str, windows: Windows, batch_size: int, room_bytes: int) -> tuple[Row, Batch]:
    """The seconds of a batch, and the first batch. Timing starts once those made meanwhile are used up."""
    _, by_row = shardings(Mesh(np.array(jax.devices()), "data"))
    start = time.perf_counter()
    with contextlib.closing(batches(windows, range(10**9), batch_size, by_row, room_bytes)) as coming:
        first = jax.block_until_ready(next(coming))
        first_seconds = time.perf_counter() - start
        _taken(coming, least=1 if windows.endless else 20, seconds=0)
        start, core_start = time.perf_counter(), _core_seconds()
        count = _taken(coming, least=3 if windows.endless else 100, seconds=_SECONDS)
        seconds, core_seconds = time.perf_counter() - start, _core_seconds() - core_start
    rate, cores = count * batch_size / seconds, core_seconds / seconds
    note = f"{rate:,.0f} windows/s on {cores:.1f} cores, {rate / cores:,.0f} per core"
    return Row(case, seconds / count, first_seconds, note=note), jax.device_get(first)


def _taken(coming: Generator[Batch], least: int, seconds: float) -> int:
    end = time.perf_counter() + seconds
    for count in itertools.count(1):
        jax.block_until_ready(next(coming))
        if count >= least and time.perf_counter() > end:
            break
    return count


def _core_seconds() -> float:
    """Of this process and of its workers."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))
