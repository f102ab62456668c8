import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.segmentation import find_boundaries
from typer.testing import CliRunner

from ecpn_jax.cli import app
from ecpn_jax.io.masks import read_truth
from ecpn_jax.labelled import find_labelled


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def labels(pebbles):
    return ndimage.label(pebbles(6)[..., 0] > 127)[0]


@pytest.fixture
def segmented(pebbles, stand_in):
    """out/a, from a photo with a scale and a mask."""
    Image.fromarray(pebbles(6)).save("a.png")
    Image.fromarray(np.indices((90, 120))[0] < 75).save("keep.png")
    assert (
        ecpn(
            "segment a.png -o out --pixel-size 0.5mm --mask keep.png --axis a_axis --method gl-slic"
        ).exit_code
        == 0
    )


def ecpn(command):
    return CliRunner().invoke(app, command)


def summary(out="out"):
    with Path(out, "summary.csv").open(encoding="utf-8") as file:
        return {row["sample"]: row for row in csv.DictReader(file)}


def save_without_last_grain(source, target):
    """As QuPath does: the features, and nothing else."""
    features = json.loads(Path(source).read_text())["features"]
    Path(target).write_text(json.dumps({"type": "FeatureCollection", "features": features[:-1]}))


def test_the_command_does_not_import_jax(labels):
    tifffile.imwrite("a.tif", labels)
    Image.fromarray(np.uint8(labels)).save("a.jpg")
    code = (
        "import sys; from ecpn_jax.cli import app; app(standalone_mode=False); sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "measure", "a.tif", "-o", "out"], check=True)
    assert summary()["a"]["grains"] == "6"


@pytest.mark.parametrize("name", ["", "/labels.tif", "/grains.geojson", "/rois.zip"])
def test_measuring_our_own_files_gives_the_same_tables(segmented, name):
    Path("a.png").unlink()
    assert ecpn(f"measure out/a{name} -o again").exit_code == 0
    for table in ("summary.csv", "a/grains.csv", "a/percentiles.csv"):
        assert Path("again", table).read_text() == Path("out", table).read_text()


@pytest.mark.parametrize(
    ("saved_as", "command"),
    [
        ("out/a/grains.geojson", "measure out"),
        ("out/a/grains.geojson", "measure out/a/labels.tif"),
        ("out/a/a.geojson", "measure out"),
        ("out/a/a.png.geojson", "measure out"),
        ("out/a/fixed.geojson", "measure out/a/fixed.geojson"),
        ("a.png.geojson", "measure a.png.geojson -o out"),
    ],
)
def test_a_correction_reaches_the_tables_survives_segment_and_trains(segmented, saved_as, command):
    before = summary()["a"]
    save_without_last_grain("out/a/grains.geojson", saved_as)
    edited = Path(saved_as).read_bytes()
    for line in (
        command,
        "segment a.png -o out --pixel-size 0.5mm --mask keep.png --axis a_axis --method ncut",
    ):
        assert ecpn(line).exit_code == 0
        row = summary()["a"]
        assert (row["grains"], row["corrected"]) == ("5", "1")
        assert all(row[key] == before[key] for key in ("axis", "pixel_size_mm", "sample_area_mm2"))
        assert Path(saved_as).read_bytes() == edited
    (pair,) = find_labelled(Path("out"))
    assert pair.sample.files[0].name == "a.png"
    assert read_truth(pair.labels.path).labels.max() == 5


def test_corrections_under_an_editors_own_name_follow_one_another(segmented):
    for source, target, grains in (("grains", "a", "5"), ("a", "a", "4"), ("grains", "grains", "3")):
        save_without_last_grain(f"out/a/{source}.geojson", f"out/a/{target}.geojson")
        ecpn("report out")
        assert "edits not measured" in summary()["a"]["flags"]
        for _ in range(2):
            assert ecpn("measure out").exit_code == 0
            assert summary()["a"]["grains"] == grains
            assert "edits not measured" not in summary()["a"]["flags"]
    assert read_truth(Path("out/a/a.geojson")).labels.max() == 4


def test_a_cutoff_in_millimetres_without_a_scale_is_refused_before_segmenting(pebbles):
    Image.fromarray(pebbles(6)).save("a.png")
    assert "needs a scale" in ecpn("segment a.png --cutoff 4mm --dry-run").stderr


def test_a_grain_that_was_cut_in_two_but_kept_its_label_is_pointed_out(segmented):
    labels = tifffile.imread("out/a/labels.tif")
    labels[:30, 15] = 0
    tifffile.imwrite("out/a/labels.tif", labels.astype(np.float32))
    assert "grains in pieces" in ecpn("measure out").output


def test_new_conventions_need_no_new_segmentation(segmented):
    assert ecpn("measure out --pixel-size 1mm --cutoff 3mm --weighting number").exit_code == 0
    row = summary()["a"]
    assert [row[key] for key in ("cutoff_mm", "weighting", "axis", "corrected")] == [
        "3",
        "number",
        "a_axis",
        "0",
    ]
    assert float(row["d50_area_mm"]) == pytest.approx(20, rel=0.02)


def test_a_folder_of_masks_with_their_photos_a_table_of_scales_and_one_bad_file(labels, pebbles):
    Path("in").mkdir()
    for name in "ab":
        tifffile.imwrite(f"in/{name}_mask.tif", labels)
        Image.fromarray(pebbles(6)).save(f"in/{name}.png")
    Path("in/c_mask.tif").write_text("broken")
    Path("scales.csv").write_text("photo;pixel size (mm)\na.png;0,5\nb;2\nc;1\n")
    done = ecpn("measure in -o out --pixel-size scales.csv")
    assert done.exit_code == 1
    assert "c_mask.tif: not a JPEG" in done.stderr
    assert {name: row["pixel_size_mm"] for name, row in summary().items()} == {"a_mask": "0.5", "b_mask": "2"}
    assert Image.open("out/a_mask/overlay.jpg").getpixel((15, 15)) == pytest.approx((220, 200, 180), abs=9)


@pytest.mark.parametrize("kind", ["instances", "classes", "edges"])
def test_the_kind_of_a_file_is_said_and_recorded(kind):
    cells = np.kron(np.arange(1, 13).reshape(3, 4), np.ones((30, 30), np.uint8))
    gaps = ndimage.binary_dilation(find_boundaries(cells), iterations=6)
    tifffile.imwrite(
        "a.tif", {"instances": cells, "classes": ~gaps * 1, "edges": find_boundaries(cells)}[kind]
    )
    for command in ("measure a.tif -o out", "measure out --cutoff 5px"):
        assert f"12 grains; read as {kind}" in ecpn(command).output
        assert json.loads(Path("out/a/result.json").read_text())["details"] == {"labels_read_as": kind}
        assert kind in Path("out/report.html").read_text(encoding="utf-8").partition("labels read as")[2][:20]


def test_measuring_the_masks_again_keeps_their_corrections(labels):
    tifffile.imwrite("a.tif", labels)
    ecpn("measure a.tif -o out")
    save_without_last_grain("out/a/grains.geojson", "out/a/grains.geojson")
    for _ in range(2):
        assert ecpn("measure a.tif -o out").exit_code == 0
        assert summary()["a"]["grains"] == "5"


def test_outlines_from_elsewhere_need_their_image(segmented):
    save_without_last_grain("out/a/grains.geojson", "traced.geojson")
    assert "--image" in ecpn("measure traced.geojson -o new").stderr
    assert ecpn("measure traced.geojson -o new --image a.png").exit_code == 0
    assert summary("new")["traced"]["sample_area_px2"] == "10800"


def test_an_image_can_be_added_to_results_later(labels, pebbles):
    tifffile.imwrite("a.tif", labels)
    Image.fromarray(pebbles(6)).save("photo.png")
    ecpn("measure a.tif -o out --pixel-size 2mm")
    assert ecpn("measure out --image photo.png").exit_code == 0
    assert summary()["a"]["pixel_size_mm"] == "2"
    assert find_labelled(Path("out"))[0].sample.files[0].name == "photo.png"


def test_files_of_one_name_are_kept_apart(labels):
    for site in ("north", "south"):
        Path(site).mkdir()
        tifffile.imwrite(f"{site}/m.tif", labels)
    assert ecpn("measure north south -o out").exit_code == 0
    assert list(summary()) == ["north_m_tif", "south_m_tif"]


def test_a_geotiff_gives_its_scale_and_its_place(labels):
    keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)
    tags = [
        (33550, "d", 3, (0.002, 0.002, 0)),
        (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
        (34735, "H", 12, keys),
    ]
    tifffile.imwrite("a.tif", labels, extratags=tags)
    assert ecpn("measure a.tif -o out").exit_code == 0
    document = json.loads(Path("out/a/grains_map.geojson").read_text())
    assert document["crs"]["properties"]["name"].endswith("EPSG::32633")
    ring = np.array(document["features"][0]["geometry"]["coordinates"][0])
    assert ring.mean(axis=0) == pytest.approx((5e5 + 0.031, 4e6 - 0.031), abs=0.002)
    save_without_last_grain("out/a/grains_map.geojson", "out/a/grains_map.geojson")
    assert ecpn("measure out").exit_code == 0
    assert (tifffile.imread("out/a/labels.tif") == labels * (labels < 6)).all()
    assert summary()["a"]["pixel_size_mm"] == "2"


def test_report_joins_again_and_refuses_other_folders(segmented):
    table = Path("out/summary.csv").read_bytes()
    Path("out/summary.csv").unlink()
    assert "1 sample." in ecpn("report out").output
    assert Path("out/summary.csv").read_bytes() == table
    assert "not an output folder" in str(ecpn("report .").exception)
