"""Where in a file a frame lies."""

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
