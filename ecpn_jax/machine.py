"""How much of the machine this process may use, within the limits of a container or a cluster's job."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

_ASSUMED_MEMORY_BYTES = 8 << 30
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota / period) for quota, period in _limits("cpu.max"))])


def usable_memory_bytes() -> int:
    installed = _ASSUMED_MEMORY_BYTES
    if hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(most for (most,) in _limits("memory.max"))])


def _limits(name: str) -> Iterator[list[int]]:
    """The numbers in this file of Linux's control group, and of each group above it that sets a limit."""
    with contextlib.suppress(OSError):
        own = Path(_OWN_CGROUPS.read_text().rpartition("0::/")[2].strip())
        for group in (own, *own.parents):
            with contextlib.suppress(OSError, ValueError):
                yield [int(word) for word in (_CGROUPS / group / name).read_text().split()]
