"""Pictures and labels brought from another view of an image onto its grid."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ecpn_jax.io.grids import View

_LOOK_PX = 1024
_CLEARLY_BETTER = 1.25


def regridded(values: np.ndarray, view: View, shape: tuple[int, int]) -> np.ndarray:
    """Colours are interpolated; (H, W) labels and masks are not. What the view lacks is 0."""
    if view == View(shape):
        return values
    resampling = Image.Resampling.BICUBIC if values.ndim == 3 else Image.Resampling.NEAREST
    image = Image.fromarray(values.view(np.uint8) if values.dtype == bool else values)
    moved = image.transform(shape[::-1], Image.Transform.AFFINE, view.transform, resampling)
    return np.array(moved, values.dtype)


def best_fitting(readings: Sequence[np.ndarray], picture: np.ndarray) -> int:
    """Which way to lay labels on a picture follows its edges. The first wins unless clearly beaten."""
    small = Image.fromarray(picture).convert("L")
    small.thumbnail((_LOOK_PX, _LOOK_PX))
    slope = np.hypot(*np.gradient(np.asarray(small, np.float32)))

    def fit(labels: np.ndarray) -> float:
        shrunk = np.asarray(Image.fromarray(labels).resize(small.size, Image.Resampling.NEAREST))
        borders = np.any(np.gradient(shrunk), axis=0)
        return float(slope[borders].mean()) if borders.any() else 0.0

    first, *others = map(fit, readings)
    return int(np.argmax([_CLEARLY_BETTER * first, *others]))
