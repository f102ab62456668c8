"""Cut the simulator's swatches of stone and sand from the public training photos.

usage: python scripts/cut_textures.py DATA
"""

import sys
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage

from ecpn_jax.simulation.swatches import ATLAS, SAND_ROWS, SWATCH_PX

PER_ROW = 12
# By the start of a name in gravel/train, how many swatches each photo gives.
STONES = {"ig_": 6, "seg_IMG": 8, "seg_california_gravel_2": 16, "seg_1_2": 4}
SANDS = {"ig_1": 6, "ig_3": 5, "ig_5": 5}
FINE_SANDS = ("dgs_IMG_02[245]", "dgs_IMG_157", "dgs_IMG_158[14]", "instagrain")


def largest_squares(photo: Image.Image, regions: np.ndarray, count: int) -> list[Image.Image]:
    """The largest squares that each lie in one region. A grain gives one at most."""
    even = ndimage.maximum_filter(regions, 3) == ndimage.minimum_filter(regions, 3)
    room_px = ndimage.distance_transform_cdt(np.pad(even & (regions > 0), 1))[1:-1, 1:-1]
    squares = []
    for _ in range(count):
        y, x = np.unravel_index(room_px.argmax(), room_px.shape)
        half = int(0.9 * room_px[y, x])
        squares.append(photo.crop((int(x) - half, int(y) - half, int(x) + half, int(y) + half)))
        room_px[max(y - 2 * half, 0) : y + 2 * half, max(x - 2 * half, 0) : x + 2 * half] = 0
        room_px[(regions == regions[y, x]) & (regions.max() > 1)] = 0
    return squares


def main(data: Path) -> None:
    def cut(counts: dict[str, int], of_grains: bool) -> list[Image.Image]:
        swatches = []
        for prefix, count in counts.items():
            for path in sorted((data / "gravel/train/images").glob(f"{prefix}*")):
                labels = tifffile.imread(data / "gravel/train/labels" / f"{path.stem}.tif")
                regions = labels if of_grains else (labels == 0).astype(np.uint8)
                swatches += largest_squares(Image.open(path), regions, count)
        return swatches

    sands = cut(SANDS, of_grains=False)
    photos = [path for name in FINE_SANDS for path in sorted(data.glob(f"more_unlabelled/photos/{name}*"))]
    sands += [Image.open(path).crop((0, 0, 400, 400)) for path in photos]
    assert len(sands) == SAND_ROWS * PER_ROW
    tiles = [
        np.asarray(s.resize((SWATCH_PX,) * 2, Image.Resampling.LANCZOS))
        for s in sands + cut(STONES, of_grains=True)
    ]
    rows = [np.hstack(tiles[start : start + PER_ROW]) for start in range(0, len(tiles), PER_ROW)]
    Image.fromarray(np.vstack(rows)).save(str(ATLAS), quality=92)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
