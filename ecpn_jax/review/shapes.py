"""From the points of a gesture to pixels. Points are (N, 2) x and y, with the picture's corner at (0, 0)."""

import numpy as np
import shapely
from scipy import ndimage

from ecpn_jax.boxes import Box, limits_of
from ecpn_jax.grains.hearts import depths_in
from ecpn_jax.io.outlines.polygons import paint

_STEP_PX = 0.5


def pixels_along(points: np.ndarray) -> np.ndarray:
    """(M, 2) whole x and y in order, with no gap through which a piece could leak."""
    return np.floor(_evenly_spaced(points)).astype(int)


def line_in(box: Box, points: np.ndarray) -> np.ndarray:
    """Bool, of the box."""
    top, left, bottom, right = limits_of(box)
    line = np.zeros((bottom - top, right - left), bool)
    pixels = pixels_along(points) - (left, top)
    x, y = pixels[(pixels >= 0).all(axis=1) & (pixels < line.shape[::-1]).all(axis=1)].T
    line[y, x] = True
    return line


def area_in(box: Box, points: np.ndarray) -> np.ndarray:
    """Bool, of the box: all that a loop encloses, however often it crosses itself."""
    top, left, bottom, right = limits_of(box)
    loop = shapely.LineString(np.vstack([points, points[:1]]) - (left, top))
    faces = shapely.get_parts(shapely.polygonize([shapely.node(loop)]))
    pieces = [[shapely.get_coordinates(face.exterior)] for face in faces]
    return paint([(1, pieces)], (bottom - top, right - left)) > 0


def prolonged(points: np.ndarray, length_px: float) -> np.ndarray:
    """With both ends carried straight on, each in the direction of its last quarter."""
    even = _evenly_spaced(points)
    ends, quarter = points[[0, -1]], max(len(even) // 4, 1)
    directions = ends - even[[quarter, -1 - quarter]]
    first, last = ends + directions * length_px / np.hypot(*directions.T).clip(_STEP_PX)[:, None]
    return np.vstack([first, points, last])


def without_holes(pixels: np.ndarray) -> np.ndarray:
    gaps = ndimage.label(np.pad(~pixels, 1, constant_values=True))[0]
    return gaps[1:-1, 1:-1] != gaps[0, 0]


def pieces_by_size(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected pieces, numbered from 1 for the largest, and their areas."""
    pieces = ndimage.label(pixels)[0]
    areas = np.bincount(pieces.ravel())[1:]
    order = np.argsort(-areas, kind="stable")
    return np.append(0, np.argsort(order) + 1).astype(np.int32)[pieces], areas[order]


def without_slivers(pixels: np.ndarray, least_depth: float) -> np.ndarray:
    """Without the stretches that are nowhere that deep. Corners are too short to count as such."""
    core = depths_in(pixels) >= least_depth
    if not core.any():
        return core
    thin, areas = pieces_by_size(pixels & (ndimage.distance_transform_cdt(~core, "chessboard") > least_depth))
    return pixels & ((thin == 0) | (thin > np.count_nonzero(areas > least_depth**2)))


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    marks = np.linspace(0, travelled[-1], int(travelled[-1] / _STEP_PX) + 2)
    return np.column_stack([np.interp(marks, travelled, coordinate) for coordinate in points.T])
