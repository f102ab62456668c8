"""Stops glibc from handing XLA's scratch memory back after every call, only to fault it in again.

This lasts for the process, so only the commands ask for it.
"""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8


def keep_freed_memory() -> None:
    """All of it, for the rest of the process."""
    _set({_TRIM_THRESHOLD: -1, _MMAP_MAX: 0, _ARENA_MAX: 1})


def keep_small_freed_blocks() -> None:
    """A tile's scratch memory stays, and a whole slide's arrays still go back."""
    _set({_TRIM_THRESHOLD: 1 << 29, _MMAP_THRESHOLD: 1 << 27, _ARENA_MAX: 1})


def _set(options: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for option, value in options.items():
            ctypes.CDLL(None).mallopt(option, value)
