"""What a sample's labels lie on, and how they came about."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ecpn_jax.io.grids import Grid
from ecpn_jax.io.lengths import Scale
from ecpn_jax.samples.sample import Frame

READ_AS = "labels_read_as"
"""The detail that says which kind a label file was taken for."""


@dataclass(frozen=True, kw_only=True)
class Origin(Grid):
    """It goes with the pixels from reading to writing, and ends in result.json.

    Attributes:
      frames: the image frames on whose grid the labels lie; none for an array or a bare label file.
      sources: the SHA-256 of each file that the labels were made from.
      array_checksum: that of the first frame, if it was given as an array.
      aligned: False if the frames were taken as they lay.
      alignment_residual_px: the worst frame's median miss; None with nothing to align.
      settings, details: what the method was told, and what was chosen without asking.
      corrected: a person's labels have replaced the first ones.
    """

    name: str
    frames: tuple[Frame, ...] = ()
    sources: dict[Path, str] = field(default_factory=dict)
    array_checksum: str | None = None
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    aligned: bool = True
    alignment_residual_px: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, float | str] = field(default_factory=dict)
    corrected: bool = False

    @property
    def scale(self) -> Scale | None:
        return Scale(self.pixel_size_mm, self.scale_source) if self.pixel_size_mm else None

    @property
    def image_checksum(self) -> str | None:
        """Of the file or array that sets the grid; None for labels without an image."""
        return self.sources[self.frames[0].path] if self.frames else self.array_checksum

    def with_scale(self, scale: Scale | None) -> Self:
        """None changes nothing."""
        return replace(self, pixel_size_mm=scale.pixel_size_mm, scale_source=scale.source) if scale else self
