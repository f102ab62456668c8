"""The README's picture: the shipped weights on a gravel photo and on a thin section.

usage: python scripts/draw_result_figure.py DATA
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.segmentation import find_boundaries

import ecpn_jax
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample

FIGURE = Path(__file__).parents[1] / "docs/figures/result.jpg"
HEIGHT_PX = 520


def panel(sample: Path) -> np.ndarray:
    stack = read_sample(find_samples([sample])[0]).stack
    image = stack.frames[-1].copy()
    outlines = find_boundaries(ecpn_jax.segment(stack).labels, connectivity=2)
    image[ndimage.maximum_filter(outlines, len(image) // 500)] = 255, 214, 10
    size = round(HEIGHT_PX * image.shape[1] / image.shape[0]), HEIGHT_PX
    small = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    return np.pad(small, ((0, 0), (3, 3), (0, 0)), constant_values=255)


def main(data: Path) -> None:
    gravel, section = (
        data / "gravel/val/images/seg_barton_creek.jpg",
        data / "unlabelled/sandstone/texas_3",
    )
    Image.fromarray(np.hstack([panel(gravel), panel(section)])).save(FIGURE, quality=84, subsampling=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
