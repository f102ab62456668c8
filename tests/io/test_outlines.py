import json

import numpy as np
import pytest
import roifile
from scipy import ndimage
from skimage.measure import grid_points_in_poly, label

from ecpn_jax import EcpnError
from ecpn_jax.grains import trace_outlines
from ecpn_jax.io.grids import Grid, View
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.outlines.geojson import write_geojson, write_map_geojson
from ecpn_jax.io.outlines.rois import write_rois

UTM = (0.002, 0.0, 500_000.0, 0.0, -0.002, 4_100_000.0)


def ragged(seed):
    """With holes, islands in holes, pieces and pixels that meet at a corner."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(50, 70)), 0.7 + seed / 2)
    return label(np.digitize(noise, [-0.15, 0.1])) % 25


def square(x, y, side, **properties):
    ring = [[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }


def write_on_map(path, grains, grid):
    grains = list(grains)
    write_map_geojson(path, grains, grid, {"label": np.array([label for label, _ in grains])})


def read_json(tmp_path, document, **options):
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    return read_labels(tmp_path / "a.geojson", **{"shape": (40, 40)} | options)


@pytest.mark.parametrize("labels", [*map(ragged, range(3)), np.zeros((5, 6), int)])
@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("a.geojson", write_geojson, {}),
        ("a.geojson", write_on_map, {"world_transform": UTM, "crs": "EPSG:32633"}),
        ("a.geojson", write_on_map, {"world_transform": (2e-8, 1e-8, 7.5, 1e-8, -2e-8, 46.2)}),
        ("a.zip", write_rois, {}),
        *(
            (name, write, options)
            for name, write in [("a.geojson", write_geojson), ("a.zip", write_rois)]
            for options in [{"orientation": 7}, {"unstretched": View((40, 91), (1.3, 0.1, 0, 0, 0.8, 0))}]
        ),
    ],
)
def test_export_and_import_return_the_same_pixels(tmp_path, labels, name, write, options):
    write(tmp_path / name, trace_outlines(labels), Grid(shape=labels.shape, **options))
    assert (read_labels(tmp_path / name) == labels).all()


def test_rois_past_16_bit_coordinates(tmp_path):
    labels = np.zeros((4, 70_000), int)
    labels[1:3, 40_000:40_005], labels[1:3, 69_990:69_995] = 1, 2
    write_rois(tmp_path / "a.zip", trace_outlines(labels), Grid(shape=labels.shape))
    assert (read_labels(tmp_path / "a.zip") == labels).all()


def test_map_coordinates_are_recognised_after_a_gis_drops_our_member(tmp_path):
    labels = ragged(2)
    for transform in (UTM, None):
        write = write_on_map if transform else write_geojson
        write(
            tmp_path / "b.json", trace_outlines(labels), Grid(shape=labels.shape, world_transform=transform)
        )
        features = json.loads((tmp_path / "b.json").read_text())["features"]
        assert (np.max(features[0]["geometry"]["coordinates"][0][0]) > 4e6) == bool(transform)
        document = {"type": "FeatureCollection", "features": features}
        assert (read_json(tmp_path, document, shape=labels.shape, world_transform=UTM) == labels).all()


@pytest.mark.parametrize("seed", range(5))
def test_any_polygon_covers_the_pixel_centres_inside_it(tmp_path, seed):
    ring = np.random.default_rng(seed).uniform(-10, 50, (7, 2))
    found = read_json(tmp_path, {"type": "Polygon", "coordinates": [[*ring.tolist(), ring[0].tolist()]]})
    assert (found == grid_points_in_poly((40, 40), ring[:, ::-1] - 0.5)).all()


def test_a_list_of_features_with_new_copied_and_overlapping_grains(tmp_path):
    point = {"type": "Feature", "properties": None, "geometry": {"type": "Point", "coordinates": [1, 1]}}
    features = [square(2, 2, 3), square(0, 0, 10, name="7"), square(20, 20, 5, name="7"), point]
    assert dict(zip(*np.unique(read_json(tmp_path, features), return_counts=True), strict=True)) == {
        0: 1475,
        7: 91,
        8: 9,
        9: 25,
    }


def test_rois_drawn_in_imagej(tmp_path):
    box = {"left": 10, "top": 10, "right": 70, "bottom": 50}
    rois = [
        roifile.ImagejRoi(roitype=roifile.ROI_TYPE.OVAL, name="0030-0040", **box),
        roifile.ImagejRoi(roitype=roifile.ROI_TYPE.RECT, name="b", left=80, top=5, right=90, bottom=25),
        roifile.ImagejRoi.frompoints([[0.0, 60.0], [40.0, 60.0], [0.0, 90.0]], name="c"),
        roifile.ImagejRoi(roitype=roifile.ROI_TYPE.LINE, name="ruler", x2=50, y2=50),
    ]
    roifile.roiwrite(tmp_path / "RoiSet.zip", rois)
    areas = np.bincount(read_labels(tmp_path / "RoiSet.zip", shape=(100, 100)).ravel())[1:]
    assert areas == pytest.approx([np.pi * 600, 200, 600], rel=0.01)


@pytest.mark.parametrize(
    ("document", "options", "cause"),
    [
        ([square(0, 0, 5)], {"shape": None}, "how large its image is"),
        ([square(500_000, 4_000_000, 5)], {}, "outside the image"),
        ([{"type": "Polygon", "coordinates": [[1, 2]]}], {}, "not valid GeoJSON"),
        ({"name": "something else"}, {}, "no polygons"),
        ({"image": {"width": 9, "height": 9}, "features": []}, {}, "drawn on 9 x 9"),
        ({"image": {"width": 10**6, "height": 10**6}, "features": []}, {"shape": None}, "over the limit"),
    ],
)
def test_bad_outlines_name_the_file_and_the_cause(tmp_path, document, options, cause):
    with pytest.raises(EcpnError, match=f"a.geojson: .*{cause}"):
        read_json(tmp_path, document, **options)


@pytest.mark.parametrize(("name", "write"), [("a.geojson", write_geojson), ("a.zip", write_rois)])
def test_a_truncated_file_is_refused(tmp_path, name, write):
    write(tmp_path / name, trace_outlines(ragged(0)), Grid(shape=(50, 70)))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-200])
    with pytest.raises(EcpnError, match=name):
        read_labels(tmp_path / name)
