"""Grains in a GeoPackage or a shapefile."""

import itertools
import warnings
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.outlines.polygons import Drawing, Pieces, drawing_of_features

SUFFIXES = frozenset({".gpkg", ".shp"})


def read_layer(path: Path) -> Drawing:
    """Every polygon feature of the one layer that has any."""
    import pyogrio

    try:
        with warnings.catch_warnings(action="ignore"):  # of heights and measures, which are dropped
            names = [name for name, kind in pyogrio.list_layers(path.absolute()) if kind]
            layers = {name: drawing for name in names if (drawing := _polygons_in(path, name)).grains}
    except RuntimeError as error:
        raise EcpnError(f"{path}: cannot be read: {str(error).splitlines()[0]}") from None
    if not layers:
        raise EcpnError(f"{path}: holds no polygons")
    if len(layers) > 1:
        raise EcpnError(f"{path}: has several layers of polygons ({', '.join(layers)}); save one on its own")
    return layers.popitem()[1]


def _polygons_in(path: Path, layer: str) -> Drawing:
    import shapely
    from pyogrio.raw import read

    about, _, shapes, columns = read(path.absolute(), layer=layer, force_2d=True)
    fields = dict(zip(map(str.lower, about["fields"]), columns, strict=True))

    def feature(index: int, shape: shapely.Geometry) -> tuple[dict[str, object], Pieces]:
        rings = map(shapely.get_rings, shapely.get_parts(shapely.get_parts(shape)))
        pieces = [list(map(shapely.get_coordinates, piece)) for piece in rings if len(piece)]
        return {name: column[index] for name, column in fields.items()}, pieces

    features = itertools.starmap(feature, enumerate(shapely.from_wkb(shapes, on_invalid="fix")))
    return drawing_of_features(features, None, about["crs"])
