"""How far D50 moves when a photo is resized, turned or cropped."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from ecpn_jax.grains import measure_grains
from ecpn_jax.grains.percentiles import weighted_percentiles
from ecpn_jax.io.images import read_image
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack

FEWEST_GRAINS = 200


def scaled(photo: np.ndarray, zoom: float) -> np.ndarray:
    size = round(zoom * photo.shape[1]), round(zoom * photo.shape[0])
    return np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.LANCZOS))


CHANGES: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "doubled": (2, lambda photo: scaled(photo, 2)),
    "halved": (0.5, lambda photo: scaled(photo, 0.5)),
    "turned": (1, np.rot90),
    "two rows cropped": (1, lambda photo: photo[2:]),
}


def stability(weights: str, data: Path) -> Iterator[list[str]]:
    segmenter = load_segmenter("ecpn", {"weights": weights})

    def d50_px(photo: np.ndarray) -> tuple[float, int]:
        table = measure_grains(segmenter(Stack(np.ascontiguousarray(photo))).labels)
        b_axis, area = table["b_axis_px"], table["area_px2"]
        return float(weighted_percentiles(b_axis, area, 50)), len(area)

    yield ["Change of D50 by area", "grains", *CHANGES]
    for path in sorted((data / "gravel/val/images").iterdir()):
        photo = read_image(path)[0]
        d50, grains = d50_px(photo)
        if grains >= FEWEST_GRAINS:
            shifts = (d50_px(change(photo))[0] / zoom / d50 - 1 for zoom, change in CHANGES.values())
            yield [path.stem, str(grains), *(f"{shift:+.1%}" for shift in shifts)]
