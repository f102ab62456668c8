"""Outlines in whatever coordinates an editor saved them, laid on their image's grid."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import Affine, composed, undone
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import require_within_limits, size_text
from ecpn_jax.io.outlines.polygons import Drawing, paint

ToPixels = Callable[[np.ndarray], np.ndarray]

_LEAST_SHARE_INSIDE = 0.9
_COARSEST_ROUNDING_PX = 3
_Y_UP: Affine = (1, 0, 0, 0, -1, 0)  # as QGIS places an image that is no map


def painted_on(grid: Grid, drawing: Drawing, path: Path) -> list[np.ndarray]:
    """Label images of the drawing, the likeliest first. There are two where a turned photo allows two."""
    require_within_limits(path, [grid.shape])
    own = drawing.grid
    if own and not grid.views_of(own.shape):
        raise EcpnError(
            f"{path}: was drawn on {size_text(own.shape)} pixels, but its image is {size_text(grid.shape)}"
        )
    if not drawing.grains:
        return [paint([], grid.shape)]
    outlines = [pieces[0][0] for _, pieces in drawing.grains]
    low, high = (np.array([end(ring, axis=0) for ring in outlines]) for end in (np.min, np.max))
    for ways in _ways_to_pixels(drawing, grid):
        fitting = [way for way in ways if _share_inside(way(low), way(high), grid) >= _LEAST_SHARE_INSIDE]
        painted = [_painted(drawing, way, grid) for way in fitting]
        if painted := [labels for labels in painted if labels.any()]:
            _require_precision(np.concatenate(outlines[:100]), fitting[0], grid, path)
            return painted
    raise EcpnError(f"{path}: its outlines lie outside the image of {size_text(grid.shape)} pixels")


def _ways_to_pixels(drawing: Drawing, grid: Grid) -> Iterator[list[ToPixels]]:
    """What the coordinates may be. A GIS calls even pixels degrees, so a stated system is only a try."""
    own = drawing.grid
    place = own or grid
    if transform := place.world_transform:
        crs = place.crs or grid.crs
        yield _from_another_system(drawing.crs, crs, transform)
        yield [partial(undone, transform)]
        yield _from_another_system("OGC:CRS84", crs, transform)
    if own and own.world_transform:
        return
    if own and own != Grid(shape=own.shape):
        views = [own.stored]
    else:
        views = grid.views_of(own.shape if own else None)
    yield [partial(undone, view.transform) for view in views]
    yield [partial(undone, composed(_Y_UP, grid.stored.transform))]


def _from_another_system(source: str | None, target: str | None, transform: Affine) -> list[ToPixels]:
    if source and target and source != target.replace("EPSG:", "urn:ogc:def:crs:EPSG::"):
        from ecpn_jax.io.ground import converter

        with contextlib.suppress(RuntimeError):  # nothing leads from a site's own grid to another
            convert = converter(source, target)
            return [lambda points: undone(transform, np.nan_to_num(convert(points), posinf=1e12))]
    return []


def _share_inside(corner: np.ndarray, opposite: np.ndarray, grid: Grid) -> float:
    """Of boxes, the share that reaches into the image."""
    low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
    return float(((high > 0) & (low < grid.shape[::-1])).all(axis=1).mean())


def _painted(drawing: Drawing, to_pixels: ToPixels, grid: Grid) -> np.ndarray:
    moved = [(name, [list(map(to_pixels, piece)) for piece in pieces]) for name, pieces in drawing.grains]
    return paint(moved, grid.shape)


def _require_precision(points: np.ndarray, to_pixels: ToPixels, grid: Grid, path: Path) -> None:
    """Standard GeoJSON rounds degrees to a centimetre, which turns pebbles into blocks."""
    for decimals in range(5, 10) if len(points) > 20 and grid.world_transform else ():
        if (points.round(decimals) == points).all():
            step_px = np.abs(np.diff(to_pixels(points[0] + [[0], [10.0**-decimals]]), axis=0)).max()
            if step_px > _COARSEST_ROUNDING_PX:
                raise EcpnError(
                    f"{path}: its coordinates are rounded to {step_px:.0f} pixels; "
                    "save it with more decimals, or in the image's coordinate system"
                )
            return
