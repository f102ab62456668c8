"""Writers take turns, whether they are threads or processes. The system frees the locks of one that dies.

A thread may take a lock that it holds. It must not ask for the output folder's while it holds a sample's.
"""

from pathlib import Path

from filelock import FileLock

from ecpn_jax.layout import LOCK, LOCKS, RETIRED

_LOCKS: dict[Path, FileLock] = {}


def sample_lock(folder: Path) -> FileLock:
    """Hold it from looking at what a person has changed until all is written, but never while segmenting.

    Its file lies outside the folder, as Windows cannot rename one with an open file in it.
    """
    folder = folder.resolve()
    out = folder.parent.parent if folder.parent.name == RETIRED else folder.parent
    return _lock_at(out / LOCKS / folder.name)


def output_lock(out: Path) -> FileLock:
    """For the files at the top of an output folder, and for giving samples their folders."""
    return _lock_at(out.resolve() / LOCKS / LOCK)


def _lock_at(path: Path) -> FileLock:
    """Always the same object, which counts how often each thread has taken it."""
    return _LOCKS.get(path) or _LOCKS.setdefault(path, FileLock(path))
