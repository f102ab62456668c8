"""What a sample's labels lie on, and how they came about."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from ecpn_jax.config import require
from ecpn_jax.io.files import checksum
from ecpn_jax.io.grids import Grid
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.samples.sample import Frame
from ecpn_jax.scale import Gauge, Scale

READ_AS = "labels_read_as"
"""The detail that says which kind a label file was taken for."""


@dataclass(frozen=True, kw_only=True)
class Origin(Grid):
    """It goes with the pixels from reading to writing, and ends in result.json.

    Attributes:
      frames: the image frames on whose grid the labels lie; none for an array or a bare label file.
      sources: the SHA-256 of each file that the labels were made from.
      array_checksum: that of the first frame, if it was given as an array.
      pixels_checksum: that of the first frame as it was decoded from its file. New tags leave it as it is.
      labels_checksum: that of the grains in another tool's file, however that is saved.
      aligned: False if the frames were taken as they lay.
      alignment_residual_px: the worst frame's median miss; None with nothing to align.
      settings, details: what the method was told, and what was chosen without asking.
      corrected: a person's labels have replaced the first ones.
      quadrat, gauge: of the scale.
      group: overrules the folder that its files are in.
      has_imprints: a burnt-in bar or text was found, and masked.
      checked, classes: a person's decisions; see `results.decisions`.
      replaced_scale: the one that comes back when a person's is removed; None if they have set none.
      overruled_mm: the last pixel size that a person's overruled. To give it again says nothing new.
    """

    name: str
    frames: tuple[Frame, ...] = ()
    sources: dict[Path, str] = field(default_factory=dict)
    array_checksum: str | None = None
    pixels_checksum: str | None = None
    labels_checksum: str | None = None
    pixel_size_mm: float | None = None
    scale_source: str = "none"
    quadrat: Quadrat | None = None
    gauge: Gauge | None = None
    group: str | None = None
    has_imprints: bool = False
    aligned: bool = True
    alignment_residual_px: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, float | str] = field(default_factory=dict)
    corrected: bool = False
    checked: bool = False
    classes: tuple[tuple[int, int, str], ...] = ()
    replaced_scale: Scale | None = None
    overruled_mm: float | None = None

    @property
    def scale(self) -> Scale | None:
        if not self.pixel_size_mm:
            return None
        return Scale(self.pixel_size_mm, self.scale_source, self.quadrat, self.gauge)

    @property
    def width_mm(self) -> float | None:
        """None without a scale, and with a quadrat, whose picture has another scale in every part."""
        return self.shape[1] * self.pixel_size_mm if self.pixel_size_mm and not self.quadrat else None

    @property
    def picture_marks(self) -> set[str]:
        """What the picture under the labels is known by; nothing for labels without an image."""
        in_file = (self.mark_of(frame) for frame in self.frames[:1])
        return {mark for mark in (self.pixels_checksum, self.array_checksum, *in_file) if mark}

    def mark_of(self, frame: Frame) -> str:
        path, part, _ = frame
        return f"{self.sources[path]}{part.series, part.pages, part.channels}"

    def is_unchanged(self, source: Path) -> bool:
        """Whether that file is still there, with the content that it had."""
        return source.is_file() and checksum(source) == self.sources[source]

    def has_picture_of(self, other: "Origin") -> bool:
        return not self.picture_marks.isdisjoint(other.picture_marks)

    def fits(self, other: "Origin") -> bool:
        """Whether labels or a mask drawn here hold there too. Without an image, the grid alone decides."""
        is_same_grid = (self.shape, self.unstretched is None) == (other.shape, other.unstretched is None)
        return is_same_grid and (self.has_picture_of(other) or not self.picture_marks)

    def with_scale(self, scale: Scale | None) -> Self:
        """None changes nothing."""
        if scale is None:
            return self
        size_mm, source, quadrat, gauge = scale
        if quadrat:
            require(self.world_transform is None, f"{self.name}: is a map already, so it takes no quadrat")
            require(
                quadrat.lies_in(self.shape), f"{self.name}: too much of the quadrat lies outside the picture"
            )
        return replace(self, pixel_size_mm=size_mm, scale_source=source, quadrat=quadrat, gauge=gauge)


AnyOrigin = TypeVar("AnyOrigin", bound=Origin)
