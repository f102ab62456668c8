"""One field of view, with all that decides how it is read."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.io.files import checksum
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.parts import Part
from ecpn_jax.roles import Role
from ecpn_jax.scale import Clue, Scale

Mask = Path | np.ndarray
"""Of the first frame's size: black, transparent or False over what to leave out."""


class Frame(NamedTuple):
    path: Path
    part: Part
    role: Role


@dataclass(frozen=True)
class Sample:
    """What `read_sample` takes.

    Attributes:
      name: unique among the samples found together, and fit to name a folder.
      files: all its files.
      frames: those to read: the plane-light one first, then the crossed ones by angle.
      location: the path that it is named after, without a suffix.
      problem: why it cannot be read, if that shows already.
      notes: what the user should know of how its files were grouped.
      scale: overrules the files' metadata.
      group: overrules the folder that it is in.
      grid: overrules the one that the first frame's file implies.
      mask: what the user leaves out. So go a surround, burnt-in marks and what some frame does not see.
      mask_is_final: nothing but `mask` is left out, as it comes from earlier results.
      align: False takes the frames as they lie.
    """

    name: str
    files: tuple[Path, ...]
    frames: tuple[Frame, ...]
    location: Path
    problem: str | None = None
    notes: tuple[str, ...] = ()
    scale: Scale | Clue | None = None
    group: str | None = None
    grid: Grid | None = None
    mask: Mask | None = None
    mask_is_final: bool = False
    align: bool = True

    @functools.cached_property
    def checksums(self) -> dict[Path, str]:
        """Of each file, as it was when this was first asked."""
        return {path.resolve(): checksum(path) for path in self.files}
