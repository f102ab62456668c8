"""The optical state of every pixel of a section, and the view of it that a texture gets."""

from dataclasses import dataclass

import numpy as np

from ecpn_jax.simulation.patterns import TILE_PX, cloud_tile


@dataclass(eq=False)
class Slab:
    """A slice of rock, as flat float32 arrays over its P pixels.

    Attributes:
      retardation_nm: (P,).
      extinction: (P,) the direction of the slow ray, in radians.
      colour: (P,) optical depth in the hue of the body that the pixel belongs to.
      dirt: (P,) optical depth of dust, cracks and films, which are grey to brown.
      epoxy: (P,) the share of the thickness that is epoxy.
      stacking: (P,) the share of light that never goes extinct, as crystals lie on top of each other.
    """

    retardation_nm: np.ndarray
    extinction: np.ndarray
    colour: np.ndarray
    dirt: np.ndarray
    epoxy: np.ndarray
    stacking: np.ndarray


@dataclass(frozen=True, eq=False)
class Bodies:
    """The pixels of some grains or patches of matrix, in runs of one body each.

    Attributes:
      rng: the section's generator.
      pixels: (Q,) flat indices into the slab.
      along, across: (Q,) px from the body's centre, along and across its long axis.
      depth_px: (Q,) distance inside the outline.
      counts: (B,) pixels of each body.
      size_px: (B,) diameter of each body.
      full_nm: (B,) the greatest retardation that its material can show.
      detail_px: the size of the finest specks in this section.
    """

    rng: np.random.Generator
    pixels: np.ndarray
    along: np.ndarray
    across: np.ndarray
    depth_px: np.ndarray
    counts: np.ndarray
    size_px: np.ndarray
    full_nm: np.ndarray
    detail_px: float

    def only(self, chosen: np.ndarray) -> "Bodies":
        """The bodies where the (B,) flags are set."""
        kept = np.repeat(chosen, self.counts)
        per_pixel = (values[kept] for values in (self.pixels, self.along, self.across, self.depth_px))
        per_body = (values[chosen] for values in (self.counts, self.size_px, self.full_nm))
        return Bodies(self.rng, *per_pixel, *per_body, self.detail_px)  # type: ignore[call-arg,arg-type]

    def draw(self, low: float, high: float) -> np.ndarray:
        """(B,) a value for each body: log-uniform if the range is positive, else uniform."""
        share = self.rng.random(len(self.counts))
        return low * (high / low) ** share if low > 0 else low + (high - low) * share

    def spread(self, values: np.ndarray) -> np.ndarray:
        """(B,) values of bodies as (Q,) values of their pixels."""
        return np.repeat(values.astype(np.float32), self.counts)

    def each(self, low: float, high: float) -> np.ndarray:
        """(Q,) one drawn value across each body."""
        return self.spread(self.draw(low, high))

    def coordinate(self, turn: np.ndarray, zoom: np.ndarray) -> np.ndarray:
        """(Q,) distance across lines that are turned from the long axis, in units of `zoom` px."""
        return self.across * self.spread(np.cos(turn) / zoom) + self.along * self.spread(np.sin(turn) / zoom)

    def texels(
        self, zoom: np.ndarray, *, stretch: np.ndarray | float = 1.0, turn: np.ndarray | None = None
    ) -> np.ndarray:
        """(Q,) flat indices that give each body its own piece of a tile, enlarged, stretched and turned."""
        turn = self.draw(0, 2 * np.pi) if turn is None else turn
        rows = self.coordinate(turn, zoom) + self.each(64 * TILE_PX, 65 * TILE_PX)
        columns = self.coordinate(turn + np.pi / 2, zoom * stretch) + self.each(64 * TILE_PX, 65 * TILE_PX)
        wrap = TILE_PX - 1
        return ((rows.astype(np.int32) & wrap) * TILE_PX + (columns.astype(np.int32) & wrap)).astype(np.intp)

    def clouds(self, low: float, high: float, *, stretch: np.ndarray | float = 1.0) -> np.ndarray:
        """(Q,) noise of unit variance, with patches of `low` to `high` times the body's size."""
        zoom = (self.size_px * self.draw(low, high) / 25).clip(0.15, 2)
        return cloud_tile().take(self.texels(zoom, stretch=stretch, turn=self.draw(-0.3, 0.3)))
