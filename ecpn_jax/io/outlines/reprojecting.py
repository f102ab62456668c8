"""From outlines in one coordinate system to the pixels of a map in another."""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import ProjError

from ecpn_jax.io.affine import undone
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.ground import converter
from ecpn_jax.io.outlines.polygons import Drawing

_GRAINS_TO_CHECK = 200


def way_to_pixels(drawing: Drawing, crs: str | None, grid: Grid) -> Callable[[np.ndarray], np.ndarray] | None:
    """For a drawing whose coordinates are in `crs`. None if no way leads from there to the grid's."""
    assert grid.world_transform
    from_map = partial(undone, grid.world_transform)
    try:
        if crs is None or grid.crs is None or CRS(crs).equals(grid.crs, ignore_axis_order=True):
            return from_map
        convert, is_same_datum = converter(crs, grid.crs), CRS(crs).datum == CRS(grid.crs).datum
    except ProjError:
        return None

    def converted(points: np.ndarray) -> np.ndarray:
        return from_map(np.nan_to_num(convert(points), posinf=1e12))

    drift = 0 if is_same_datum else _drift_px(drawing, converted)
    return lambda points: converted(points) - drift


def _drift_px(drawing: Drawing, to_pixels: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Programs differ by metres on the way between datums. Most of our grains still say where they were."""
    stated = list(drawing.centres_px.items())[:_GRAINS_TO_CHECK]
    rings = (to_pixels(drawing.grains[index][1][0][0]) for index, _ in stated)
    now = shapely.get_coordinates([shapely.Polygon(ring).centroid for ring in rings])
    drifts = now - 0.5 - np.reshape([centre for _, centre in stated], (-1, 2))
    return np.median(drifts, axis=0) if len(drifts) else np.zeros(2)
