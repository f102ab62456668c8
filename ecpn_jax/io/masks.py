"""Label images, other tools' masks and editors' outlines, all as one integer per grain."""

from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import Affine
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import size_text
from ecpn_jax.io.labels.kinds import decide_kind, grains_in
from ecpn_jax.io.labels.reading import IS_A_PHOTO, read_label_image
from ecpn_jax.io.outlines import gis_layers
from ecpn_jax.io.outlines.annotations import is_annotation, read_annotation
from ecpn_jax.io.outlines.geojson import read_geojson
from ecpn_jax.io.outlines.placing import painted_on
from ecpn_jax.io.outlines.polygons import Drawing
from ecpn_jax.io.outlines.rois import read_rois
from ecpn_jax.io.regridding import best_fitting, regridded
from ecpn_jax.io.versioned import read_versioned
from ecpn_jax.layout import FORMAT_VERSION, LABELS, RECORD
from ecpn_jax.truth import StatedKind, Truth

OUTLINE_SUFFIXES = gis_layers.SUFFIXES | {".geojson", ".json", ".zip", ".roi"}
SUFFIXES = OUTLINE_SUFFIXES | {".tif", ".tiff", ".btf", ".png", ".bmp", ".npy"}


def read_labels(
    path: Path | str,
    *,
    kind: StatedKind = "auto",
    shape: tuple[int, int] | None = None,
    world_transform: Affine | None = None,
) -> np.ndarray:
    """(H, W) int32, with 0 for no grain, from a label image, an edge map or a file of outlines.

    Args:
      kind: what an image's values are; docs/labels.md lists the kinds.
      shape, world_transform: of the image that was labelled. A `result.json` beside `path` supplies them.
    """
    grid = Grid(shape=shape, world_transform=world_transform) if shape else None
    return read_truth(Path(path), kind, grid).labels.clip(0)


def read_truth(
    path: Path,
    kind: StatedKind = "auto",
    grid: Grid | None = None,
    picture: np.ndarray | None = None,
    *,
    image: str | None = None,
) -> Truth:
    """As `read_labels`, with what is unlabelled, an edge map's lines, the kind of file, and classes.

    Args:
      grid: of the image that was labelled.
      picture: that image, perhaps reduced. It tells whether a photo was labelled upright or as it is stored.
      image: its name, for a file that holds the labels of several.
    """
    if not path.is_file():
        raise EcpnError(f"{path}: no such file")
    sidecar = path.with_name(RECORD)
    if in_results := sidecar.is_file():  # editors drop what our exports say of themselves
        recorded = Grid.parse(read_versioned(sidecar, FORMAT_VERSION)[1])
        grid = recorded if grid is None or grid.shape == recorded.shape else grid
    if is_drawing(path):
        readings = _read_outlines(path, grid, image)
    else:
        readings = _read_image(path, kind, grid, is_ours=in_results and path.name == LABELS)
    if len(readings) == 1 or picture is None:
        return readings[0]
    return readings[best_fitting([reading.labels for reading in readings], picture)]


def is_drawing(path: Path) -> bool:
    """Outlines, which may not say how large their image is."""
    return path.suffix.lower() in OUTLINE_SUFFIXES


def _read_image(path: Path, kind: StatedKind, grid: Grid | None, *, is_ours: bool) -> list[Truth]:
    image = read_label_image(path)
    image = image._replace(is_ours=image.is_ours or is_ours)
    grid = grid or Grid(shape=image.values.shape)
    if not (views := grid.views_of(image.values.shape)):
        size = size_text(image.values.shape)
        raise EcpnError(f"{path}: is {size} pixels, but its image is {size_text(grid.upright.shape)}")
    if (decided := decide_kind(image, kind)) == "strengths":
        raise EcpnError(f"{path}: {image.blurred or IS_A_PHOTO}")
    truth = grains_in(image.values, decided)
    return [
        truth._replace(
            labels=regridded(truth.labels, view, grid.shape),
            edges=None if truth.edges is None else regridded(truth.edges, view, grid.shape),
        )
        for view in views[: 1 if image.is_ours else None]
    ]


def _read_outlines(path: Path, grid: Grid | None, image: str | None) -> list[Truth]:
    drawing = _read_drawing(path, image)
    if (grid := grid or drawing.grid) is None:
        raise EcpnError(
            f"{path}: does not say how large its image is; name that image with --image, "
            "or, if this is a correction, move it into its sample's folder of results"
        )
    return painted_on(grid, drawing, path)


def _read_drawing(path: Path, image: str | None) -> Drawing:
    if is_annotation(path):
        return read_annotation(path, image)
    if path.suffix.lower() in gis_layers.SUFFIXES:
        return gis_layers.read_layer(path)
    return read_geojson(path) if "json" in path.suffix.lower() else read_rois(path)
