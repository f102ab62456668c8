"""The classes of an output folder. Each has one number, and so one key and one colour, in all its samples."""

import contextlib
import threading
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from ecpn_jax.classes import class_key, class_name, spellings
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.review.history import FORMAT_VERSION

_FILE = ".classes.json"


class ClassList:
    """It begins with the classes that are in use, in the order in which they were first typed."""

    def __init__(self, out: Path, in_use: Collection[str]) -> None:
        self._path, self._lock, stored = out / _FILE, threading.Lock(), []
        with contextlib.suppress(EcpnError, OSError, LookupError):  # only their order is at stake
            stored = read_versioned(self._path, FORMAT_VERSION)[1]["classes"]
        self._names = list(dict.fromkeys(spellings(name for name in stored if name in in_use).values()))
        self.numbers(in_use)

    def numbers(self, including: Iterable[str] = ()) -> dict[str, int]:
        """Of every class in its first spelling, and then of the other spellings among these."""
        with self._lock:
            spelt = spellings([*self._names, *sorted(set(including))])
            self._names = list(dict.fromkeys(spelt.values()))
            numbers = {name: number for number, name in enumerate(self._names)}
            return numbers | {name: numbers[first] for name, first in spelt.items()}

    def counted(self, names: Collection[str]) -> list[tuple[str, int]]:
        """Each class, with how many of these are of it."""
        numbers = self.numbers(names)
        counts = Counter(map(numbers.get, names))
        return [(name, counts[number]) for number, name in enumerate(self._names)]

    def add(self, typed: str) -> str:
        """Returns its name, which is that of an earlier class if only the spelling differs."""
        require(bool(name := class_name(typed)), "Type a name for the class.")
        name = next((known for known in self.numbers() if class_key(known) == class_key(name)), name)
        write_whole(self._path, encode_versioned(FORMAT_VERSION, {"classes": list(self.numbers([name]))}))
        return name
