"""How well the grains of a whole picture are found again when something else lies round part of it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

import ecpn_jax
from ecpn_jax.io.images import read_image
from ecpn_jax.metrics import score_instances

PICTURES = {
    "gravel": "gravel/val/images/seg_barton*",
    "plane light": "sandstone/val/images/*/ppl*",
    "crossed polars": "sandstone/val/images/*/xpl*",
}
GDAL_NODATA = 42113


def surrounded(photo: np.ndarray, angles: str, weights: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each case's name, its field, and the labels found."""
    height, width, _ = photo.shape
    y, x = (np.indices((height, width)) - np.reshape([height - 1, width - 1], (2, 1, 1)) / 2) / height
    disc, square = np.hypot(y, x) < 0.48, np.maximum(abs(y), abs(x)) < 0.35
    turned = (abs(x + 0.3 * y) < 0.45 * width / height) & (abs(y - 0.3 * x) < 0.45)

    def within(field: np.ndarray, level: int) -> np.ndarray:
        return np.where(field[..., None], photo, np.uint8(level))

    def found(source: np.ndarray | Path, mask: np.ndarray | None = None) -> np.ndarray:
        return ecpn_jax.segment(source, weights=weights, angles=angles, mask=mask).labels

    yield "a disc on black", disc, found(within(disc, 4))
    yield "the same with a mask", disc, found(within(disc, 4), disc)
    yield "the same, transparent", disc, found(np.dstack([within(disc, 4), disc * np.uint8(255)]))
    yield "a square on white", square, found(within(square, 255))
    yield "black corners", turned, found(within(turned, 0))
    yield "white corners", turned, found(within(turned, 255))
    with tempfile.TemporaryDirectory() as folder:
        specked = within(np.random.default_rng(0).random((height, width)) > 0.0005, 255)
        tifffile.imwrite(
            path := Path(folder, "map.tif"), specked, extratags=[(GDAL_NODATA, "s", 0, "255", True)]
        )
        yield "no-data specks", np.ones_like(disc), found(path)


def surrounds(weights: str, data: Path) -> Iterator[list[str]]:
    cells = dict[str, list[str]]()
    for light, pattern in PICTURES.items():
        angles, coverings = "xpl" if light == "crossed polars" else "ppl", dict[str, list[float]]()
        for path in sorted(data.glob(pattern)):
            photo = read_image(path)[0]
            whole = ecpn_jax.segment(photo, weights=weights, angles=angles).labels
            for case, field, labels in surrounded(photo, angles, weights):
                coverings.setdefault(case, []).append(score_instances(whole * field, labels)["covering"])
        for case, scores in coverings.items():
            cells.setdefault(case, []).append(f"{np.mean(scores):.3f} ({min(scores):.3f})")
    yield ["Covering: mean (worst)", *PICTURES]
    yield from ([case, *row] for case, row in cells.items())
