"""Stopwatches shared by the benchmark cases."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the benchmark table."""

    case: str
    seconds: float
    first_call_seconds: float | None = None
    peak_gb: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def data_folder() -> Path:
    """The public rock images."""
    return Path(os.environ.get("ECPN_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))


def best_of(work: Callable[[], object], repeats: int = 3) -> tuple[float, float]:
    """Seconds of the best warm call and of the first call. `work` must wait for its result."""
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:] or seconds), seconds[0]


def run_command(*arguments: object, env: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of `ecpn ARGUMENTS` in a new process."""
    command = [sys.executable, "-m", "ecpn_jax", *map(str, arguments)]
    # A child's peak memory starts at its parent's, so a small process in between does the measuring.
    stopwatch = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", stopwatch, *command], env={**os.environ, **(env or {})}, capture_output=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)
