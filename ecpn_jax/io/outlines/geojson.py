"""Grains as GeoJSON: in pixels for QuPath, and in map coordinates for QGIS."""

import contextlib
import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.affine import Affine, applied, linear_part
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.class_words import classes_among, qupath_classification, word_in
from ecpn_jax.io.outlines.polygons import Drawing, Pieces, drawing_of_features

# A GIS takes a file that states nothing for longitudes and latitudes.
_NO_CRS = 'LOCAL_CS["unknown"]'
_OWN_CLASSES = "ecpn_classes"

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_geojson(
    path: Path,
    grains: Iterable[tuple[int, Pieces]],
    grid: Grid,
    classes: Mapping[int, str] = MappingProxyType({}),
) -> None:
    """In the pixels of the image as it is stored. The member `image` lets the file be read on its own."""
    classified = {
        name: {"classification": qupath_classification(name)} for name in set(classes.values()) if name
    }

    def properties(label: int) -> dict[str, Any]:
        classification = classified.get(classes.get(label, ""), {})
        return {"label": label, "name": str(label), "objectType": "annotation", **classification}

    header = {"image": grid.header(on_map=False), **_listing(classified)}
    _write(path, header, ((properties(label), pieces) for label, pieces in grains), grid.stored.transform)


def write_map_geojson(
    path: Path, grains: Iterable[tuple[int, Pieces]], grid: Grid, table: Mapping[str, np.ndarray]
) -> None:
    """In the image's own coordinate system, each grain with its row of the table."""
    assert grid.world_transform
    crs = (grid.crs or _NO_CRS).replace("EPSG:", "urn:ogc:def:crs:EPSG::")
    header = {"image": grid.header(on_map=True), "crs": {"type": "name", "properties": {"name": crs}}}
    rows = zip(*(map(_as_property, column.tolist()) for column in table.values()), strict=True)
    described = (
        ({"name": str(label), **dict(zip(table, row, strict=True))}, pieces)
        for (label, pieces), row in zip(grains, rows, strict=True)
    )
    _write(path, header | _listing(table.get("class", ())), described, grid.world_transform)


def read_geojson(path: Path) -> Drawing:
    """Every polygon feature. Points and lines are not grains, but a point with a class names one."""
    try:
        document = json.loads(path.read_bytes(), object_hook=_with_arrays)
        header = document if isinstance(document, dict) else {}
        features = header.get("features", [header]) if header else document
        grid = Grid.from_header(header["image"]) if header.get("image") else None
        crs = (header.get("crs") or {}).get("properties", {}).get("name")
        described = ((feature.get("properties") or {}, list(_pieces(feature))) for feature in features)
        listed = header.get(_OWN_CLASSES)
        own = set(map(str, listed)) if isinstance(listed, list) else set()
        drawing = drawing_of_features(described, grid, crs and str(crs), own)
        drawing = drawing._replace(named_points=_named_points(features, own))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise EcpnError(f"{path}: is not valid GeoJSON: {error}") from None
    if features and not drawing.grains:
        advice = "; export the grains' outlines together with the points" if drawing.named_points else ""
        raise EcpnError(f"{path}: holds no polygons{advice}")
    return drawing


def _listing(classes: Iterable[str]) -> dict[str, list[str]]:
    """A member by which even a class called "grain" is read back as one."""
    names = sorted({name for name in classes if name and isinstance(name, str)})
    return {_OWN_CLASSES: names} if names else {}


def _named_points(features: Iterable[dict[str, Any]], own: Collection[str]) -> dict[str, np.ndarray]:
    words, points = list[str](), list[np.ndarray]()
    for feature in features:
        geometry = feature.get("geometry") or {}
        if geometry.get("type") in ("Point", "MultiPoint"):
            with contextlib.suppress(ValueError, LookupError, TypeError):  # such as one without coordinates
                found = np.array(geometry["coordinates"], float, ndmin=2)[:, [0, 1]].reshape(-1, 2)
                words += [word_in(feature.get("properties") or {}, own)] * len(found)
                points += list(found)
    by_class = defaultdict(list)
    for index, name in classes_among(words, own).items():
        by_class[name].append(points[index])
    return {name: np.array(each) for name, each in by_class.items()}


def _write(
    path: Path, header: dict[str, Any], grains: Iterable[tuple[dict[str, Any], Pieces]], transform: Affine
) -> None:
    """One feature a line, to a thousandth of a pixel."""
    decimals = 3 - int(np.log10(np.abs(linear_part(transform)).max()))
    way = 1 if np.linalg.det(linear_part(transform)) > 0 else -1  # outer rings run anticlockwise

    def closed(ring: np.ndarray) -> list[list[float]]:
        ring = applied(transform, ring)[::way]
        points = (ring.round(decimals) if ring.dtype.kind == "f" else ring).tolist()
        return [*points, points[0]]

    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_compact({"type": "FeatureCollection", **header})[:-1] + ',"features":[')
        for index, (properties, pieces) in enumerate(grains):
            polygons = [[closed(ring) for ring in piece] for piece in pieces]
            kind, coordinates = ("Polygon", polygons[0]) if len(polygons) == 1 else ("MultiPolygon", polygons)
            geometry = {"type": kind, "coordinates": coordinates}
            feature = {"type": "Feature", "properties": properties, "geometry": geometry}
            file.write(("," if index else "") + "\n" + _compact(feature))
        file.write("\n]}\n")


def _as_property(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return None if value == "" else value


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
