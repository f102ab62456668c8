"""The pixels that labels lie on, and where they are in the image's file and on the map."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ecpn_jax.io.affine import IDENTITY, Affine, composed
from ecpn_jax.io.pixels import steps_to_upright


class View(NamedTuple):
    """A picture as some program shows it, and the transform from a grid's pixels to its own."""

    shape: tuple[int, int]
    transform: Affine = IDENTITY


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Upright pixels that are square on the ground. An image's file need not have them so.

    Attributes:
      orientation: the EXIF code by which the file's pixels were turned upright.
      unstretched: the upright picture, if it had to be resampled to make its pixels square.
      world_transform: from the grid to map coordinates.
      crs: the map's coordinate system, as "EPSG:32633" or in WKT.
    """

    shape: tuple[int, int]
    orientation: int = 1
    unstretched: View | None = None
    world_transform: Affine | None = None
    crs: str | None = None

    @classmethod
    def parse(cls, entries: Mapping[str, Any]) -> "Grid":
        """From JSON, in which a coordinate system may be a bare `epsg` code."""
        unstretched, transform, epsg = map(entries.get, ("unstretched", "world_transform", "epsg"))
        return Grid(
            shape=tuple(entries["shape"]),
            orientation=entries.get("orientation", 1),
            unstretched=unstretched and View._make(map(tuple, unstretched)),
            world_transform=transform and tuple(transform),
            crs=f"EPSG:{epsg}" if epsg else entries.get("crs"),
        )

    @property
    def grid(self) -> "Grid":
        """This alone, of a subclass."""
        return Grid(**{field.name: getattr(self, field.name) for field in dataclasses.fields(Grid)})

    def on_grid(self, other: "Grid") -> Self:
        return dataclasses.replace(self, **vars(other.grid))

    @property
    def upright(self) -> View:
        """As a photo viewer shows the file."""
        return self.unstretched or View(self.shape)

    @property
    def stored(self) -> View:
        """As ImageJ, QuPath and QGIS show the file: they pass over its orientation."""
        swaps, down, across = steps_to_upright(self.orientation)
        (height, width), to_upright = self.upright
        flipped = composed((across, 0, width * (across < 0), 0, down, height * (down < 0)), to_upright)
        if swaps:
            return View((width, height), composed((0, 1, 0, 1, 0, 0), flipped))
        return View((height, width), flipped)

    def views_of(self, shape: tuple[int, ...] | None) -> list[View]:
        """Those on which something of this shape may have been drawn, the likeliest first.

        Programs whose outlines state no shape show the file as it is stored.
        """
        if shape is None:
            return list(dict.fromkeys([self.stored, self.upright]))
        views = dict.fromkeys([View(self.shape), self.upright, self.stored])
        return [view for view in views if view.shape == shape]

    def header(self, *, on_map: bool) -> dict[str, Any]:
        """What outlines say of their image, so that they can be read on their own."""
        names = ("world_transform", "crs") if on_map else ("orientation", "unstretched")
        stated = {name: value for name in names if (value := getattr(self, name)) not in (None, 1)}
        return {"width": self.shape[1], "height": self.shape[0], **stated}

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "Grid":
        return cls.parse({**header, "shape": (int(header["height"]), int(header["width"]))})
