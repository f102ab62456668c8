"""The pixel size in a TIFF's tags, as each maker writes it. A screen or print resolution is none."""

import re
from typing import Any

from tifffile import RESUNIT, TiffFile

from ecpn_jax.io.lengths import unit_mm
from ecpn_jax.io.readers.ome import Ome
from ecpn_jax.io.readers.reader import PixelSize

_INCH_MM, _METRE_MM = 25.4, 1000
_COARSEST_PRINT_DPI, _FINEST_PRINT_DPI = 50, 2400
_DPI_ROUNDING = 0.015
_ZEISS_REFERENCE_PX = 1024


def pixel_size(tiff: TiffFile, page: Any, ome: Ome, series: int) -> PixelSize | None:
    if tiff.is_ome:
        size = ome.pixel_size(series)
        # Converters copy a photo's DPI into this field.
        return None if size is None or _is_print_resolution(size.across_mm) else size
    sizes = (read(tiff, page) for read in (_imagej, _fei, _zeiss_sem, _olympus_sis, _aperio, _bare_tags))
    return next(filter(None, sizes), None)


def rows_above_data_bar(tiff: TiffFile, page: Any) -> int | None:
    """An FEI microscope adds its data bar below the rows that it scanned."""
    scanned = (tiff.fei_metadata or {}).get("Image", {})
    rows = scanned.get("ResolutionY", 0)
    return rows if scanned.get("ResolutionX") == page.imagewidth and 0 < rows < page.imagelength else None


def _is_print_resolution(size_mm: float, *, in_inches: bool = False) -> bool:
    """A whole number of dots per inch, which a measured scale is only by chance.

    A metric size must also make a round number of them, without being round itself, as 0.02 mm is.
    """
    dpi = _INCH_MM / size_mm if size_mm > 0 else 0
    whole = round(dpi)
    is_round = (whole % 5 == 0 or whole % 6 == 0) and whole % 127 != 0
    is_whole = abs(dpi - whole) < _DPI_ROUNDING
    return _COARSEST_PRINT_DPI <= whole <= _FINEST_PRINT_DPI and is_whole and (in_inches or is_round)


def _resolution(page: Any) -> tuple[float, float] | None:
    if "XResolution" not in page.tags or not all(page.resolution):
        return None
    return page.resolution if "YResolution" in page.tags else page.resolution[:1] * 2


def _imagej(tiff: TiffFile, page: Any) -> PixelSize | None:
    stated = tiff.imagej_metadata or {}
    unit, resolution = unit_mm(str(stated.get("unit", ""))), _resolution(page)
    if not (unit and resolution):
        return None
    across, down = resolution
    # ImageJ takes over a photo's resolution in inches or centimetres. Smaller units are a person's choice.
    if unit >= 10 and (across == 1 or _is_print_resolution(unit / across, in_inches=unit == _INCH_MM)):
        return None
    return PixelSize(unit / across, (unit_mm(str(stated.get("yunit", ""))) or unit) / down, "ImageJ")


def _fei(tiff: TiffFile, page: Any) -> PixelSize | None:
    stated = tiff.fei_metadata or {}
    scan = stated.get("Scan") or stated.get("EScan", {})
    was_resized = stated.get("Image", {}).get("ResolutionX", page.imagewidth) != page.imagewidth
    if was_resized or not (across := scan.get("PixelWidth")):
        return None
    return PixelSize(across * _METRE_MM, (scan.get("PixelHeight") or across) * _METRE_MM, "FEI")


def _zeiss_sem(tiff: TiffFile, page: Any) -> PixelSize | None:
    """Entries are (name, value, unit). Older files give only the size of a pixel on the screen."""
    stated = tiff.sem_metadata or {}
    stored_width = re.match(r"\d+", str(stated.get("dp_image_store", [""])[-1]))
    on_screen = int(stored_width[0]) / _ZEISS_REFERENCE_PX if stored_width else 1
    for key, pixels in (
        ("ap_image_pixel_size", 1),
        ("ap_width", page.imagewidth),
        ("ap_pixel_size", on_screen),
    ):
        if len(entry := stated.get(key, ())) == 3 and (unit := unit_mm(entry[2])):
            return PixelSize(entry[1] * unit / pixels, entry[1] * unit / pixels, "Zeiss SEM")
    return None


def _olympus_sis(tiff: TiffFile, page: Any) -> PixelSize | None:
    stated = tiff.sis_metadata or {}
    across, down = stated.get("pixelsizex", 1), stated.get("pixelsizey", 1)
    return None if across == 1 else PixelSize(across * _METRE_MM, down * _METRE_MM, "Olympus SIS")


def _aperio(tiff: TiffFile, page: Any) -> PixelSize | None:
    microns = re.search(r"\|\s*MPP\s*=\s*(\d*\.?\d+)\s*(\||$)", page.description) if tiff.is_svs else None
    return PixelSize(float(microns[1]) / 1000, float(microns[1]) / 1000, "Aperio") if microns else None


def _bare_tags(tiff: TiffFile, page: Any) -> PixelSize | None:
    """Believed only when finer than any printer: then a microscope or scanner wrote them."""
    unit = {RESUNIT.INCH: _INCH_MM, RESUNIT.CENTIMETER: 10.0}.get(page.resolutionunit)
    resolution = _resolution(page)
    if not (unit and resolution) or round(_INCH_MM * resolution[0] / unit) <= _FINEST_PRINT_DPI:
        return None
    return PixelSize(unit / resolution[0], unit / resolution[1], "TIFF")
