"""Label images, other tools' masks and editors' outlines, all as one integer per grain."""

from pathlib import Path
from typing import Literal

import numpy as np
from tifffile import TiffFile, imwrite

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import images
from ecpn_jax.io.calibration import WorldTransform
from ecpn_jax.io.geojson import read_geojson
from ecpn_jax.io.images import size_text
from ecpn_jax.io.layout import LABELS
from ecpn_jax.io.polygons import paint
from ecpn_jax.io.records import read_record
from ecpn_jax.io.rois import read_rois

Kind = Literal["auto", "instances", "classes", "outlined"]

OUTLINE_SUFFIXES = frozenset({".geojson", ".json", ".zip", ".roi"})
SUFFIXES = OUTLINE_SUFFIXES | {".tif", ".tiff", ".btf", ".png", ".bmp", ".npy"}

_SOFTWARE = "ecpn-jax labels"
_IS_A_PHOTO = "looks like a photo, not labels; to find its grains, use `ecpn segment`"
_ROWS_TO_GUESS_FROM = 512
_MOST_CHANGING_SHARE = 0.4
_MANY_GREYS = 16
_MOST_CLASSES = 256
_REGIONS_PER_CLASS = 2
_CRUMB_PIXELS = 20


def read_labels(
    path: Path | str,
    *,
    kind: Kind = "auto",
    shape: tuple[int, int] | None = None,
    world_transform: WorldTransform | None = None,
) -> np.ndarray:
    """(H, W) int32, with 0 for no grain, from a label image, a mask, GeoJSON or ImageJ ROIs.

    Args:
      kind: what an image's values are. "instances": one value per grain. "classes": each connected region
        of one value is a grain, as in a binary mask. "outlined": 0 background, 1 grain, 2 outline.
      shape, world_transform: of the image that was labelled. A result folder around `path` supplies them.
    """
    path = Path(path)
    if not path.is_file():
        raise EcpnError(f"{path}: no such file")
    if record := read_record(path.parent):
        shape, world_transform = shape or record.shape, world_transform or record.world_transform
    if is_drawing(path):
        return _read_outlines(path, shape, world_transform)
    values, is_ours = read_values(path)
    np.maximum(values, 0, out=values)
    if shape and values.shape != shape:
        raise EcpnError(f"{path}: is {size_text(values.shape)} pixels, but its image is {size_text(shape)}")
    if kind == "auto" and (is_ours or (record and path.name == LABELS)):
        return values
    if kind == "auto":
        values = (values > 127).astype(np.int32) if _is_soft_mask(values) else values
        kind = _guess_kind(values, path)
    if kind == "instances":
        return values
    return _grow_into_outlines(values) if kind == "outlined" else _regions(values)


def write_labels(path: Path, labels: np.ndarray) -> None:
    """32 bits in compressed strips, which ImageJ reads too."""
    imwrite(
        path,
        labels.astype(np.int32, copy=False),
        compression="zlib",
        compressionargs={"level": 1},
        photometric="minisblack",
        software=_SOFTWARE,
        metadata=None,
        maxworkers=1,
    )


def is_drawing(path: Path) -> bool:
    """GeoJSON or ROIs, which may not say how large their image is."""
    return path.suffix.lower() in OUTLINE_SUFFIXES


def _read_outlines(
    path: Path, shape: tuple[int, int] | None, world_transform: WorldTransform | None
) -> np.ndarray:
    drawing = read_geojson(path, world_transform) if "json" in path.suffix.lower() else read_rois(path)
    if shape and drawing.shape and shape != drawing.shape:
        raise EcpnError(
            f"{path}: was drawn on {size_text(drawing.shape)} pixels, but its image is {size_text(shape)}"
        )
    shape = shape or drawing.shape
    if shape is None:
        raise EcpnError(
            f"{path}: does not say how large its image is; name that image with --image, "
            "or, if this is a correction, move it into its sample's folder of results"
        )
    images.require_within_limits(path, [shape])
    corners = np.array([pieces[0][0].min(axis=0) for _, pieces in drawing.grains]).reshape(-1, 2)
    labels = paint(drawing.grains, shape)
    if drawing.grains and (not labels.any() or (corners >= shape[::-1]).any(axis=1).mean() > 0.1):
        raise EcpnError(f"{path}: its outlines lie outside the image of {size_text(shape)} pixels")
    return labels


