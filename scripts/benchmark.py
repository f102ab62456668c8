"""Time every feature beside its peers, and print a Markdown table.

usage: python -m scripts.benchmark [--slow] [AREA ...]

Areas are the modules of scripts/benchmarks; on a GPU the default is `network` alone. `--slow` adds the cases
that take minutes. Needs the `peers` extra, and for most areas the images that ECPN_TEST_DATA names.
"""

import argparse
import importlib
import multiprocessing
import os
import pkgutil
import platform
import subprocess
import sys
from importlib.metadata import version

from scripts import benchmarks
from scripts.benchmarks.timing import Row

AREAS = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "timing"]


def table_line(row: Row) -> str:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.3g}"

    peer = f"{row.peer}: {number(row.peer_seconds)} s" if row.peer_seconds else ""
    speedup = f"{number(row.peer_seconds / row.seconds)}x" if row.peer_seconds else ""
    cells = (
        row.case,
        *map(number, (row.seconds, row.first_call_seconds, row.peak_gb)),
        peer,
        speedup,
        row.note,
    )
    return f"| {' | '.join(cells)} |"


def run_area(area: str, parts: list[str]) -> None:
    module = importlib.import_module(f"{benchmarks.__name__}.{area}")
    for part in parts:
        for row in getattr(module, part, tuple)():
            print(table_line(row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--slow", action="store_true")
    arguments = parser.parse_args()
    ask = [sys.executable, "-c", "import jax; print(jax.devices()[0].device_kind)"]
    device = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.strip()
    print(f"{device}, {os.cpu_count()} cores, Python {platform.python_version()}, JAX {version('jax')}\n")
    print(
        "| Case | Seconds | First call | Peak GB | Peer | Speed-up | Note |\n" + "|---" * 7 + "|", flush=True
    )
    failed = False
    for area in arguments.areas or (AREAS if device == "cpu" else ["network"]):
        parts = ["run", "run_slow"][: 1 + arguments.slow]
        # A process of its own makes each area's first calls cold.
        process = multiprocessing.get_context("spawn").Process(target=run_area, args=(area, parts))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
