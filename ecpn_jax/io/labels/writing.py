"""Our own label image: 32 bits in compressed strips, which ImageJ reads too."""

from pathlib import Path

import numpy as np
from tifffile import imwrite

from ecpn_jax.io.grids import Grid

SOFTWARE = "ecpn-jax labels"


def write_labels(path: Path, labels: np.ndarray, grid: Grid | None = None) -> None:
    """A GeoTIFF, if the grid lies on a map."""
    labels = labels.astype(np.int32, copy=False)
    if grid and grid.world_transform:
        _write_geotiff(path, labels, grid)
        return
    imwrite(
        path,
        labels,
        compression="zlib",
        compressionargs={"level": 1},
        photometric="minisblack",
        software=SOFTWARE,
        metadata=None,
        maxworkers=1,
    )


def _write_geotiff(path: Path, labels: np.ndarray, grid: Grid) -> None:
    import rasterio

    with (
        rasterio.Env(GDAL_PAM_ENABLED="NO"),  # nothing may go into a second file
        rasterio.open(
            path.absolute(),
            "w",
            driver="GTiff",
            height=labels.shape[0],
            width=labels.shape[1],
            count=1,
            dtype="int32",
            crs=grid.crs,
            transform=rasterio.Affine(*grid.world_transform or ()),
            compress="deflate",
            zlevel=1,
            blockysize=64,
            bigtiff="if_safer",
        ) as raster,
    ):
        raster.update_tags(TIFFTAG_SOFTWARE=SOFTWARE)
        raster.write(labels[np.newaxis])
