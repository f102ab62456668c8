"""The thin-section simulator. It has no peer."""

import tempfile
from collections.abc import Iterator
from functools import partial

from ecpn_jax.simulation import ROCKS, simulate
from scripts.benchmarks.timing import Row, best_of, run_command


def _every_rock(side_px: int) -> None:
    for seed, rock in enumerate(ROCKS):
        simulate(seed, shape=(side_px, side_px), rock=rock, grain_size_px=50, angles_deg=(0, 30, 60))


def run() -> Iterator[Row]:
    for side_px in (256, 810):
        seconds, _ = best_of(partial(_every_rock, side_px), repeats=1)
        yield Row(f"simulate, {side_px} px, 4 frames", seconds / len(ROCKS), note="mean of all rocks")
    for side_px, count in ((512, 12), (2048, 1)):
        with tempfile.TemporaryDirectory() as out:
            seconds, peak_gb = run_command("simulate", "-o", out, "-n", count, "--size", side_px)
        yield Row(f"ecpn simulate, {count} x {side_px} px, 8 frames", seconds, peak_gb=peak_gb)
