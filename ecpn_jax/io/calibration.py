"""The scale and the place on the map that a TIFF records."""

import math
from pathlib import Path
from typing import Any

from tifffile import RESUNIT, TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import opened
from ecpn_jax.io.lengths import Scale, unit_mm
from ecpn_jax.io.tiff import largest_page, ome_images

WorldTransform = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f): east = a x + b y + c and north = d x + e y + f, from the image's top left corner."""

_Sizes = tuple[float, float]

_SCREEN_AND_PRINT_DPI = (72, 96, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200)
_GEO_UNITS_MM = {9001: 1000.0, 9002: 304.8, 9003: 1200_000 / 3937}
_UTM_CODES = (range(32601, 32761), range(25828, 25839), range(26901, 26924), range(28348, 28359))
_USER_DEFINED_CRS = 32767
_WEB_MERCATOR, _EARTH_RADIUS_M = 3857, 6378137


def read_scale(path: Path) -> Scale:
    """The pixel size in a file's metadata. Screen and print resolutions are none."""
    with opened(path) as file:
        if not isinstance(file, TiffFile):
            return Scale()
        if file.is_geotiff:
            source, sizes_mm = "GeoTIFF", _geotiff_sizes(file.geotiff_metadata)
        elif file.is_ome:
            source, sizes_mm = "OME", _ome_sizes(file)
        else:
            source, sizes_mm = "ImageJ" if file.is_imagej else "TIFF", _tag_sizes(file)
    if sizes_mm is None or not all(0 < size < math.inf for size in sizes_mm):
        return Scale()
    if not math.isclose(*sizes_mm, rel_tol=0.01):
        raise EcpnError(
            f"{path}: its pixels are not square ({sizes_mm[0]:g} x {sizes_mm[1]:g} mm); "
            "resample it, or overrule that with --pixel-size"
        )
    return Scale(float(f"{math.sqrt(math.prod(sizes_mm)):.9g}"), f"{source} metadata")


def read_world_transform(path: Path) -> WorldTransform | None:
    with opened(path) as file:
        return _world_transform(file.geotiff_metadata) if isinstance(file, TiffFile) else None


def read_epsg(path: Path) -> int | None:
    """The code of a GeoTIFF's coordinate system."""
    with opened(path) as file:
        geo = (file.geotiff_metadata if isinstance(file, TiffFile) else None) or {}
    code = int(geo.get("ProjectedCSTypeGeoKey", geo.get("GeographicTypeGeoKey", 0)))
    return code if 0 < code < _USER_DEFINED_CRS else None


def _is_dpi(size_mm: float) -> bool:
    return any(math.isclose(size_mm * dpi, 25.4, rel_tol=5e-4) for dpi in _SCREEN_AND_PRINT_DPI)


def _ome_sizes(file: TiffFile) -> _Sizes | None:
    """Of the largest image: scanners store the slide's label and an overview too, each at its own scale."""
    found = [pixels.attrib for image in ome_images(file) for pixels in image.iterfind("{*}Pixels")]
    pixels = max(found, key=lambda each: int(each["SizeX"]) * int(each["SizeY"]), default={})
    sizes_mm = [
        float(pixels[key]) * (unit_mm(pixels.get(f"{key}Unit", "um")) or 0)
        for key in ("PhysicalSizeX", "PhysicalSizeY")
        if key in pixels
    ]
    # Converters copy a photo's DPI into this field.
    return (sizes_mm[0], sizes_mm[-1]) if sizes_mm and not _is_dpi(sizes_mm[0]) else None


def _tag_sizes(file: TiffFile) -> _Sizes | None:
    page = largest_page(file)
    if "XResolution" not in page.tags or not all(page.resolution):
        return None
    across, down = page.resolution if "YResolution" in page.tags else page.resolution[:1] * 2
    imagej = file.imagej_metadata or {}
    if unit := unit_mm(str(imagej.get("unit", ""))):
        sizes_mm = unit / across, (unit_mm(str(imagej.get("yunit", ""))) or unit) / down
        return None if unit >= 10 and (_is_dpi(sizes_mm[0]) or across == 1) else sizes_mm
    unit = {RESUNIT.INCH: 25.4, RESUNIT.CENTIMETER: 10.0}.get(page.resolutionunit)
    # Bare tags are believed only when finer than any printer: then a microscope or scanner wrote them.
    return (unit / across, unit / down) if unit and 25.4 * across / unit > 2400.5 else None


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
