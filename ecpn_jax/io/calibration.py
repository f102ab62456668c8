"""The scale that a microscope, scanner or editor recorded in a file."""

import math
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.parts import Part
from ecpn_jax.io.readers.formats import reading
from ecpn_jax.scale import Scale


def read_scale(path: Path, part: Part | None = None) -> Scale:
    """The pixel size of that part, or else of the largest. Screen and print resolutions are none."""
    with reading(path) as reader:
        size = reader.pixel_size(part)
    if size is None or not (0 < size.across_mm < math.inf and 0 < size.down_mm < math.inf):
        return Scale()
    if not math.isclose(size.across_mm, size.down_mm, rel_tol=0.01):
        raise EcpnError(
            f"{path}: its pixels are not square ({size.across_mm:g} x {size.down_mm:g} mm); "
            "resample it, or overrule that with --pixel-size"
        )
    return Scale(float(f"{math.sqrt(size.across_mm * size.down_mm):.9g}"), f"{size.source} metadata")
