"""Grains as a zip of ImageJ regions of interest."""

import json
import re
import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import IDENTITY, applied
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.polygons import Drawing, Pieces
from ecpn_jax.io.outlines.roi_shapes import rings_of

_MOVE_TO, _LINE_TO, _CLOSE = 0, 1, 4
_LARGEST_SHORT = 2**15 - 1
_HEADER, _SECOND_HEADER, _VERSION = struct.Struct(">4shBx5H18xi20xi"), struct.Struct(">16xii40x"), 228


def write_rois(path: Path, grains: Iterable[tuple[int, Pieces]], grid: Grid) -> None:
    """One ROI per grain, named after its label, on the stored pixels. The zip's comment has the grid."""
    transform = grid.stored.transform
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = b"image %d x %d" % grid.shape[::-1]
        if transform != IDENTITY:
            archive.comment += json.dumps(grid.header(on_map=False)).encode()
        for label, pieces in grains:
            rings = [applied(transform, ring) for piece in pieces for ring in piece]
            archive.writestr(zipfile.ZipInfo(f"{label}.roi"), _encode(rings, str(label)))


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
        grid = _grid_in(comment)
        rois = map(ImagejRoi.frombytes, contents)
        rings = [(roi.name, piece) for roi in rois if (piece := rings_of(roi))]
    except (zipfile.BadZipFile, ValueError, TypeError, RuntimeError, struct.error) as error:
        raise EcpnError(f"{path}: cannot be read as ImageJ ROIs: {error}") from None
    if not rings and (contents or not grid):
        raise EcpnError(f"{path}: holds no ImageJ ROI with an area")
    grains: list[tuple[object, Pieces]] = [(name, [piece]) for name, piece in rings]
    return Drawing(grains, grid)


def _grid_in(comment: bytes) -> Grid | None:
    if not (stated := re.fullmatch(rb"image (\d+) x (\d+)(\{.*)?", comment)):
        return None
    return Grid.from_header({"width": stated[1], "height": stated[2], **json.loads(stated[3] or "{}")})


def _encode(rings: list[np.ndarray], name: str) -> bytes:
    """A traced outline; or a composite, which can have holes, pieces, fractions and coordinates past 16 bits.

    Packed here because roifile's writer would take longer than all the measuring.
    """
    points = np.concatenate(rings)
    (left, top), (right, bottom) = map(int, points.min(axis=0)), map(int, points.max(axis=0))
    if len(rings) == 1 and points.dtype.kind == "i" and max(right, bottom, len(points)) <= _LARGEST_SHORT:
        kind, corners, path_length = ROI_TYPE.TRACED, len(points), 0
        body = (points - (left, top)).astype(">i2").tobytes(order="F")
    else:
        steps = [np.insert(ring, 0, [_MOVE_TO] + [_LINE_TO] * (len(ring) - 1), axis=1) for ring in rings]
        path = np.concatenate([part for ring in steps for part in (ring.ravel(), [_CLOSE])])
        kind, corners, path_length, body = ROI_TYPE.RECT, 0, len(path), path.astype(">f4").tobytes()
    bounds = (side % 2**16 for side in (top, left, bottom, right))
    header = _HEADER.pack(b"Iout", _VERSION, kind, *bounds, corners, path_length, _HEADER.size + len(body))
    name_offset = _HEADER.size + len(body) + _SECOND_HEADER.size
    return header + body + _SECOND_HEADER.pack(name_offset, len(name)) + name.encode("utf-16-be")
