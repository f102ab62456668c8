"""Where a map has data, as GDAL reads it from a no-data value or a mask, in the file or beside it."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.io.flaws import LARGEST_GLINT_PX, LARGEST_STRAY_PX, without_specks
from ecpn_jax.io.pixels import upright
from ecpn_jax.strips import strips


class Coverage(NamedTuple):
    """Upright (H, W) bool, True on data, and whether a no-data value gave that rather than a mask."""

    valid: np.ndarray
    by_value: bool

    def for_a_photo(self) -> np.ndarray | None:
        return without_specks(self.valid, LARGEST_GLINT_PX if self.by_value else LARGEST_STRAY_PX)


def has_sidecar(path: Path) -> bool:
    """Whether a file beside this one holds its mask or its no-data value."""
    mask, upper_case_mask, notes = (Path(f"{path}.{ending}") for ending in ("msk", "MSK", "aux.xml"))
    is_in_notes = notes.is_file() and b"nodata" in notes.read_bytes().lower()
    return is_in_notes or mask.is_file() or upper_case_mask.is_file()


def read_coverage(
    path: Path, orientation: int, *, page: int = 0, bands: Sequence[int] = (1, 2, 3)
) -> Coverage:
    """A pixel has data if any of these bands, counted from 1, has."""
    import rasterio
    from rasterio.enums import ColorInterp, MaskFlags

    # The filter is not restored, because files are read in threads.
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    warnings.filterwarnings("ignore", category=rasterio.errors.NodataShadowWarning)
    with rasterio.open(f"GTIFF_DIR:{page + 1}:{path.absolute()}" if page else path.absolute()) as raster:
        bands = [n for n in raster.indexes if n in bands and raster.colorinterp[n - 1] != ColorInterp.alpha]
        valid = np.empty(raster.shape, bool)
        for rows in strips(raster.shape):
            window = (rows.start, rows.stop), (0, raster.width)
            valid[rows] = raster.read_masks(bands, window=window).any(axis=0)
        return Coverage(upright(valid, orientation), MaskFlags.nodata in raster.mask_flag_enums[0])
