"""What a batch costs beside the network, and how that is shared among the cores.

It runs alone too, on any device: python -m scripts.benchmarks.batches
"""

import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from ecpn_jax.batch import Method, Options, plan_batch, run_batch
from ecpn_jax.inference.network import tile_network
from ecpn_jax.inference.tiling import Network
from ecpn_jax.machine import usable_cores
from ecpn_jax.weights import Weights
from scripts.benchmarks.timing import Row, data_folder

_FURTHER_PHOTOS_PER_WORKER = 6


def run() -> Iterator[Row]:
    case = "each further 3 MP photo, the network's answers replayed"
    method = Method(settings={"dtype": "auto"})  # not the segmenter that other cases have loaded
    with mock.patch("ecpn_jax.segmenters.ecpn.tile_network", _replaying_network):
        method.load()
    _batch(method, workers=1, photos=2)
    for workers in sorted({1, max(usable_cores() // 4, 1), usable_cores()}):
        further = _FURTHER_PHOTOS_PER_WORKER * workers
        short, long = (_batch(method, workers, photos) for photos in (workers, workers + further))
        seconds, core_seconds = (long - short) / further
        yield Row(f"{case}, {workers} at a time", seconds, note=f"{core_seconds:.2f} core-seconds")


def _replaying_network(weights: Weights, dtype: str) -> Network:
    """The real one for tiles that are new to it, and free for all others."""
    network, answers = tile_network(weights, dtype), dict[int, np.ndarray]()

    def replay(frames: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        if (key := zlib.crc32(frames[:, :, ::16].tobytes() + ramps.tobytes())) not in answers:
            answers[key] = np.asarray(network.run(frames, ramps))
        return answers[key]

    return network._replace(run=replay)


def _batch(method: Method, workers: int, photos: int) -> np.ndarray:
    """Seconds, and the core-seconds of this process and its workers."""
    with tempfile.TemporaryDirectory() as scratch:
        source = data_folder() / "gravel/val/images/seg_barton_creek.jpg"
        copies = [shutil.copy(source, Path(scratch, f"{number}.jpg")) for number in range(photos)]
        plan = plan_batch(copies, Path(scratch, "out"), Options(method, separate=True, workers=workers))
        start = _clocks()
        for outcome in run_batch(plan):
            assert outcome.status == "written", outcome.error
        return _clocks() - start


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), sum(os.times()[:4])])


if __name__ == "__main__":
    for row in run():
        print(f"{row.case}: {row.seconds:.3f} s; {row.note}")
