"""The grid of an image file and, if it is a map, its place and its scale on the ground."""

import dataclasses
import warnings
from pathlib import Path

import numpy as np
from tifffile import TiffFile

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import Affine, composed
from ecpn_jax.io.grids import Grid, View
from ecpn_jax.io.images import opened, read_orientation
from ecpn_jax.scale import Scale

_SQUARE_ENOUGH = 0.01
_PLACING_TAGS = ("ModelTiepointTag", "ModelTransformationTag")
# None of these refers to other rasters.
_DRIVERS = ["GTiff", "JPEG", "PNG", "BMP", "GIF", "WEBP", "JP2OpenJPEG"]


def read_grid(path: Path, shape: tuple[int, int]) -> tuple[Grid, Scale]:
    """The grid for an image of this upright shape, and the size of its pixels if the image is a map."""
    grid = Grid(shape=shape, orientation=read_orientation(path))
    if (place := _read_place(path)) is None:
        return grid, Scale()
    from ecpn_jax.io.ground import ground_steps_mm

    transform, crs = place
    to_map = composed(transform, grid.stored.transform)
    grid = dataclasses.replace(grid, world_transform=to_map, crs=crs)
    if (steps_mm := ground_steps_mm(to_map, crs, shape)) is None:
        return grid, Scale()
    size_mm = np.sqrt(abs(np.linalg.det(steps_mm)))
    if np.linalg.cond(steps_mm) > 1 + _SQUARE_ENOUGH:
        squared, view = _squared(shape, steps_mm / size_mm)
        to_map = composed(to_map, view.transform)
        grid = dataclasses.replace(grid, shape=squared, unstretched=view, world_transform=to_map)
    source = "GeoTIFF metadata" if _has_placing_tags(path) else "world file"
    guess = "" if crs else " without a coordinate system, taken for metres or degrees"
    return grid, Scale(float(f"{size_mm:.7g}"), source + guess)


def sidecars(path: Path) -> list[Path]:
    """The files beside an image that may place it on a map, or mask it."""
    notes = (path.with_name(f"{path.name}.{ending}") for ending in ("aux.xml", "msk"))
    return [*_world_files(path), *_beside(path, [".prj"]), *filter(Path.is_file, notes)]


def _world_files(path: Path) -> list[Path]:
    return _beside(path, [f"{path.suffix[:2]}{path.suffix[-1:]}w", f"{path.suffix}w", ".wld"])


def _beside(path: Path, suffixes: list[str]) -> list[Path]:
    names = (path.stem + case(suffix) for suffix in suffixes for case in (str.lower, str.upper))
    return [found for name in names if (found := path.with_name(name)).is_file()]


def _has_placing_tags(path: Path) -> bool:
    with opened(path) as file:
        return isinstance(file, TiffFile) and any(tag in file.pages.first.tags for tag in _PLACING_TAGS)


def _read_place(path: Path) -> tuple[Affine, str | None] | None:
    """From the stored pixels to the map, and the map's coordinate system."""
    world_files, notes = _world_files(path), path.with_name(f"{path.name}.aux.xml")
    is_in_notes = notes.is_file() and b"GeoTransform" in notes.read_bytes()
    if not (world_files or is_in_notes or _has_placing_tags(path)):
        return None
    import rasterio

    from ecpn_jax.io.ground import horizontal_crs

    try:
        with (
            warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
            rasterio.Env(),
            rasterio.DatasetReader(path.absolute(), driver=_DRIVERS) as raster,
        ):
            transform, stated = raster.transform, raster.crs and raster.crs.to_wkt(version="WKT2_2019")
        if not (transform.is_identity or transform.is_degenerate):
            projections = (file.read_text("utf-8-sig", "replace") for file in _beside(path, [".prj"]))
            stated = stated or next(projections, None)
            return transform[:6], horizontal_crs(stated) if stated else None
    except (OSError, ValueError, RuntimeError) as error:
        raise EcpnError(f"{path}: its place on the map cannot be read: {str(error)[:200]}") from None
    require(not world_files, f"{path}: its world file cannot be read; it must be six plain lines of numbers")
    return None


def _squared(shape: tuple[int, int], steps: np.ndarray) -> tuple[tuple[int, int], View]:
    """The shape of a grid of unit squares with the image's rows, and the image as seen from it."""
    (across, _), (slant, down) = np.linalg.cholesky(steps.T @ steps).tolist()
    slant = slant if abs(slant) > _SQUARE_ENOUGH else 0.0
    height, width = max(round(shape[0] * down), 1), max(round(shape[1] * across), 1)
    across, down, overhang = width / shape[1], height / shape[0], slant * shape[0]
    transform = (1 / across, -slant / across / down, min(overhang, 0) / across, 0, 1 / down, 0)
    return (height, width + round(abs(overhang))), View(shape, transform)
