"""The place on the map that a raster records."""

import math
from pathlib import Path
from typing import Any

from tifffile import TiffFile

from ecpn_jax.io.images import opened

WorldTransform = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f): east = a x + b y + c and north = d x + e y + f, from the image's top left corner."""

_Sizes = tuple[float, float]
_GEO_UNITS_MM = {9001: 1000.0, 9002: 304.8, 9003: 1200_000 / 3937}
_UTM_CODES = (range(32601, 32761), range(25828, 25839), range(26901, 26924), range(28348, 28359))
_USER_DEFINED_CRS = 32767
_WEB_MERCATOR, _EARTH_RADIUS_M = 3857, 6378137


def read_world_transform(path: Path) -> WorldTransform | None:
    with opened(path) as file:
        return _world_transform(file.geotiff_metadata) if isinstance(file, TiffFile) else None


def read_epsg(path: Path) -> int | None:
    """The code of a GeoTIFF's coordinate system."""
    with opened(path) as file:
        geo = (file.geotiff_metadata if isinstance(file, TiffFile) else None) or {}
    code = int(geo.get("ProjectedCSTypeGeoKey", geo.get("GeographicTypeGeoKey", 0)))
    return code if 0 < code < _USER_DEFINED_CRS else None


def _world_transform(geo: dict[str, Any] | None) -> WorldTransform | None:
    if geo and "ModelTransformation" in geo:
        (a, b, _, c), (d, e, _, f), *_ = geo["ModelTransformation"]
    elif geo and "ModelPixelScale" in geo and len(geo.get("ModelTiepoint", ())) == 6:
        x, y, _, east, north, _ = geo["ModelTiepoint"]
        a, b, d, e = geo["ModelPixelScale"][0], 0.0, 0.0, -geo["ModelPixelScale"][1]
        c, f = east - a * x, north - e * y
    else:
        return None
    if geo.get("GTRasterTypeGeoKey") == 2:  # coordinates are of pixel centres
        c, f = c - (a + b) / 2, f - (d + e) / 2
    return a, b, c, d, e, f


def _geotiff_sizes(geo: dict[str, Any] | None) -> _Sizes | None:
    """None for degrees of latitude, and for projections whose unit is not known."""
    transform = _world_transform(geo)
    if not geo or not transform or geo.get("GTModelTypeGeoKey") == 2:
        return None
    a, b, _, d, e, north = transform
    projection = int(geo.get("ProjectedCSTypeGeoKey", 0))
    unit = _GEO_UNITS_MM.get(geo.get("ProjLinearUnitsGeoKey", 0))
    if projection == _WEB_MERCATOR:  # its metres are true only at the equator
        unit = 1000 / math.cosh(north / _EARTH_RADIUS_M)
    elif unit is None and any(projection in codes for codes in _UTM_CODES):
        unit = 1000
    return None if unit is None else (math.hypot(a, d) * unit, math.hypot(b, e) * unit)
