"""What the reader of each image format offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import Picture


class PixelSize(NamedTuple):
    """A pixel's sides, and the kind of metadata that gives them."""

    across_mm: float
    down_mm: float
    source: str


class Reader(ABC):
    """An open image file. Its methods may raise anything; `formats.reading` makes that one line.

    Attributes:
      file: the library's own object.
    """

    path: Path
    file: Any

    @abstractmethod
    def parts(self, expected: int | None) -> list[Part]:
        """All frames of all scenes, from the header."""

    @abstractmethod
    def pictures(self, parts: Sequence[Part]) -> Iterator[Picture]:
        """The frames at full size, refusing damage."""

    @abstractmethod
    def preview(self, part: Part, longest_px: int) -> np.ndarray:
        """Upright (H, W, 3) uint8, as small as is quick to read, but hardly under `longest_px`."""

    def stored(self) -> np.ndarray:
        """The numbers of its one image, upright but not converted."""
        raise ValueError("labels and edge maps must be saved as PNG or TIFF")

    def valid(self) -> np.ndarray | None:
        """Upright (H, W) bool, False where a map's mask or no-data value says so; None if nowhere."""
        return None

    def orientation(self) -> int:
        return 1

    def pixel_size(self, part: Part | None) -> PixelSize | None:
        return None

    def camera_tags(self) -> dict[int, Any]:
        """EXIF values, by number."""
        return {}

    def linked_files(self) -> tuple[Path, ...]:
        return (self.path,)

    def close(self) -> None:
        self.file.close()
