"""The pixels that labels lie on, and where they are in the image's file and on the map."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ecpn_jax.io.affine import IDENTITY, Affine, composed

# For each EXIF orientation: whether the file swaps x and y, and then reverses x and y.
_TURNS = {2: (0, 1, 0), 3: (0, 1, 1), 4: (0, 0, 1), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)}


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
        swaps, reverses_x, reverses_y = _TURNS.get(self.orientation, (0, 0, 0))
        height, width = self.upright.shape[::-1] if swaps else self.upright.shape
        swap = (0, 1, 0, 1, 0, 0) if swaps else IDENTITY
        reversal = (1 - 2 * reverses_x, 0, reverses_x * width, 0, 1 - 2 * reverses_y, reverses_y * height)
        return View((height, width), composed(composed(reversal, swap), self.upright.transform))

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
