"""What a person decides in review.json, as the commands honour it. Each pebble is 20 px across."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import ecpn_jax
from ecpn_jax.errors import EcpnError
from ecpn_jax.labelled import find_labelled
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.results.corrections import State, state_of
from ecpn_jax.results.decisions import (
    Decisions,
    NamedPoint,
    classes_by_label,
    decided,
    read_decisions,
    write_decisions,
)
from ecpn_jax.results.records import read_record
from ecpn_jax.samples.origin import Origin

A = Path("out/a")
FIRST_TWO = Quadrat(((0, 0), (60, 0), (60, 30), (0, 30)), 120, 60)


def decide(folder=A, **decisions):
    write_decisions(folder, Decisions(**decisions))


def grains(name, folder=A):
    with (folder / "grains.csv").open(encoding="utf-8") as file:
        return [row.get(name) for row in csv.DictReader(file)]


def test_decisions_read_back_and_the_default_leaves_no_file(tmp_path):
    decisions = Decisions(True, 0.3, FIRST_TWO, (NamedPoint(1, 2, "Quarz ü"),))
    write_decisions(tmp_path, decisions)
    assert read_decisions(tmp_path) == decisions
    assert json.loads(json.dumps(decisions.as_json())) == decisions.as_json()
    write_decisions(tmp_path, Decisions())
    assert (list(tmp_path.iterdir()), read_decisions(tmp_path)) == ([], Decisions())


@pytest.mark.parametrize(
    "entry",
    [
        '"checked": "no"',
        '"pixel_size_mm": -1',
        '"pixel_size_mm": NaN',
        '"pixel_size_mm": "1mm"',
        '"quadrat": {"corners": []}',
        '"classes": [{"x": 1.5, "y": 1, "name": "a"}]',
        '"classes": 3',
        '"colour": 1',
        '"',
    ],
)
def test_a_damaged_file_is_named(tmp_path, entry):
    (tmp_path / "review.json").write_text(f'{{"format": 1, {entry}}}')
    with pytest.raises(EcpnError, match=r"review\.json: is damaged[^\n]*$"):
        read_decisions(tmp_path)


def test_a_quadrat_must_lie_on_a_photo():
    photo, decisions = Origin(name="a", shape=(90, 120)), Decisions(quadrat=FIRST_TWO)
    with pytest.raises(EcpnError, match="is a map"):
        decided(replace(photo, world_transform=(1, 0, 0, 0, -1, 0)), decisions)
    with pytest.raises(EcpnError, match="outside the picture"):
        decided(replace(photo, shape=(20, 20)), decisions)


def test_a_grain_has_the_name_of_its_latest_point():
    points = [
        (0, 0, "a"),
        (1, 0, "b"),
        (2, 0, "none"),
        (3, 0, "c"),
        (3, 0, ""),
        (-1, 0, "off"),
        (0, 9, "off"),
    ]
    assert classes_by_label(np.array([[1, 1, 0, 2]]), points) == {1: "b"}


def test_a_scale_outlasts_the_same_command_and_gives_way_to_a_new_one(ecpn, segment, photo, column, stand_in):
    photo("a.png", 3)
    segment("--pixel-size 1mm")
    decide(pixel_size_mm=0.5)
    assert "not read" not in ecpn("report out")
    assert "edits not measured" in column("flags")["a"]
    ecpn("measure out")
    assert column("scale_source") == {"a": "two points in review"}
    assert float(column("d50_area_mm")["a"]) == pytest.approx(10, rel=0.03)
    assert "0.5 mm a pixel is used, not 1 mm a pixel" in segment("--pixel-size 1mm")
    assert len(stand_in) == 1

    decide()
    ecpn("measure out")
    assert (column("pixel_size_mm"), column("scale_source")) == ({"a": "1"}, {"a": "typed"})

    decide(pixel_size_mm=0.5, checked=True)
    for command in ("segment photos -o out --method ncut", "measure out"):
        for options in ("", "--pixel-size 1mm"):
            ecpn(f"{command} {options}")
            assert column("pixel_size_mm") == {"a": "0.5"}
    assert "0.5 mm a pixel is dropped" in segment("--pixel-size 2mm")
    assert (column("pixel_size_mm"), read_decisions(A)) == ({"a": "2"}, Decisions(checked=True))
    decide(quadrat=FIRST_TWO)
    assert "120 by 60 mm at (0, 0), (60, 0)" in ecpn("measure out --pixel-size 3mm")
    assert (column("pixel_size_mm"), column()) == ({"a": "3"}, {"a": "3"})


def test_a_quadrat_is_drawn_in_place_of_a_scale_bar(ecpn, segment, photo, column):
    photo("a.png", 3)
    segment()
    decide(quadrat=FIRST_TWO)
    ecpn("measure out")
    assert (grains("x_px"), grains("confidence")) == (["15", "45"], ["0.7", "0.845"])
    assert column("sample_area_mm2") == {"a": "7200"}
    assert tifffile.imread(A / "labels.tif").max() == 3
    overlay = np.asarray(Image.open(A / "overlay.jpg"))
    assert overlay[60:].max() < 100
    assert overlay[30, 30, 2] > 200
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "data-width=" not in page
    assert "Perspective was corrected" in page
    segment("--cutoff 5mm")
    assert column() == {"a": "2"}


def test_checked_labels_are_a_persons(ecpn, segment, photo, column, stand_in, monkeypatch):
    photo("a.png", 3), photo("b.png", 4)
    segment()
    decide(checked=True)
    assert "3 grains; checked" in ecpn("measure out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>1</b> to check" in page
    assert "<b>1</b> checked" in page
    assert [pair.name for pair in find_labelled(Path("out"))] == ["a"]
    with pytest.raises(EcpnError, match="checked"):
        ecpn_jax.segment("photos/a.png", method="ncut").save("out")

    monkeypatch.setattr("ecpn_jax.samples.marked.find_imprints", lambda frame: [])
    monkeypatch.setattr("scipy.ndimage.label", lambda bright: (bright.astype(int), 1))
    segment("--grain-size 30")
    assert column() == {"a": "3", "b": "1"}
    assert (column("checked"), column("corrected")) == ({"a": "1", "b": "0"}, {"a": "0", "b": "0"})
    decide()
    ecpn("measure out")
    segment("--grain-size 30")
    assert column() == {"a": "1", "b": "1"}


def test_a_check_lapses_with_regenerated_labels(ecpn, column):
    labels = np.zeros((90, 120), np.uint16)
    labels[10:40, 10:40], labels[50:80, 50:90] = 1, 2
    tifffile.imwrite("a.tif", labels)
    command = "measure a.tif -o out --kind instances"
    ecpn(command)
    decide(checked=True, pixel_size_mm=2)
    ecpn(command)
    assert column("checked") == {"a": "1"}
    tifffile.imwrite("a.tif", labels[::-1])
    assert "no longer checked" in ecpn(command)
    assert (column("checked"), read_decisions(A)) == ({"a": "0"}, Decisions(pixel_size_mm=2))


def test_classes_outlive_edits_and_are_no_formulas(ecpn, segment, photo, erase):
    photo("a.png", 3)
    segment()
    assert grains("class") == [None] * 3
    decide(classes=(NamedPoint(15, 15, "chert"), NamedPoint(75, 15, "=1+1")))
    segment()
    assert grains("class") == ["chert", "", "'=1+1"]
    erase(A, 1)
    ecpn("measure out")
    assert grains("class") == ["", "'=1+1"]


def test_decisions_follow_their_picture_and_no_other(ecpn, segment, photo, column):
    photo("old.png", 3)
    segment()
    decide(Path("out/old"), pixel_size_mm=2)
    Path("photos/old.png").rename("photos/a.png")
    segment()
    ecpn("measure out -o copy")
    ecpn("measure copy")
    ecpn_jax.segment("photos/a.png", method="ncut").save("out")
    assert column("pixel_size_mm") == column("pixel_size_mm", "copy") == {"a": "2"}

    decide(pixel_size_mm=2, checked=True)
    photo("a.png", 4)
    assert "checked on another image" in segment(status=1)
    decide(pixel_size_mm=2)
    before = (A / "review.json").read_bytes()
    assert "the picture has changed" in segment()
    assert column("pixel_size_mm") == {"a": ""}
    assert [path.read_bytes() for path in A.glob("review*")] == [before]


def test_a_damaged_file_fails_its_sample_and_keeps_its_row(ecpn, segment, photo, column):
    photo("a.png", 3), photo("b.png", 4)
    segment()
    (A / "review.json").write_text("{")
    assert "review.json: is damaged" in ecpn("measure out", status=1)
    assert "review.json: is damaged" in segment(status=1)
    assert column() == {"a": "3", "b": "4"}


@pytest.mark.parametrize("options", ["", "--mask given.png"])
def test_undoing_everything_leaves_all_as_it_was(ecpn, segment, photo, erase, hide, stand_in, options):
    photo("a.png", 4)
    Image.fromarray(np.broadcast_to(np.arange(120) > 1, (90, 120))).save("given.png")
    segment(options)
    shutil.copytree("out", "first")
    erase(A, 1), hide(A, 90), decide(checked=True, pixel_size_mm=2)
    assert "2 grains, as you corrected them" in ecpn("measure out")

    (A / "mask.png").unlink(), decide()
    for name in ("labels.tif", "mask.png")[: 1 + bool(options)]:
        shutil.copy(Path("first/a", name), A)
    assert "note:" not in ecpn("measure out")
    assert state_of(read_record(A)) is State.UNTOUCHED
    for name in ("summary.csv", "a/grains.csv", "a/grains.geojson"):
        assert Path("out", name).read_bytes() == Path("first", name).read_bytes()
    assert read_record(A).details == read_record(Path("first/a")).details
    segment(options)
    assert len(stand_in) == 1


def test_undone_labels_do_not_pass_for_those_of_later_settings(ecpn, segment, photo, erase, stand_in):
    photo("a.png", 4)
    segment()
    first = (A / "labels.tif").read_bytes()
    erase(A, 1)
    segment("--grain-size 30")
    (A / "labels.tif").write_bytes(first)
    ecpn("measure out")
    segment("--grain-size 30")
    assert len(stand_in) == 3
