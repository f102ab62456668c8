"""Map coordinates as lengths on the ground, and in other coordinate systems, through pyproj."""

import functools
from collections.abc import Callable

import numpy as np
from pyproj import CRS, Transformer

from ecpn_jax.io.affine import Affine, applied, linear_part

LONGITUDE_LATITUDE = "EPSG:4326"

# Grids such as UTM stay this close to true lengths, and surveyors take their metres as they are.
_NEGLIGIBLE_DISTORTION = 0.002
_STEP_PX = 100
_FAR_FROM_ORIGIN, _COARSEST_PIXEL_M, _COARSEST_PIXEL_DEG = 1000, 0.5, 1e-6


def horizontal_crs(text: str) -> str:
    """Without its heights, by its EPSG code if it has one."""
    crs = CRS(text).to_2d()
    identity = crs.to_json_dict().get("id", {})
    return f"EPSG:{identity['code']}" if identity.get("authority") == "EPSG" else crs.to_wkt()


def ground_steps_mm(transform: Affine, crs: str | None, shape: tuple[int, int]) -> np.ndarray | None:
    """(2, 2): in each column, a step along x or y at the image's centre, east and north. None if unknown."""
    points = applied(transform, np.divide(shape[::-1], 2) + _STEP_PX * np.array([(0, 0), (1, 0), (0, 1)]))
    steps = linear_part(transform).astype(float)
    if crs is None:  # only the numbers can tell: a survey grid's are large, and degrees have tiny steps
        size = np.abs(steps).max()
        if np.abs(points).max() > _FAR_FROM_ORIGIN:
            return 1000 * steps if size <= _COARSEST_PIXEL_M else None
        if size > _COARSEST_PIXEL_DEG:
            return None
    system = CRS(crs or LONGITUDE_LATITUDE)
    nominal = 1000 * system.axis_info[0].unit_conversion_factor * steps
    globe, ellipsoid = system.geodetic_crs, system.get_geod()
    if globe is None or ellipsoid is None:  # a site's own grid
        return None if system.axis_info[0].unit_name.lower() == "unknown" else nominal
    angles = converter(system.srs, globe.to_wkt())(points) * globe.axis_info[0].unit_conversion_factor
    east, north = angles.T
    bearings, _, lengths_m = ellipsoid.inv(east[[0, 0]], north[[0, 0]], east[1:], north[1:], radians=True)
    ground = 1000 * lengths_m / _STEP_PX * np.array([np.sin(bearings), np.cos(bearings)])
    if not (np.isfinite(ground).all() and lengths_m.all()):
        return None
    distortion = np.linalg.svd(ground @ np.linalg.inv(nominal), compute_uv=False)
    is_true = system.is_projected and np.abs(distortion - 1).max() < _NEGLIGIBLE_DISTORTION
    return nominal if is_true else ground


@functools.lru_cache(maxsize=16)
def converter(source: str, target: str) -> Callable[[np.ndarray], np.ndarray]:
    """A function from (N, 2) east and north in one system to the other; infinite where there is none."""
    transformer = Transformer.from_crs(source, target, always_xy=True)
    return lambda points: np.column_stack(transformer.transform(*points.T))
