"""Classes in files of outlines, laid out as each program writes them."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.grains import trace_outlines
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.masks import read_truth
from ecpn_jax.io.outlines.geojson import write_geojson, write_map_geojson

GRID = Grid(shape=(20, 200))
MAP = Grid(shape=(20, 200), world_transform=(0.002, 0, 500_000, 0, -0.002, 4_100_000), crs="EPSG:32633")
NAMES = [
    "Glimmer ä 石英",
    'a "b" \\',
    "lithic:volcanic",
    "not a grain",
    "=1+1",
    "grain",
    "1",
    "Ignore*",
    "{x",
]


def corners(place):
    return [[10 * place + x, y] for x, y in [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]]


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def squares(*properties):
    return [feature("Polygon", [corners(place)], **each) for place, each in enumerate(properties)]


def read(tmp_path, document, name="a.geojson", grid=GRID):
    (tmp_path / name).write_text(json.dumps(document))
    return read_truth(tmp_path / name, grid=grid)


def in_a_row(truth, count):
    return [truth.classes.get(truth.labels[5, 10 * place + 5]) for place in range(count)]


def row_of_grains(count):
    labels = np.zeros(GRID.shape, np.int32)
    for place in range(count):
        labels[1:9, 10 * place + 1 : 10 * place + 9] = 3 * place + 2
    return labels


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"classification": {"name": "Quartz", "colorRGB": -3670016}, "measurements": []}, "Quartz"),
        ({"object_type": "detection", "classification": {"name": "Lithic: chert"}}, "Lithic: chert"),
        ({"classification": {"names": ["Lithic", "chert"], "color": [1, 2, 3]}}, "Lithic: chert"),
        ({"classification": ["Lithic", "chert"]}, "Lithic: chert"),
        ({"classification": " K  feldspar "}, "K feldspar"),
        ({"classification": {"name": "Ignore*"}}, "not a grain"),
        ({"classification": {"name": "Region*"}}, None),
        ({"classification": {"name": "Unclassified"}}, None),
        ({"classification": {}}, None),
        ({"classification": {"name": {"odd": 1}}}, None),
        ({"name": "quartz"}, None),
        ({"CLASS": "mica"}, "mica"),
        ({"class": "Grains", "Mineral": "mica"}, "mica"),
        ({"class": "mica", "classification": {"name": "quartz"}}, "mica"),
        ({"class": "quartz", "class_probability": 0.6, "mineral": "mica"}, "mica"),
        ({"class": None}, None),
        ({"class": 1}, None),
        ({"class": "x" * 500}, None),
    ],
)
def test_a_features_class(tmp_path, properties, expected):
    truth = read(tmp_path, squares(properties, {}))
    assert truth.classes == ({1: expected} if expected else {})
    assert (truth.labels == read(tmp_path, squares({}, {})).labels).all()


def test_classes_follow_the_labels_of_copied_new_and_hidden_grains(tmp_path):
    features = squares({"class": "a"}, {"name": "7", "class": "b"}, {"name": "7", "class": "c"})
    features.append(feature("Polygon", [corners(0)], name="3", mineral="hidden"))
    assert read(tmp_path, features).classes == {8: "a", 7: "b", 9: "c"}


def test_points_name_the_grains_beneath(tmp_path):
    grains = squares({}, {"classification": "mica"}, {}, {}, {"classification": "mica"})
    points = [
        feature("MultiPoint", [[1, 1], [18.9, 8.9], [25, 5], [26, 5], [35, 5]], classification="quartz"),
        feature("MultiPoint", [[25, 6], [35, 6], [9.1, 5], [-155, 5], [5, 900]], classification="chert"),
        feature("Point", [45, 5]),
        feature("MultiPoint", [], classification="chert"),
    ]
    truth = read(tmp_path, points + grains)
    assert truth.classes == {1: "quartz", 2: "quartz", 3: "quartz", 5: "mica"}
    assert (truth.labels == read(tmp_path, grains).labels).all()
    with pytest.raises(EcpnError, match="together with the points"):
        read(tmp_path, points)


@pytest.mark.parametrize("grid", [MAP, Grid(shape=(20, 200), orientation=6)], ids=["map", "turned"])
def test_points_are_placed_as_the_outlines_are(tmp_path, grid):
    outlines, path = trace_outlines(row_of_grains(3)), tmp_path / "a.geojson"
    if grid.world_transform:
        write_map_geojson(path, outlines, grid, {"label": np.array([2, 5, 8])})
    else:
        write_geojson(path, outlines, grid)
    document = json.loads(path.read_text())
    middle = np.mean(document["features"][1]["geometry"]["coordinates"][0][:-1], axis=0)
    document["features"].append(feature("Point", middle.tolist(), classification={"name": "quartz"}))
    assert read(tmp_path, document, grid=grid).classes == {5: "quartz"}


def labelme(words):
    shapes = [{"label": word, "points": corners(place)} for place, word in enumerate(words)]
    return {"shapes": shapes, "imageWidth": 200, "imageHeight": 20}


def coco(words):
    ids = {word: 10 + index for index, word in enumerate(dict.fromkeys(words))}
    return {
        "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 20}],
        "categories": [{"id": number, "name": word} for word, number in ids.items()],
        "annotations": [
            {"image_id": 1, "category_id": ids[word], "segmentation": [np.ravel(corners(place)).tolist()]}
            for place, word in enumerate(words)
        ],
    }


@pytest.mark.parametrize("layout", [labelme, coco, lambda words: squares(*({"class": w} for w in words))])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["quartz", "Grain", "grain_12", "objects", "clast 3", "particle", "1"], ["quartz"] + [None] * 6),
        (["1", "1", "1"], [None] * 3),
        (["1", "2", "3"], [None] * 3),
        (["1", "2", "2", "1"], ["1", "2", "2", "1"]),
        (["pebble", "pebble"], [None] * 2),
        (["pebble", "wood"], ["pebble", "wood"]),
        (["type_1", "type_2"] * 2, ["type_1", "type_2"] * 2),
        (["grainstone", "not a grain"], ["grainstone", "not a grain"]),
    ],
)
def test_which_words_are_classes(tmp_path, layout, words, expected):
    assert in_a_row(read(tmp_path, layout(words), "a.json"), len(words)) == expected


def test_labelmes_running_numbers_and_ignored_shapes(tmp_path):
    words = ["__ignore__", "quartz_1", "_background_", "quartz_2", "k-feldspar-1"]
    assert read(tmp_path, labelme(words), "a.json").classes == {1: "quartz", 2: "quartz", 3: "k-feldspar"}


def test_a_crowd_has_no_class(tmp_path):
    document = coco(["quartz", "mica"])
    document["annotations"][0]["iscrowd"] = 1
    assert read(tmp_path, document, "a.json").classes == {1: "mica"}


def export(path, names, grid):
    labels = row_of_grains(len(names) + 1)
    numbers = np.unique(labels)[1:]
    classes = dict(zip(numbers.tolist(), names, strict=False))
    if grid.world_transform:
        write_map_geojson(
            path, trace_outlines(labels), grid, {"label": numbers, "class": np.array([*names, ""])}
        )
    else:
        write_geojson(path, trace_outlines(labels), grid, classes)
    return classes


@pytest.mark.parametrize("grid", [GRID, MAP])
def test_every_name_comes_back(tmp_path, grid):
    classes = export(tmp_path / "a.geojson", NAMES, grid)
    assert read_truth(tmp_path / "a.geojson").classes == classes


def test_a_class_has_one_colour_and_an_unnamed_grain_none(tmp_path):
    def properties(names):
        export(tmp_path / "a.geojson", names, GRID)
        return [each["properties"] for each in json.loads((tmp_path / "a.geojson").read_text())["features"]]

    quartz, mica, unnamed = properties(["quartz", "mica"])
    assert quartz["classification"]["color"] == properties(["chert", "Quartz"])[1]["classification"]["color"]
    assert quartz["classification"]["color"] != mica["classification"]["color"]
    assert unnamed == {"label": 8, "name": "8", "objectType": "annotation"}
    properties([])
    assert "class" not in (tmp_path / "a.geojson").read_text()


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL")
@pytest.mark.parametrize("grid", [GRID, MAP])
@pytest.mark.parametrize("name", ["b.gpkg", "b.shp", "b.geojson"])
def test_classes_come_back_from_gdal(tmp_path, grid, name):
    classes = export(tmp_path / "a.geojson", NAMES[:5], grid)
    encoding = ["-lco", "ENCODING=UTF-8"] * name.endswith("shp")
    subprocess.run(["ogr2ogr", *encoding, name, "a.geojson"], cwd=tmp_path, check=True, capture_output=True)
    assert read_truth(tmp_path / name, grid=grid).classes == classes
