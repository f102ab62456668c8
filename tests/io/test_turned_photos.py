"""Photos with an EXIF orientation, which viewers apply and ImageJ, QuPath and QGIS do not."""

import json
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile
from PIL import Image, ImageOps
from scipy import ndimage

import ecpn_jax
from ecpn_jax.measuring.files import find_label_files
from ecpn_jax.measuring.request import Request
from ecpn_jax.measuring.running import measure_files

each_turn = pytest.mark.parametrize("orientation", range(1, 9))


@pytest.fixture
def stored(tmp_path, monkeypatch, stand_in, pebbles, orientation):
    """The pixels of a.png, without its turn."""
    monkeypatch.chdir(tmp_path)
    exif, pixels = Image.Exif(), np.pad(pebbles(), ((0, 11), (0, 17), (0, 0)), "edge")
    exif[0x0112] = orientation
    Image.fromarray(pixels).save("a.png", exif=exif)
    return pixels


def grains_in_view():
    with Image.open("a.png") as image:
        return np.asarray(ImageOps.exif_transpose(image))[..., 0] > 127


def measured(path, **request):
    (outcome,) = measure_files(find_label_files([Path(path)]), Path("out"), Request(**request))
    assert not outcome.error
    return tifffile.imread(outcome.record.folder / "labels.tif")


@each_turn
def test_outlines_lie_on_the_stored_pixels_and_labels_on_the_upright_ones(stored):
    folder = ecpn_jax.segment("a.png").save("out")
    np.testing.assert_array_equal(tifffile.imread(folder / "labels.tif") > 0, grains_in_view())
    boxes = {
        (x.start, y.start, x.stop, y.stop)
        for y, x in ndimage.find_objects(ndimage.label(stored[..., 0] > 127)[0])
    }
    assert {
        (roi.left, roi.top, roi.right, roi.bottom) for roi in roifile.roiread(folder / "rois.zip")
    } == boxes
    features = json.loads((folder / "grains.geojson").read_text())["features"]
    rings = [np.array(feature["geometry"]["coordinates"][0]) for feature in features]
    assert {(*ring.min(axis=0), *ring.max(axis=0)) for ring in rings} == boxes


@each_turn
def test_a_correction_from_imagej_is_turned_upright(stored):
    folder = ecpn_jax.segment("a.png").save("out")
    roifile.roiwrite(folder / "RoiSet.zip", roifile.roiread(folder / "rois.zip")[1:])
    labels = measured("out")
    assert len(np.unique(labels)) == 5 and grains_in_view()[labels > 0].all()


@each_turn
@pytest.mark.parametrize("as_stored", [True, False])
def test_the_picture_tells_which_way_up_it_was_labelled(stored, as_stored):
    grains = stored[..., 0] > 127 if as_stored else grains_in_view()
    tifffile.imwrite("a_mask.tif", ndimage.label(grains)[0])
    np.testing.assert_array_equal(measured("a_mask.tif") > 0, grains_in_view())


@pytest.mark.parametrize("orientation", [6, 8])
def test_a_mask_of_the_stored_shape_is_turned_too(stored):
    keep = np.ones(stored.shape[:2], bool)
    keep[30:] = False  # over the fifth pebble
    assert ecpn_jax.segment("a.png", mask=keep).labels.max() == 4


@pytest.mark.parametrize("orientation", [3, 6])
def test_imagej_itself_finds_the_outlines_on_the_grains(stored, orientation, imagej):
    with Image.open("a.png") as photo:
        photo.save("a.jpg", exif=photo.getexif(), quality=100)
    folder = ecpn_jax.segment("a.jpg").save("out").resolve()
    means = imagej(
        f"""open("{Path("a.jpg").resolve()}"); roiManager("open", "{folder}/rois.zip");
        for (i = 0; i < roiManager("count"); i++) {{ roiManager("select", i); print(getValue("Mean")); }}
        roiManager("select", 0); roiManager("delete"); roiManager("save", "{folder}/RoiSet.zip");"""
    )
    assert list(map(float, means.split())) == pytest.approx([200] * 5, abs=3)
    labels = measured("out")
    assert len(np.unique(labels)) == 5 and grains_in_view()[labels > 0].all()
