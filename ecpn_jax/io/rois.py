"""Grains as a zip of ImageJ regions of interest."""

import re
import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.polygons import Drawing, Pieces

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_MOVE_TO, _LINE_TO, _CLOSE = 0, 1, 4
_LARGEST_SHORT_COORDINATE = 2**15 - 1


def write_rois(path: Path, grains: Iterable[tuple[int, Pieces]], shape: tuple[int, int]) -> None:
    """One ROI per grain, named after its label. The zip's comment holds the image's size."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = b"image %d x %d" % shape[::-1]
        for label, pieces in grains:
            roi = _to_roi([ring for piece in pieces for ring in piece], str(label))
            archive.writestr(zipfile.ZipInfo(f"{label}.roi"), roi.tobytes(), zipfile.ZIP_DEFLATED, 1)


def read_rois(path: Path) -> Drawing:
    """Every ROI that has an area, from a zip or a single .roi file."""
    try:
        if path.suffix.lower() == ".roi":
            contents, comment = [path.read_bytes()], b""
        else:
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
                contents = [archive.read(name) for name in names if name.lower().endswith(".roi")]
                comment = archive.comment
        rois = map(ImagejRoi.frombytes, contents)
        rings = [(roi.name, _rings(roi)) for roi in rois if roi.roitype in _AREAS]
    except (zipfile.BadZipFile, ValueError, TypeError, RuntimeError, struct.error) as error:
        raise EcpnError(f"{path}: cannot be read as ImageJ ROIs: {error}") from None
    size = re.fullmatch(rb"image (\d+) x (\d+)", comment)
    if not rings and (contents or not size):
        raise EcpnError(f"{path}: holds no ImageJ ROI with an area")
    grains: list[tuple[object, Pieces]] = [(name, [piece]) for name, piece in rings if piece]
    return Drawing(grains, (int(size[2]), int(size[1])) if size else None)


def _to_roi(rings: list[np.ndarray], name: str) -> ImagejRoi:
    """A traced outline; or a composite, which can have holes, pieces and coordinates past 16 bits."""
    points = np.concatenate(rings)
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    roi = ImagejRoi(name=name, left=left, top=top, right=right, bottom=bottom)
    if len(rings) == 1 and max(right, bottom, len(points)) <= _LARGEST_SHORT_COORDINATE:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(points)
        roi.integer_coordinates = points - (left, top)
        return roi
    paths = []
    for ring in rings:
        steps = np.insert(ring, 0, _LINE_TO, axis=1)
        steps[0, 0] = _MOVE_TO
        paths.append(np.concatenate([steps.ravel(), [_CLOSE]]))
    roi.multi_coordinates = np.concatenate(paths).astype(np.float32)
    roi.roitype, roi.shape_roi_size = ROI_TYPE.RECT, len(roi.multi_coordinates)
    return roi


def _rings(roi: ImagejRoi) -> list[np.ndarray]:
    """The longest ring first."""
    if roi.roitype == ROI_TYPE.OVAL:  # roifile's own ovals are for display, and a little small
        turn = np.exp(2j * np.pi * np.arange(180) / 180).view(float).reshape(-1, 2)
        return [(roi.left, roi.top) + (1 + turn) / 2 * (roi.right - roi.left, roi.bottom - roi.top)]
    rings = [np.asarray(ring, float) for ring in roi.coordinates(multi=True) if len(ring)]
    return sorted(rings, key=len, reverse=True)
