"""A rectangle of known size in a tilted photo, and the plane on which it is seen from straight above."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.boxes import Box, box_of, box_round_points, limits_of, whole_box
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.strips import strips

_SHORTEST_SIDE_PX, _FURTHEST_CORNER_PX = 8, 1e6
_SHORTEST_SIDE_MM, _LONGEST_SIDE_MM = 1e-6, 1e9
_MOST_STRETCH = 10
_ROUNDING_PX = 0.25
_MOST_OVERHANG = 0.5
"""How far a corner may lie outside the picture, as a share of its longer side."""


@dataclass(frozen=True)
class Quadrat:
    """Points are (x, y), with an image's top left corner at (0, 0).

    The plane has square pixels, about as many as the quadrat covers in the photo. It is turned as nearly
    like the photo as can be, and never mirrored.

    Attributes:
      corners: four, on the labels' grid, in order round the quadrat either way.
      width_mm, height_mm: of the side from the first corner to the second, and of the next side.
    """

    corners: tuple[tuple[float, float], ...]
    width_mm: float
    height_mm: float

    def __post_init__(self) -> None:
        try:
            corners = tuple((float(x), float(y)) for x, y in self.corners)
            sides_mm = float(self.width_mm), float(self.height_mm)
        except (TypeError, ValueError, OverflowError):
            raise EcpnError("a quadrat's corners and sides must be numbers") from None
        vars(self).update(corners=corners, width_mm=sides_mm[0], height_mm=sides_mm[1])
        require(
            len(corners) == 4 and bool(np.all(np.abs(corners) < _FURTHEST_CORNER_PX)),
            "a quadrat needs four corners in or near the picture",
        )
        require(
            all(_SHORTEST_SIDE_MM <= side <= _LONGEST_SIDE_MM for side in sides_mm),
            "a quadrat's sides must be lengths above zero, such as 500mm",
        )
        sides = _sides(np.array(corners))
        turns = _cross(sides, np.roll(sides, -1, axis=0))
        require(
            turns.min() > 0 or turns.max() < 0,
            "a quadrat's corners must go round it in order, with no sides that cross or bend inwards",
        )
        lengths = np.hypot(*sides.T)
        px_per_mm = lengths / (2 * sides_mm)
        require(min(*lengths, *self.shape) >= _SHORTEST_SIDE_PX, "the quadrat is too small or too narrow")
        require(
            px_per_mm.max() <= _MOST_STRETCH * px_per_mm.min()
            and np.abs(turns).min() * _MOST_STRETCH >= np.abs(turns).max(),
            f"these corners are too far from a rectangle of {self.width_mm:g} by {self.height_mm:g} mm",
        )

    @functools.cached_property
    def pixel_size_mm(self) -> float:
        """The shorter side is a whole number of pixels."""
        even_mm = math.sqrt(self.width_mm * self.height_mm / abs(_signed_area(np.array(self.corners))))
        shorter_mm = min(self.width_mm, self.height_mm)
        return shorter_mm / max(round(shorter_mm / even_mm), 1)

    @property
    def shape(self) -> tuple[int, int]:
        _, across_mm, down_mm = self._upright
        return round(down_mm / self.pixel_size_mm), round(across_mm / self.pixel_size_mm)

    def lies_in(self, photo_shape: tuple[int, int]) -> bool:
        """Well enough to be measured."""
        corners, size = np.array(self.corners), photo_shape[::-1]
        overhang_px, centre = np.abs(corners - corners.clip(0, size)).max(), corners.mean(axis=0)
        return bool(
            overhang_px <= _MOST_OVERHANG * max(size) and np.array_equal(centre, centre.clip(0, size))
        )

    def to_photo(self, points: ArrayLike) -> np.ndarray:
        """(N, 2) points of the plane."""
        return _projected(self._homography, points)

    def rectified(self, image: np.ndarray, box: Box | None = None) -> np.ndarray:
        """The plane, or a box of it, from the nearest pixels of an (H, W) image. It is 0 off the photo."""
        top, left, bottom, right = limits_of(box or whole_box(self.shape))
        plane = np.zeros((max(bottom - top, 0), max(right - left, 0)), image.dtype)
        across, down, offset = self._homography.T[..., np.newaxis]
        by_column = (across * (np.arange(left, right) + 0.5) + offset).astype(np.float32)
        by_row = (down * (np.arange(top, bottom) + 0.5)).astype(np.float32)
        height, width = image.shape
        for rows in strips(plane.shape) if plane.size else ():
            x, y, depth = by_row[:, rows, np.newaxis] + by_column[:, np.newaxis]
            x /= depth
            y /= depth
            is_shown = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            x, y = (np.multiply(each, is_shown, out=each).astype(np.intp) for each in (x, y))
            np.multiply(image[y, x], is_shown, out=plane[rows])
        return plane

    def box_on_plane(self, box_of_photo: Box) -> Box:
        """It holds all the plane's pixels that are taken from that box, and may be empty."""
        import shapely

        top, left, bottom, right = limits_of(box_of_photo)
        window = shapely.box(left, top, right, bottom).buffer(_ROUNDING_PX, join_style="mitre")
        # The rest of the box may lie beyond the horizon.
        shared = shapely.get_coordinates(shapely.Polygon(self._footprint).intersection(window))
        if not len(shared):
            return box_of(0, 0, 0, 0)
        return box_round_points(_projected(np.linalg.inv(self._homography), shared), self.shape)

    def mask_on_plane(self, mask: np.ndarray | None, photo_shape: tuple[int, ...]) -> np.ndarray | None:
        """True where the photo shows the sample; None when that is everywhere."""
        if mask is None and np.all((self._footprint >= 0) & (self._footprint <= photo_shape[1::-1])):
            return None
        shown = self.rectified(np.broadcast_to(True, photo_shape[:2]) if mask is None else mask)
        return None if shown.all() else shown

    @functools.cached_property
    def _upright(self) -> tuple[np.ndarray, float, float]:
        """The corners clockwise from the plane's top left one, and its millimetres across and down."""
        corners = np.array(self.corners)
        if _signed_area(corners) < 0:
            corners = corners[[1, 0, 3, 2]]
        headings = _sides(corners) / np.hypot(*_sides(corners).T)[:, np.newaxis]
        clockwise = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        first = int(np.argmax([np.vdot(np.roll(headings, -turn, axis=0), clockwise) for turn in range(4)]))
        sides_mm = self.width_mm, self.height_mm
        return np.roll(corners, -first, axis=0), sides_mm[first % 2], sides_mm[1 - first % 2]

    @functools.cached_property
    def _homography(self) -> np.ndarray:
        """From the plane to the photo, by way of the unit square (Heckbert 1989)."""
        corners, across_mm, down_mm = self._upright
        origin, right, opposite, below = np.column_stack([corners, np.ones(4)])
        depths = np.linalg.solve(np.column_stack([right, below, -opposite]), origin)
        of_square = np.column_stack([depths[0] * right - origin, depths[1] * below - origin, origin])
        return of_square * (self.pixel_size_mm / across_mm, self.pixel_size_mm / down_mm, 1)

    @functools.cached_property
    def _footprint(self) -> np.ndarray:
        height, width = self.shape
        return self.to_photo([(0, 0), (width, 0), (width, height), (0, height)])


def _projected(homography: np.ndarray, points: ArrayLike) -> np.ndarray:
    moved = np.asarray(points, float) @ homography[:, :2].T + homography[:, 2]
    return moved[..., :2] / moved[..., 2:]


def _sides(corners: np.ndarray) -> np.ndarray:
    return np.roll(corners, -1, axis=0) - corners


def _cross(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]


def _signed_area(corners: np.ndarray) -> float:
    """Positive if they go clockwise, as the picture is seen."""
    return float(_cross(corners, _sides(corners)).sum() / 2)
