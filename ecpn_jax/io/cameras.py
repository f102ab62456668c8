"""The size of a pixel on the ground, from a camera's height and what its EXIF says of lens and sensor."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL.ExifTags import Base as Tag

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.readers.formats import reading
from ecpn_jax.scale import NoScaleError

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_RESOLUTION_UNITS_MM = {2.0: 25.4, 3.0: 10.0, 4.0: 1.0, 5.0: 0.001}
_SENSOR_DIAGONALS_MM, _SENSOR_SHAPES = (2, 75), (4 / 3, 3 / 2)
_LARGE_SENSOR_WIDTHS_MM = ((12.7, 13.4), (17.2, 18.8), (22.1, 24.1), (27.8, 29), (35.5, 37), (43.5, 54))
_LONGEST_USUAL_LENS = 1.2  # in widths of a small sensor
_MOST_DISAGREEMENT = 0.06  # the equivalent focal length is rounded, and makers reckon it in several ways
_LEAST_HEIGHT_IN_FOCAL_LENGTHS = 10


def ground_pixel_mm(path: Path, shape: tuple[int, int], height_mm: float) -> float:
    """For a photo of that shape, taken straight down."""
    with reading(path) as reader:
        tags = _numbers(reader.camera_tags())
    try:
        require(
            height_mm >= _LEAST_HEIGHT_IN_FOCAL_LENGTHS * tags.get(Tag.FocalLength, 10),
            f"a height of {height_mm:g} mm is too close to give a scale",
        )
        return float(f"{height_mm * _diagonal_per_distance(tags, shape) / math.hypot(*shape):.7g}")
    except EcpnError as error:
        raise NoScaleError(f"{path}: {error}; give its scale another way, as in 100mm/256px") from None


def _diagonal_per_distance(tags: Mapping[int, float], shape: tuple[int, int]) -> float:
    """A photo that is smaller than the camera's, but of its shape, is taken as resized."""
    taken = (tags.get(Tag.ExifImageHeight, shape[0]), tags.get(Tag.ExifImageWidth, shape[1]))
    proportion = max(shape) / min(shape)
    require(
        math.isclose(proportion, max(taken) / min(taken), rel_tol=0.01),
        "it was cropped since it was taken, so the camera's height gives no scale",
    )
    require(tags.get(Tag.DigitalZoomRatio, 1) < 1.01, "its EXIF does not say what the digital zoom did")
    equivalent_mm = tags.get(Tag.FocalLengthIn35mmFilm)
    by_equivalent = _FULL_FRAME_DIAGONAL_MM / equivalent_mm if equivalent_mm else None
    # The equivalent is of the whole sensor, which a wide or square photo does not use.
    is_whole = any(math.isclose(proportion, usual, rel_tol=0.02) for usual in _SENSOR_SHAPES)
    if (sensor_mm := _sensor_diagonal_mm(tags, taken)) and Tag.FocalLength in tags:
        by_sensor = sensor_mm / tags[Tag.FocalLength]
        require(
            not (by_equivalent and is_whole)
            or math.isclose(by_sensor, by_equivalent or 0, rel_tol=_MOST_DISAGREEMENT),
            "its EXIF gives two sizes of sensor, as it does after cropping or resizing",
        )
        width_mm = sensor_mm * max(shape) / math.hypot(*shape)
        require(
            bool(by_equivalent)
            or any(least <= width_mm <= most for least, most in _LARGE_SENSOR_WIDTHS_MM)
            or tags[Tag.FocalLength] <= _LONGEST_USUAL_LENS * width_mm,
            f"its EXIF gives a sensor {width_mm:.3g} mm wide, which suggests that it was resized or cropped",
        )
        return by_sensor
    if by_equivalent is None:
        raise EcpnError("it has no focal length and sensor size in its EXIF")
    require(is_whole, "it is not 4:3 or 3:2, and its EXIF does not say how much of the sensor it shows")
    return by_equivalent


def _sensor_diagonal_mm(tags: Mapping[int, float], taken: tuple[float, float]) -> float | None:
    unit_mm = _RESOLUTION_UNITS_MM.get(tags.get(Tag.FocalPlaneResolutionUnit, 2), 0)
    diagonal_mm = math.hypot(*taken) * unit_mm / tags.get(Tag.FocalPlaneXResolution, math.inf)
    return diagonal_mm if _SENSOR_DIAGONALS_MM[0] <= diagonal_mm <= _SENSOR_DIAGONALS_MM[1] else None


def _numbers(tags: Mapping[int, Any]) -> dict[int, float]:
    """Cameras write 0, or 0/0, for what they do not know."""
    numbers = {tag: float(value) for tag, value in tags.items() if hasattr(value, "__float__")}
    return {tag: value for tag, value in numbers.items() if 0 < value < math.inf}
