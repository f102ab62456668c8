"""A GeoTIFF of values in square cells, and where north is on its grid."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ecpn_jax.io.affine import applied, composed, undone
from ecpn_jax.io.grids import Grid

NO_DATA = -9999.0

_STEP_NORTH_RADIANS = 1e-7


class Band(NamedTuple):
    """`values` are (h, w), and NaN where there is no data."""

    name: str
    unit: str
    values: np.ndarray


def encode_cell_map(bands: Sequence[Band], grid: Grid, cell_px: float, notes: Mapping[str, object]) -> bytes:
    """The cells start at the top left corner of the grid, which must lie on a map."""
    import rasterio

    assert grid.world_transform
    transform = rasterio.Affine(*composed(grid.world_transform, (cell_px, 0, 0, 0, cell_px, 0)))
    values = np.nan_to_num(np.stack([band.values for band in bands]).astype(np.float32), nan=NO_DATA)
    count, height, width = values.shape
    options = {"dtype": "float32", "nodata": NO_DATA, "compress": "deflate", "interleave": "band"}
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.MemoryFile() as memory:
        with memory.open("GTiff", width, height, count, grid.crs, transform, **options) as raster:
            raster.descriptions = [band.name for band in bands]
            raster.units = [band.unit for band in bands]
            raster.update_tags(**notes)
            raster.write(values)
        return memory.read()


def north_deg(grid: Grid) -> float | None:
    """True north at the grid's centre, clockwise from its top. None unless it is placed on the globe."""
    if not (grid.world_transform and grid.crs):
        return None
    from pyproj import CRS

    from ecpn_jax.io.ground import converter

    if (globe := CRS(grid.crs).geodetic_crs) is None:
        return None
    centre = applied(grid.world_transform, np.array([grid.shape[::-1]]) / 2)
    step = _STEP_NORTH_RADIANS / globe.axis_info[0].unit_conversion_factor
    angles = converter(grid.crs, globe.to_wkt())(centre) + np.array([(0, 0), (0, step)])
    if not np.isfinite(points := converter(globe.to_wkt(), grid.crs)(angles)).all():
        return None
    right, down = np.diff(undone(grid.world_transform, points), axis=0)[0]
    return math.degrees(math.atan2(right, -down))
