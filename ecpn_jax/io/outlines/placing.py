"""Outlines in whatever coordinates an editor saved them, laid on their image's grid."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import Affine, composed, undone
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import require_within_limits, size_text
from ecpn_jax.io.outlines.naming import classes_on
from ecpn_jax.io.outlines.polygons import Drawing, paint
from ecpn_jax.truth import Truth

ToPixels = Callable[[np.ndarray], np.ndarray]

_LEAST_SHARE_INSIDE = 0.9
_COARSEST_ROUNDING_PX = 3
_Y_UP: Affine = (1, 0, 0, 0, -1, 0)  # as QGIS places an image that is no map
_DEFAULT_CRS = "OGC:CRS84"  # of GeoJSON. A GIS gives it to any file that states none, even one in pixels.


def painted_on(grid: Grid, drawing: Drawing, path: Path) -> list[Truth]:
    """Readings of the drawing, the likeliest first. There are two where a turned photo allows two."""
    require_within_limits(path, [grid.shape])
    own = drawing.grid
    if own and not (grid.views_of(own.shape) or (own.world_transform and grid.world_transform)):
        raise EcpnError(
            f"{path}: was drawn on {size_text(own.shape)} pixels, but its image is {size_text(grid.shape)}"
        )
    if not drawing.grains:
        return [Truth(paint([], grid.shape), kind="polygons")]
    outlines = [pieces[0][0] for _, pieces in drawing.grains]
    low, high = (np.array([end(ring, axis=0) for ring in outlines]) for end in (np.min, np.max))

    def fits(way: ToPixels) -> bool:
        return _share_inside(way(low), way(high), grid) >= _LEAST_SHARE_INSIDE

    for way, is_stated in _ways_from_map(drawing, grid):  # a layer may well cover more than this image
        if (is_stated or fits(way)) and (truth := _painted(drawing, way, grid)).labels.any():
            _require_precision(np.concatenate(outlines[:100]), way, path)
            return [truth]
    for ways in _ways_from_pixels(drawing, grid):
        painted = (_painted(drawing, way, grid) for way in ways if fits(way))
        if readings := [truth for truth in painted if truth.labels.any()]:
            return readings
    raise EcpnError(f"{path}: its outlines lie outside the image of {size_text(grid.shape)} pixels")


def _ways_from_map(drawing: Drawing, grid: Grid) -> Iterator[tuple[ToPixels, bool]]:
    """Each with whether the file states it: in its own system, the image's, or GeoJSON's default."""
    own = drawing.grid
    place = grid if grid.world_transform else own
    if not (place and place.world_transform) or (own and not own.world_transform):
        return
    from ecpn_jax.io.outlines.reprojecting import way_to_pixels

    for crs in dict.fromkeys([drawing.crs or place.crs, (own or place).crs, place.crs, _DEFAULT_CRS]):
        if way := way_to_pixels(drawing, crs or place.crs, place):
            yield way, crs is not None and crs == drawing.crs


def _ways_from_pixels(drawing: Drawing, grid: Grid) -> Iterator[list[ToPixels]]:
    """Those that only the picture can choose between come together."""
    own = drawing.grid
    states_a_map = drawing.crs is not None and not drawing.crs.endswith(("CRS84", ":4326"))
    if own.world_transform if own else grid.world_transform and states_a_map:
        return
    if own and own != Grid(shape=own.shape):
        yield [partial(undone, own.stored.transform)]
    else:
        yield [partial(undone, view.transform) for view in grid.views_of(own.shape if own else None)]
    yield [partial(undone, composed(_Y_UP, grid.stored.transform))]


def _share_inside(corner: np.ndarray, opposite: np.ndarray, grid: Grid) -> float:
    """Of boxes, the share that reaches into the image."""
    low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
    return float(((high > 0) & (low < grid.shape[::-1])).all(axis=1).mean())


def _painted(drawing: Drawing, to_pixels: ToPixels, grid: Grid) -> Truth:
    moved = [(name, [list(map(to_pixels, piece)) for piece in pieces]) for name, pieces in drawing.grains]
    labels = paint(moved, grid.shape)
    return Truth(labels, kind="polygons", classes=classes_on(labels, drawing, to_pixels))


def _require_precision(points: np.ndarray, to_pixels: ToPixels, path: Path) -> None:
    """Standard GeoJSON rounds degrees to a centimetre, which turns pebbles into blocks."""
    for decimals in range(5, 10) if len(points) > 20 else ():
        if (points.round(decimals) == points).all():
            step_px = np.abs(np.diff(to_pixels(points[0] + [[0], [10.0**-decimals]]), axis=0)).max()
            if step_px > _COARSEST_ROUNDING_PX:
                raise EcpnError(
                    f"{path}: its coordinates are rounded to {step_px:.0f} pixels; "
                    "save it with more decimals, or in the image's coordinate system"
                )
            return
