"""Grains as GeoJSON: in pixels for QuPath, and in map coordinates for QGIS."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.georeference import WorldTransform
from ecpn_jax.io.polygons import Drawing, Pieces

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_geojson(
    path: Path,
    grains: Iterable[tuple[int, Pieces]],
    shape: tuple[int, int],
    *,
    world_transform: WorldTransform | None = None,
    epsg: int | None = None,
) -> None:
    """One feature a line. The extra member `image` lets the file be measured again on its own."""
    header: dict[str, Any] = {"type": "FeatureCollection", "image": {"width": shape[1], "height": shape[0]}}
    if world_transform:
        header["image"]["world_transform"] = world_transform
    if epsg:
        header["crs"] = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{epsg}"}}
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_compact(header)[:-1] + ',"features":[')
        for index, (label, pieces) in enumerate(grains):
            polygons = [[_closed(ring, world_transform) for ring in piece] for piece in pieces]
            kind, coordinates = ("Polygon", polygons[0]) if len(polygons) == 1 else ("MultiPolygon", polygons)
            feature = {
                "type": "Feature",
                "properties": {"label": label, "name": str(label), "objectType": "annotation"},
                "geometry": {"type": kind, "coordinates": coordinates},
            }
            file.write(("," if index else "") + "\n" + _compact(feature))
        file.write("\n]}\n")


def read_geojson(path: Path, world_transform: WorldTransform | None = None) -> Drawing:
    """Every polygon feature. Points and lines are not grains.

    Args:
      world_transform: of the image, in case the file is in map coordinates and no longer says how.
    """
    try:
        document = json.loads(path.read_bytes(), object_hook=_with_arrays)
        header = document if isinstance(document, dict) else {}
        features = header.get("features", [header]) if header else document
        grains = [(_name(feature), list(_pieces(feature))) for feature in features]
        image = header.get("image", {})
        shape = (int(image["height"]), int(image["width"])) if image else None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise EcpnError(f"{path}: is not valid GeoJSON: {error}") from None
    grains = [grain for grain in grains if grain[1]]
    if features and not grains:
        raise EcpnError(f"{path}: holds no polygons")
    if image or not (world_transform and _is_on_map(grains, world_transform)):
        world_transform = image.get("world_transform")
    if world_transform:
        grains = [
            (name, [[_to_pixels(ring, world_transform) for ring in piece] for piece in pieces])
            for name, pieces in grains
        ]
    return Drawing(grains, shape)


def _closed(ring: np.ndarray, world_transform: WorldTransform | None) -> list[list[float]]:
    if world_transform:
        matrix = np.reshape(world_transform, (2, 3))
        ring = (ring @ matrix[:, :2].T + matrix[:, 2]).round(3 - int(np.log10(np.abs(matrix[:, :2]).max())))
        ring = ring[:: 1 if np.linalg.det(matrix[:, :2]) > 0 else -1]  # outer rings run anticlockwise
    points = ring.tolist()
    return [*points, points[0]]


def _to_pixels(ring: np.ndarray, world_transform: WorldTransform) -> np.ndarray:
    matrix = np.reshape(world_transform, (2, 3))
    return (ring - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T


def _is_on_map(grains: list[tuple[object, Pieces]], world_transform: WorldTransform) -> bool:
    """Whether the grains lie in front of the image's origin, and nearer it, when read as map coordinates."""
    points = np.array([pieces[0][0].mean(axis=0) for _, pieces in grains]).reshape(-1, 2)
    as_given, as_map = points, _to_pixels(points, world_transform)
    wrong_side = [np.count_nonzero(reading < 0) for reading in (as_map, as_given)]
    return (wrong_side[0], np.abs(as_map).sum()) < (wrong_side[1], np.abs(as_given).sum())


def _with_arrays(member: dict[str, Any]) -> dict[str, Any]:
    """Turn coordinates into arrays as they are parsed: as lists they take ten times the memory."""
    if member.get("type") in ("Polygon", "MultiPolygon"):
        polygons = [member["coordinates"]] if member["type"] == "Polygon" else member["coordinates"]
        return {"pieces": [[_ring(ring) for ring in piece] for piece in polygons if piece]}
    return member


def _ring(points: list[list[float]]) -> np.ndarray:
    ring = np.array(points, float)[:, [0, 1]]
    if not np.isfinite(ring).all():
        raise ValueError("a coordinate is not a number")
    return ring


def _pieces(member: dict[str, Any]) -> Iterator[list[np.ndarray]]:
    yield from member.get("pieces", ())
    for part in (member.get("geometry"), *member.get("geometries", ())):
        if part:
            yield from _pieces(part)


def _name(feature: dict[str, Any]) -> object:
    properties = feature.get("properties") or {}
    return properties.get("label") or properties.get("name")
