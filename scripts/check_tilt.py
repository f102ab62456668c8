"""How well a quadrat undoes a tilt: D50 of each gravel photo, upright and as a tilted camera would see it.

The tilt is simulated: the photo is a flat picture, so no stone hides another.

    python -m scripts.check_tilt "$ECPN_TEST_DATA"/gravel/*/images/*.jpg
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import transform

import ecpn_jax
from ecpn_jax.grains import Conventions

TILT_DEG = 30
_DISTANCE_IN_DIAGONALS = 1.0
_CONVENTIONS = Conventions(cutoff_px=0, cutoff_mm=12)


def tilted(photo: np.ndarray, tilt_deg: float) -> tuple[np.ndarray, np.ndarray]:
    """The view, with mirrored ground round the photo, and where the photo's corners are in it."""
    height, width = photo.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
    x, y = (corners - (width / 2, height / 2)).T
    distance, tilt = _DISTANCE_IN_DIAGONALS * np.hypot(width, height), np.radians(tilt_deg)
    seen = np.column_stack([x, y * np.cos(tilt)]) * (distance / (distance - y * np.sin(tilt)))[:, None]
    seen += 20 - seen.min(axis=0)
    to_photo = transform.estimate_transform("projective", seen - 0.5, corners - 0.5)
    shape = np.ceil(seen.max(axis=0) + 20).astype(int)[::-1]
    view = transform.warp(photo, to_photo, output_shape=shape, order=3, mode="reflect", preserve_range=True)
    return view.round().astype(np.uint8), seen


def changes_percent(path: Path, table: Path) -> list[float]:
    """Of D50 by area without the quadrat, and by area and by number with it. A pixel is called 1 mm."""
    photo = np.asarray(Image.open(path).convert("RGB"))
    view, corners = tilted(photo, TILT_DEG)
    listed = " ".join(f"{value:.2f}" for value in corners.ravel())
    table.write_text(f"sample,corners,quadrat_mm\narray,{listed},{photo.shape[1]}x{photo.shape[0]}\n")
    upright, as_taken, corrected = (
        ecpn_jax.segment(source, pixel_size=scale, conventions=_CONVENTIONS).summary
        for source, scale in ((photo, "1mm"), (view, "1mm"), (view, table))
    )
    compared = ((as_taken, "d50_area_mm"), (corrected, "d50_area_mm"), (corrected, "d50_number_mm"))
    return [100 * (summary[column] / upright[column] - 1) for summary, column in compared]


def main(paths: list[Path]) -> None:
    print(f"{'D50, change in %':<32}as taken   by area by number")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            rows.append(changes_percent(path, Path(scratch, "quadrat.csv")))
            print(f"{path.stem:<30}", *(f"{change:+9.1f}" for change in rows[-1]), flush=True)
    print(f"{'median size':<30}", *(f"{change:9.1f}" for change in np.median(np.abs(rows), axis=0)))


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
