"""Label images, other tools' masks and editors' outlines, all as one integer per grain."""

from pathlib import Path

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.geojson import read_geojson
from ecpn_jax.io.georeference import WorldTransform
from ecpn_jax.io.images import require_within_limits, size_text
from ecpn_jax.io.label_images import IS_A_PHOTO, read_label_image
from ecpn_jax.io.label_kinds import decide_kind, grains_in
from ecpn_jax.io.polygons import paint
from ecpn_jax.io.rois import read_rois
from ecpn_jax.io.versioned import read_versioned
from ecpn_jax.layout import FORMAT_VERSION, LABELS, RECORD
from ecpn_jax.truth import StatedKind, Truth

OUTLINE_SUFFIXES = frozenset({".geojson", ".json", ".zip", ".roi"})
SUFFIXES = OUTLINE_SUFFIXES | {".tif", ".tiff", ".btf", ".png", ".bmp", ".npy"}


def read_labels(
    path: Path | str,
    *,
    kind: StatedKind = "auto",
    shape: tuple[int, int] | None = None,
    world_transform: WorldTransform | None = None,
) -> np.ndarray:
    """(H, W) int32, with 0 for no grain, from a label image, an edge map, GeoJSON or ImageJ ROIs.

    Args:
      kind: what an image's values are; docs/corrections.md lists the kinds.
      shape, world_transform: of the image that was labelled. A `result.json` beside `path` supplies them.
    """
    return read_truth(Path(path), kind, shape=shape, world_transform=world_transform).labels.clip(0)


def read_truth(
    path: Path,
    kind: StatedKind = "auto",
    *,
    shape: tuple[int, int] | None = None,
    world_transform: WorldTransform | None = None,
) -> Truth:
    """As `read_labels`, with what is unlabelled, an edge map's lines, and the kind that it was read as."""
    if not path.is_file():
        raise EcpnError(f"{path}: no such file")
    sidecar = path.with_name(RECORD)
    if in_results := sidecar.is_file():  # editors drop what our exports say of themselves
        _, grid = read_versioned(sidecar, FORMAT_VERSION)
        shape = shape or tuple(grid.get("shape", ()))
        world_transform = world_transform or grid.get("world_transform")
    if is_drawing(path):
        return Truth(_read_outlines(path, shape, world_transform), kind="polygons")
    image = read_label_image(path)
    if in_results and path.name == LABELS:
        image = image._replace(is_ours=True)
    if shape and image.values.shape != shape:
        size = size_text(image.values.shape)
        raise EcpnError(f"{path}: is {size} pixels, but its image is {size_text(shape)}")
    if (decided := decide_kind(image, kind)) == "strengths":
        raise EcpnError(f"{path}: {image.blurred or IS_A_PHOTO}")
    return grains_in(image.values, decided)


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
    require_within_limits(path, [shape])
    corners = np.array([pieces[0][0].min(axis=0) for _, pieces in drawing.grains]).reshape(-1, 2)
    labels = paint(drawing.grains, shape)
    if drawing.grains and (not labels.any() or (corners >= shape[::-1]).any(axis=1).mean() > 0.1):
        raise EcpnError(f"{path}: its outlines lie outside the image of {size_text(shape)} pixels")
    return labels
