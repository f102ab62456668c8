"""Labels and masks that a person saves in a sample's folder are taken, or named."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from pyogrio.raw import write

import ecpn_jax
from ecpn_jax.data.folders import folder_fields

FOLDER = Path("out/a")


@pytest.fixture(autouse=True)
def segmented(photo, segment):
    photo("a.png", 8)
    segment()


def save_first_grains(name, count):
    """In the format that the name implies."""
    path = FOLDER / name
    features = json.loads((FOLDER / "grains.geojson").read_text())["features"][:count]
    if path.suffix == ".geojson":
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(FOLDER / "rois.zip") as ours, zipfile.ZipFile(path, "w") as theirs:
            for member in ours.namelist()[:count]:
                theirs.writestr(member, ours.read(member))
    elif path.suffix in (".gpkg", ".shp"):
        shapes = shapely.to_wkb([shapely.geometry.shape(feature["geometry"]) for feature in features])
        write(path, shapes, [np.arange(count) + 1], ["label"], geometry_type="Polygon", crs="EPSG:4326")
    else:
        labels = tifffile.imread(FOLDER / "labels.tif")
        Image.fromarray(np.uint8(labels * (labels <= count))).save(path)


def save_mask(width_px):
    Image.fromarray(np.indices((90, 120))[1] < width_px).save(FOLDER / "mask.png")


@pytest.mark.parametrize(
    "name", ["grains (1).geojson", "labels.tiff", "new.png", "RoiSet (2).zip", "grains_map.gpkg", "drawn.shp"]
)
def test_labels_under_any_name_are_taken_each_time_they_change(ecpn, segment, column, name):
    for count, command in ((6, lambda: ecpn("measure out")), (4, segment)):
        save_first_grains(name, count)
        assert f"{name}: measured as your correction" in command()
        assert (column(), column("corrected")) == ({"a": str(count)}, {"a": "1"})
    printed = segment()
    assert "1 up to date" in printed and "note" not in printed


def test_of_two_new_files_the_user_chooses_and_the_other_rests(ecpn, column):
    save_first_grains("one.geojson", 5)
    save_first_grains("two.geojson", 6)
    assert "one.geojson and two.geojson were each edited" in ecpn("measure out", status=1)
    for command in ("measure out/a/two.geojson", "measure out", "measure out --cutoff 3px", "measure out"):
        ecpn(command)
        assert column() == {"a": "6"}
    save_first_grains("one.geojson", 3)
    ecpn("measure out")
    assert column() == {"a": "3"}


def test_backups_are_no_edits_even_once_they_are_out_of_date(ecpn, correct, column):
    shutil.copy(FOLDER / "labels.tif", FOLDER / "labels - Copy.tif")
    save_first_grains("saved again.geojson", 8)
    ecpn("measure out")
    assert column("corrected") == {"a": "0"}
    correct(FOLDER)
    shutil.copy(FOLDER / "grains.geojson", FOLDER / "backup.geojson")
    for _ in range(2):
        assert "note" not in ecpn("measure out")
        assert column() == {"a": "7"}


def test_what_is_no_correction_is_named_and_fails_nothing(ecpn, segment, column):
    region = {"type": "Polygon", "coordinates": [[[0, 0], [99, 0], [99, 80], [0, 80], [0, 0]]]}
    (FOLDER / "region.geojson").write_text(json.dumps(region))
    Image.open(FOLDER / "overlay.jpg").save(FOLDER / "screenshot.png")
    Image.new("L", (50, 40)).save(FOLDER / "small.png")
    for name in ("notes.txt", "notes.json", "outlines.kml", "broken.zip", "broken.gpkg", "broken.tif"):
        (FOLDER / name).write_text("to do")
    shutil.copy(FOLDER / "screenshot.png", "out/map.png")
    for printed in (ecpn("measure out"), segment("--cutoff 3px")):
        for name in (
            "region",
            "screenshot",
            "small",
            "notes.txt",
            "notes.json",
            "kml",
            "n.zip",
            "gpkg",
            "n.tif",
        ):
            assert name in printed
        assert (column(), column("corrected")) == ({"a": "8"}, {"a": "0"})


@pytest.mark.parametrize("first", ["measure out", "segment photos -o out --method ncut"])
def test_a_mask_is_taken_and_survives_later_runs(ecpn, segment, column, first):
    save_mask(60)
    drawn = (FOLDER / "mask.png").read_bytes()
    ecpn("report out")
    assert "edits not measured" in column("flags")["a"]
    for command in (first, "segment photos -o out --method gl-slic", "measure out --cutoff 3px"):
        assert "your mask is used" in ecpn(command)
        assert (column(), column("sample_area_px2")) == ({"a": "4"}, {"a": "5400"})
    ecpn_jax.segment("photos/a.png", method="ncut").save("out")
    assert column() == {"a": "4"} and (FOLDER / "mask.png").read_bytes() == drawn
    save_mask(90)
    assert "takes in more than before" in ecpn("measure out")
    segment()
    assert column() == {"a": "6"} and "1 up to date" in segment()


def test_a_deleted_mask_gives_way_to_the_usual_one(ecpn, segment, column):
    Image.fromarray(np.indices((90, 120))[1] < 90).save("keep.png")
    save_mask(60)
    segment("--mask keep.png")
    (FOLDER / "mask.png").unlink()
    assert "was deleted, so the whole frame is measured" in ecpn("measure out")
    assert column("sample_area_px2") == {"a": "10800"}
    segment("--mask keep.png")
    assert column("sample_area_px2") == {"a": "8100"}


def test_a_mask_of_an_earlier_picture_is_set_aside(photo, segment, column):
    save_mask(60)
    drawn = (FOLDER / "mask.png").read_bytes()
    segment()
    photo("a.png", 7)
    assert "mask.png: your version is kept as" in segment()
    assert column() == {"a": "7"}
    assert [path.read_bytes() for path in FOLDER.glob("mask*")] == [drawn]


def test_a_mask_of_the_wrong_size_is_refused_and_kept(ecpn, segment):
    Image.new("L", (4, 3), 255).save(FOLDER / "mask.png")
    for printed in (ecpn("measure out", status=1), segment(status=1)):
        assert "mask.png: the mask is 4 x 3 pixels" in printed
    assert Image.open(FOLDER / "mask.png").size == (4, 3)


def test_an_edited_mask_makes_other_training_data(ecpn):
    def digest():
        return folder_fields(Path("out"), "auto")[0][0].digest

    before = digest()
    save_mask(60)
    edited = digest()
    ecpn("measure out")
    assert before != edited == digest()
