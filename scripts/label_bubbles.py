"""Model-label more of the loose sand scan with trained weights, and mark its bubbles as no grain by a rule.

usage: python scripts/label_bubbles.py DATA WEIGHTS OUT

The lower half of the scan is left unseen.
"""

import sys
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from skimage.measure import regionprops

import ecpn_jax
from ecpn_jax.io.images import read_image

SIDE_PX = 1000
CORNERS = [(top, left) for top in (0, 1000) for left in (0, 1500, 3000)]


def bubbles(labels: np.ndarray, plane: np.ndarray) -> list[int]:
    """The labels that are small and round, and neither brown nor black as this sand's grains are."""
    found = []
    for region in regionprops(labels, plane):
        red, green, _ = region.intensity_mean
        if region.area < 3200 and region.eccentricity < 0.72 and green > max(0.95 * red, 60):
            found.append(region.label)
    return found


def main(data: Path, weights: Path, out: Path) -> None:
    scan = [read_image(path)[0] for path in sorted((data / "unlabelled/loose_sand").iterdir())]
    (out / "labels").mkdir(parents=True, exist_ok=True)
    for top, left in CORNERS:
        name, frames = (
            f"sand_{top}_{left}",
            [frame[top : top + SIDE_PX, left : left + SIDE_PX] for frame in scan],
        )
        labels = ecpn_jax.segment(frames, angles=["ppl", 0, 45], weights=weights).labels
        labels[np.isin(labels, bubbles(labels, frames[0]))] = 0
        tifffile.imwrite(out / "labels" / f"{name}.tif", labels, compression="zlib")
        (out / "images" / name).mkdir(parents=True, exist_ok=True)
        for light, frame in zip(("ppl", "xpl_00", "xpl_45"), frames, strict=True):
            Image.fromarray(frame).save(out / "images" / name / f"{light}.png", compress_level=1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
