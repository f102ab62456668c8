"""The scale that a microscope, scanner or editor recorded in a file."""

import math
from pathlib import Path

from tifffile import RESUNIT, TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import opened
from ecpn_jax.io.lengths import Scale, unit_mm
from ecpn_jax.io.tiff import largest_page, ome_images

_Sizes = tuple[float, float]

_SCREEN_AND_PRINT_DPI = (72, 96, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200)


def read_scale(path: Path) -> Scale:
    """The pixel size in a file's metadata. Screen and print resolutions are none."""
    with opened(path) as file:
        if not isinstance(file, TiffFile):
            return Scale()
        if file.is_ome:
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