def read_values(path: Path) -> tuple[np.ndarray, bool]:
    """(H, W) int32, and whether `write_labels` wrote the file."""
    is_ours = False
    if path.suffix.lower() != ".npy":
        with images.opened(path) as file:
            if isinstance(file, TiffFile):
                is_ours = file.pages.first.software == _SOFTWARE
            elif file.format == "JPEG":
                raise EcpnError(f"{path}: JPEG blurs labels; save them as PNG or TIFF, or use `ecpn segment`")
    stored = images.read_stored(path)
    if stored.ndim == 3 and stored.shape[2] <= 4:
        stored = _colours_as_values(stored, path)
    if stored.ndim != 2 or not stored.size or stored.dtype.kind not in "biuf":
        raise EcpnError(f"{path}: holds {stored.dtype} of shape {stored.shape}, not one image of labels")
    if stored.dtype.kind == "f":  # ImageJ saves 32-bit labels as floats
        stored = np.nan_to_num(stored, copy=False)
        if (stored != np.rint(stored)).any():
            raise EcpnError(f"{path}: holds fractions, where labels are whole numbers")
    if float(stored.max()) > np.iinfo(np.int32).max:
        stored = np.searchsorted(np.union1d(stored[stored > 0], [0]), stored)
    return stored.astype(np.int32, copy=False), is_ours


def _colours_as_values(stored: np.ndarray, path: Path) -> np.ndarray:
    """Grey keeps its value. Otherwise each colour is a value; 0 is clear or black, or else white."""
    colours = stored[..., : 3 if stored.shape[2] > 2 else 1]
    if stored.shape[2] in (2, 4):
        colours = colours * (stored[..., -1:] > 0)
    if (colours == colours[..., :1]).all():
        return colours[..., 0]
    if colours.dtype != np.uint8 or _changing_share(colours[..., 1]) > _MOST_CHANGING_SHARE:
        raise EcpnError(f"{path}: {_IS_A_PHOTO}")
    packed = colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
    if packed.all():
        packed[packed == 0xFFFFFF] = 0
    return np.searchsorted(np.union1d(packed, [0]), packed)


def _is_soft_mask(values: np.ndarray) -> bool:
    """Black and white, with the grey fringe that a paint program leaves."""
    return bool(values.max() == 255 and np.count_nonzero(values == 255) > 0.6 * np.count_nonzero(values))


def _changing_share(values: np.ndarray) -> float:
    """The share of pixels that differ from the one to their left."""
    return int(np.count_nonzero(values[:, 1:] != values[:, :-1])) / values.size


def _guess_kind(values: np.ndarray, path: Path) -> Kind:
    """Grains have a value each, where a class comes up again and again."""
    rows = values[:: max(len(values) // _ROWS_TO_GUESS_FROM, 1)]
    first, from_last = (np.unique(order, return_index=True)[1] for order in (rows, rows[::-1]))
    if _changing_share(rows) > _MOST_CHANGING_SHARE and _MANY_GREYS < len(first) < rows.size / 50:
        raise EcpnError(f"{path}: {_IS_A_PHOTO}")
    heights = 1 - (first + from_last) / rows.size
    if len(first) > _MOST_CLASSES or (len(first) > 3 and np.median(heights) < 1 / 3):
        return "instances"  # which saves importing SciPy
    from scipy import ndimage

    if values.max() == 2 and (values == 1).any():
        line = values == 2
        beside_line = ndimage.maximum_filter(line, 3)
        rim = ndimage.maximum_filter(values != 1, 3) & (values == 1)
        if beside_line[rim].mean() > 0.9 and ndimage.minimum_filter(line, 11).sum() < 0.1 * line.sum():
            return "outlined"
    regions = np.bincount(_regions(values, connectivity=2).ravel())[1:]
    distinct = np.count_nonzero(np.unique(values))
    several = np.count_nonzero(regions >= _CRUMB_PIXELS) >= _REGIONS_PER_CLASS * distinct
    return "classes" if distinct == 1 or several else "instances"


def _regions(values: np.ndarray, connectivity: int = 1) -> np.ndarray:
    from skimage.measure import label

    return label(values, connectivity=connectivity).astype(np.int32, copy=False)


def _grow_into_outlines(values: np.ndarray) -> np.ndarray:
    """An outline straddles the grain's border, so each of its pixels joins whatever is nearest."""
    from scipy import ndimage

    nearest = ndimage.distance_transform_edt(values == 2, return_distances=False, return_indices=True)
    return _regions(values == 1)[tuple(nearest)]
