"""Porosity through the commands, and a person's own `pores.png`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ecpn_jax

SECTION = "sections/loose_sand/NZ23-054 01 2.5x PPL00 final.jpg"


def paint(rows):
    pores = np.zeros((90, 120), np.uint8)
    pores[90 - rows :] = 255
    Image.fromarray(pores).save("out/a/pores.png")


@pytest.fixture
def porosity(column):
    return lambda **where: float(column("porosity_percent", **where)["a"] or "nan")


def test_dye_is_measured_unasked_and_outlasts_a_correction_and_the_image(
    ecpn, segment, crops, erase, porosity
):
    Path("photos").mkdir()
    shutil.copy(crops / SECTION, "photos/a.jpg")
    segment()
    red, _, blue = np.array(Image.open("photos/a.jpg"), int).T
    assert (found := porosity()) == pytest.approx(100 * np.mean(blue > red + 40), abs=4)
    assert ecpn_jax.segment("photos/a.jpg", method="ncut").pores.mean() == pytest.approx(found / 100)

    Path("out/a/pores.png").unlink()
    ecpn("measure out")
    assert porosity() == found
    shutil.rmtree("photos")
    erase("out/a", 1)
    ecpn("measure out")
    assert porosity() == found
    Path("out/a/pores.png").unlink()
    assert "cannot be found again" in ecpn("measure out", status=1)
    assert porosity() == found


def test_a_group_in_which_only_some_samples_have_dye_is_flagged(ecpn, segment, photo):
    photo("a.png", 4), photo("b.png", 5)
    segment()
    paint(9)
    ecpn("measure out")
    assert "partly dyed" in Path("out/groups.csv").read_text()


def test_a_persons_pores_hold_until_their_file_is_deleted(ecpn, segment, photo, porosity, column):
    photo("a.png", 4)
    segment()
    assert np.isnan(porosity())
    paint(9)
    drawn = Path("out/a/pores.png").read_bytes()
    ecpn("report out")
    assert "edits not measured" in column("flags")["a"]
    ecpn("measure out")
    assert porosity() == 10
    segment("--pixel-size 1mm")
    assert (porosity(), Path("out/a/pores.png").read_bytes()) == (10, drawn)
    assert "1 up to date" in segment("--pixel-size 1mm")

    paint(0)
    ecpn("measure out")
    assert np.isnan(porosity()) and Path("out/a/pores.png").exists()
    paint(18)
    segment()
    assert porosity() == 20
    Path("out/a/pores.png").unlink()
    segment()
    assert np.isnan(porosity())


def test_pores_of_another_picture_are_set_aside(ecpn, segment, photo, porosity):
    photo("a.png", 4)
    segment()
    paint(9)
    ecpn("measure out")
    photo("a.png", 5)
    segment()
    assert np.isnan(porosity()) and list(Path("out").rglob("pores*.png"))
    assert not Path("out/a/pores.png").exists()


def test_pores_of_another_size_are_refused(ecpn, segment, photo):
    photo("a.png", 4)
    segment()
    Image.new("L", (30, 20), 255).save("out/a/pores.png")
    assert "pores.png: is 30 x 20 pixels" in ecpn("measure out", status=1)


def test_clean_epoxy_beside_the_rock_is_left_out(crops, stand_in):
    plane = np.array(Image.open(crops / SECTION))
    alone = ecpn_jax.segment(plane)
    beside = np.broadcast_to(np.median(plane[alone.pores], axis=0).astype(np.uint8), plane.shape)
    result = ecpn_jax.segment(np.hstack([plane, beside]))
    assert result.mask.mean() == pytest.approx(0.5, abs=0.03)
    assert result.summary["porosity_percent"] == pytest.approx(alone.summary["porosity_percent"], abs=3)
