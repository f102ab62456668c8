"""Where in a file a frame lies."""

from collections.abc import Sequence
from typing import NamedTuple


class Part(NamedTuple):
    """One frame of a file: the `channels` of the `pages` of a `series`, and the label they carry.

    A file with several fields of view names each one's `scene`.
    """

    shape: tuple[int, int]
    label: str = ""
    series: int = 0
    pages: tuple[int, ...] = (0,)
    channels: tuple[int, int] | None = None
    scene: str = ""


def scene_names(own_names: Sequence[str]) -> list[str]:
    """The names that tell a file's scenes apart: their own, or else their numbers. One scene needs none."""
    if len(own_names) == 1:
        return [""]
    numbers = [str(number) for number in range(1, len(own_names) + 1)]
    names = [name.strip() or number for name, number in zip(own_names, numbers, strict=True)]
    return names if len(set(names)) == len(names) else numbers
