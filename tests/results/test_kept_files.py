"""Nothing that a person changes in our tables and pictures is erased."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ecpn_jax.data.folders import folder_fields

RELEASED = Path(__file__).parents[1] / "released/stored.zip"
SEGMENT_RELEASED = "--pixel-size 0.01mm --mask mask.png"


@pytest.fixture
def segmented(photo, segment):
    photo("a.png", 6)
    photo("b.png", 8)
    segment()


@pytest.fixture
def released(ecpn):
    shutil.unpack_archive(RELEASED, ".")


@pytest.fixture
def lock(monkeypatch):
    """Makes a file of this name behave as one that Excel has open on Windows."""
    locked, replace = set(), Path.replace

    def guarded(path, target):
        if locked & {path.name, Path(target).name}:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", guarded)
    return locked


def add_column(path, cells, delimiter=",", encoding="utf-8"):
    with Path(path).open(encoding="utf-8", newline="") as file:
        headings, *rows = csv.reader(file)
    rows = [[row[0], cells.get(row[0], ""), *row[1:]] for row in reversed(rows)]
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([[headings[0], "depth", *headings[1:]], *rows])


def change(path):
    if path.suffix in (".jpg", ".png"):
        Image.open(path).rotate(180).save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"0", b"7"))
    return path.read_bytes()


def copies():
    return sorted(Path("out").rglob("*.earlier-*"))


@pytest.mark.parametrize("saved", [{}, {"delimiter": ";", "encoding": "utf-8-sig"}])
def test_added_columns_stay_in_the_summary_and_follow_their_samples(segmented, photo, segment, column, saved):
    add_column("out/summary.csv", {"a": "-12.5", "b": "=río, 2"}, **saved)
    photo("c.png", 3)
    segment("--pixel-size 1mm")
    assert column("depth") == {"a": "-12.5", "b": "'=río, 2", "c": ""}
    for old, new in ("bd", "ab"):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
    Path("out/c").rename("out/mine")
    segment()
    assert column("depth") == {"b": "-12.5", "d": "'=río, 2", "mine": ""}
    assert copies() == []


def test_cells_do_not_pass_to_another_photo_of_the_same_name(segmented, photo, segment, column):
    add_column("out/summary.csv", {"a": "of the first card", "b": "2"})
    photo("a.png", 3)
    Image.open("photos/b.png").copy().save("photos/b.png", compress_level=1)
    assert "for your cells of: a\n" in segment()
    assert column("depth") == {"a": "", "b": "2"} and "of the first card" in copies()[0].read_text()


def test_cells_follow_names_that_a_spreadsheet_took_for_numbers(photo, segment, ecpn, column):
    names = ["001", "1.1", "1.10", "2.50"]
    for count, name in enumerate(names, start=2):
        photo(f"{name}.png", count)
    segment()
    add_column(table := Path("out/summary.csv"), {name: f"of {name}" for name in names})
    ecpn("report out")
    assert column("depth") == {name: f"of {name}" for name in names}
    text = table.read_text()
    for name in names:
        text = text.replace(f"\n{name},", f"\n{float(name):g},")
    table.write_text(text)
    assert "for your cells of: 1.1, 1.1" in ecpn("report out")
    assert column("depth") == {"001": "of 001", "1.1": "", "1.10": "", "2.50": "of 2.50"}
    assert "of 1.10" in copies()[0].read_text()


def test_cells_that_have_no_row_any_more_are_kept_in_a_copy(segmented, ecpn, column):
    add_column("out/summary.csv", {"a": "1", "b": "lost?"})
    ecpn("report out")
    shutil.rmtree("out/b")
    assert "summary.csv: your version is kept as" in ecpn("report out")
    assert column("depth") == {"a": "1"} and "lost?" in copies()[0].read_text()


@pytest.mark.parametrize(
    "name",
    [
        *("summary.csv", "report.html", "cumulative_curves.svg"),
        *("a/grains.csv", "a/percentiles.csv", "a/overlay.jpg", "a/sizes.svg", "a/figure.svg"),
        "a/previews/120-*.jpg",
    ],
)
def test_a_changed_file_is_kept_once_and_named(segmented, ecpn, segment, name):
    changed = change(next(Path("out").glob(name)))
    printed = ecpn("measure out --cutoff 3px")
    segment("--cutoff 4px")
    (kept,) = copies()
    assert kept.read_bytes() == changed and kept.name in printed


def test_unchanged_files_of_the_first_release_need_no_copies(released, ecpn, segment):
    assert "note" not in ecpn("measure out --cutoff 3px") + segment(SEGMENT_RELEASED)
    assert copies() == []


@pytest.mark.parametrize(
    "name",
    [
        "summary.csv",
        "cumulative_curves.svg",
        *(f"edited/{name}" for name in ("grains.csv", "overlay.jpg", "edges.png", "sizes.svg")),
    ],
)
def test_changed_files_of_the_first_release_are_kept(released, segment, name):
    changed = change(Path("out", name))
    segment(SEGMENT_RELEASED)
    segment(f"{SEGMENT_RELEASED} --cutoff 3px")
    assert [path.read_bytes() for path in copies()] == [changed]


def test_work_in_the_first_release_follows_a_renamed_photo(released, segment, column):
    add_column("out/summary.csv", {"corrected": "3 m"})
    grains = column()["corrected"]
    Path("photos/corrected.jpg").rename("photos/site1.jpg")
    segment(SEGMENT_RELEASED)
    assert column("depth") == {"edited": "", "site1": "3 m", "untouched": ""}
    assert (column()["site1"], copies()) == (grains, [])


def test_a_renamed_folder_of_the_first_release_keeps_its_name(released, segment, column):
    Path("out/edited").rename("out/mine")
    Path("photos/edited.jpg").rename("photos/site1.jpg")
    segment(SEGMENT_RELEASED)
    assert column("corrected") == {"corrected": "1", "mine": "1", "untouched": "0"}


def test_an_old_attempt_in_the_first_release_does_not_undo_a_correction(released, segment, correct, column):
    grains = column()["corrected"]
    correct("out/corrected", "attempt.geojson")
    os.utime("out/corrected/attempt.geojson", (0, 0))
    assert "attempt.geojson: not taken as a correction: it is older" in segment(SEGMENT_RELEASED)
    segment(SEGMENT_RELEASED)
    assert column()["corrected"] == grains


def test_a_mask_of_the_first_release_counts_for_training_only_if_edited(released, ecpn, segment, column):
    def digest():
        return folder_fields(Path("out"), "auto")[0][0].digest

    assert digest() == "95ef0b6f70fb1b545c9edc55"
    segment(SEGMENT_RELEASED)
    assert digest() == "95ef0b6f70fb1b545c9edc55"
    shutil.unpack_archive(RELEASED, ".")
    Image.fromarray(np.indices((112, 144))[1] < 100).save("out/corrected/mask.png")
    assert digest() != "95ef0b6f70fb1b545c9edc55"
    ecpn("measure out")
    assert column("sample_area_mm2")["corrected"] == "1.12"


@pytest.mark.parametrize("name", ["summary.csv", "grains.csv"])
def test_a_locked_table_is_named_and_all_else_is_written(segmented, ecpn, correct, column, lock, name):
    add_column("out/summary.csv", {"a": "3 m"})
    correct("out/a")
    overlay = Path("out/a/overlay.jpg").read_bytes()
    Path("out/report.html").unlink()
    lock.add(name)
    (line,) = [line for line in ecpn("measure out", status=1).splitlines() if "error" in line]
    assert f"{name}: cannot be replaced" in line and "Excel" in line
    assert Path("out/report.html").exists() and Path("out/a/overlay.jpg").read_bytes() != overlay
    lock.clear()
    ecpn("measure out")
    assert (column()["a"], column("depth")["a"], copies()) == ("5", "3 m", [])
    assert len(Path("out/a/grains.csv").read_text().splitlines()) == 1 + 5
