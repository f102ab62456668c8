import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import ecpn_jax
from ecpn_jax.report import pools


def rows(name="groups.csv"):
    with Path("out", name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sizes_of_groups():
    return {row["group"]: (int(row["samples"]), int(row["grains"])) for row in rows()}


@pytest.fixture
def sites(photo):
    for name, count in {"north/a.png": 3, "north/b.png": 5, "south/c.png": 7}.items():
        photo(name, count)


def test_the_samples_of_a_folder_are_pooled_and_lead_the_report(sites, segment, column):
    segment("--pixel-size 2mm")
    assert sizes_of_groups() == {"north": (2, 8), "south": (1, 7)}
    assert column("group") == {"a": "north", "b": "north", "c": "south"}
    north, south = rows()
    assert float(north["sample_area_mm2"]) == 2 * 90 * 120 * 2**2
    assert float(north["d50_area_mm"]) == pytest.approx(40, rel=0.02)
    assert south["d84_area_high_mm"] == column("d84_area_high_mm")["c"]
    page = Path("out/report.html").read_text("utf-8")
    assert page.index("<h2>Groups") < page.index("<h2>Samples")


def test_a_table_regroups_without_segmenting_again(sites, segment, ecpn, stand_in):
    Path("t.csv").write_text("sample,pixel_size,group\nphotos,2mm,\n")
    segment("--pixel-size t.csv")
    Path("t.csv").write_text("sample,pixel_size,group\nphotos,2mm,=Bar\nb.png,,=BAR\nsouth,,<b>Pool\n")
    assert "3 up to date" in segment("--pixel-size t.csv") and len(stand_in) == 3
    assert sizes_of_groups() == {"'=Bar": (2, 8), "<b>Pool": (1, 7)}
    assert "<b>Pool" not in Path("out/report.html").read_text("utf-8")
    ecpn("measure out --cutoff 13px")
    assert len(rows()) == 2 and rows()[1]["group"] == "'=Bar"
    Path("t.csv").write_text("sample,group\nc,north\n")
    ecpn("measure out --pixel-size t.csv")
    assert sizes_of_groups() == {"north": (3, 15)} and rows()[0]["unit"] == "mm"


def test_folders_of_one_name_stay_apart_and_links_count_where_they_lie(photo, segment):
    photo("2026/bar/a.png", 3)
    photo("2027/bar/b.png", 4)
    elsewhere = photo("c.png", 5).rename("c.png").resolve()
    Path("photos/pool").mkdir()
    Path("photos/pool/c.png").symlink_to(elsewhere)
    segment()
    assert sizes_of_groups() == {"2026/bar": (1, 3), "2027/bar": (1, 4), "pool": (1, 5)}


def test_stacks_in_folders_of_their_own_are_pooled_in_the_one_above(photo, segment):
    for name, count in {"s1/f1": 3, "s1/f2": 5}.items():
        for light in ("ppl", "xpl"):
            photo(f"{name}/{light}.png", count)
    segment("--no-align")
    assert sizes_of_groups() == {"s1": (2, 8)} and "no scale" in rows()[0]["flags"]


def test_the_coarsest_pixel_sets_the_cutoff(sites, segment):
    Path("t.csv").write_text("sample,mm/px\na,1\nb,2\nc,1\n")
    segment("--pixel-size t.csv")
    assert (rows()[0]["cutoff_mm"], rows()[0]["grains_counted"]) == ("24", "5")


def test_a_sample_without_a_scale_is_not_pooled_with_those_that_have_one(sites, segment, ecpn):
    segment()
    ecpn("measure out/a --pixel-size 2mm")
    assert sizes_of_groups()["north"] == (1, 3) and "samples left out" in rows()[0]["flags"]


def test_groups_follow_corrections_but_not_a_changed_table_of_grains(sites, segment, ecpn, erase):
    segment("--pixel-size 2mm")
    first = rows()
    Path("out/b/grains.csv").write_text("label;area_mm2\n1;5\n")
    Path("out/.pooled.json").unlink()
    ecpn("report out")
    assert [float(row["d50_area_mm"]) for row in rows()] == [float(row["d50_area_mm"]) for row in first]
    assert sizes_of_groups()["north"] == (2, 8)
    erase("out/a", 1)
    ecpn("report out")
    assert "edits not measured" in rows()[0]["flags"]
    ecpn("measure out")
    assert sizes_of_groups()["north"] == (2, 7)


def test_unchanged_groups_are_not_read_again(sites, segment, monkeypatch):
    segment()
    before = rows()
    monkeypatch.delattr(pools, "field_of")
    segment()
    assert rows() == before


def test_a_users_table_is_never_lost_under_ours(sites, segment):
    segment()
    Path("out/groups.csv").write_text(mine := "sample,group\na,x\n")
    assert "rename or move yours" in segment("--pixel-size out/groups.csv", status=1)
    segment()
    assert [path.read_text() for path in Path("out").glob("groups.earlier-*")] == [mine]


def test_a_count_is_compared_with_its_group_or_sample_until_its_copy_is_deleted(sites, segment, ecpn):
    stones = "".join(f"{name},{size}\n" for name in ("North", "c.png", "east") for size in (30, 50, 70))
    Path("counts.csv").write_text(f"site,b_axis_mm\n{stones}")
    assert "no sample or group is called 'east'" in segment("--pixel-size 2mm --compare counts.csv")
    ecpn("report out")
    medians = [row for row in rows("comparison.csv") if row["percent"] == "50"]
    assert [(row["group"], row["sample"]) for row in medians] == [("north", ""), ("", "c")]
    assert [float(row["difference_percent"]) for row in medians] == pytest.approx([-20, -20], abs=1.5)
    assert "Compared with counts.csv" in Path("out/report.html").read_text("utf-8")
    Path("out/compared-with.json").unlink()
    ecpn("report out")
    assert not Path("out/comparison.csv").exists()


def test_a_count_that_fits_nothing_is_an_error(sites, segment, ecpn, stand_in):
    Path("counts.csv").write_text("remarks\nnone\n")
    segment("--compare counts.csv", status=1)
    assert not stand_in
    segment("--pixel-size 2mm")
    Path("counts.csv").write_text("b_axis_mm\n30\n50\n70\n")
    assert "which sample or group" in ecpn("report out --compare counts.csv", status=1)


def test_an_array_is_in_no_group(ecpn, pebbles):
    ecpn_jax.segment(pebbles(4)).save("out")
    assert not Path("out/groups.csv").exists()


def test_groups_stay_until_a_table_changes_them(sites, segment, ecpn):
    segment()
    Path("t.csv").write_text("sample,group\nc,north\nc_2,north\n")
    assert "is called 'c_2' (line 3)" in ecpn("measure out --pixel-size t.csv")
    for options in ("", "--cutoff 13px"):
        segment(options)
        assert sizes_of_groups() == {"north": (3, 15)}
    Path("t.csv").write_text("sample,group\nc,\n")
    segment("--pixel-size t.csv")
    assert len(rows()) == 2


def test_a_copy_of_a_samples_folder_counts_once(sites, segment, ecpn):
    segment()
    shutil.copytree("out/a", "out/a - Copy")
    ecpn("report out")
    assert sizes_of_groups()["north"] == (2, 8) and "samples left out" in rows()[0]["flags"]


def test_labels_in_folders_of_sites(ecpn):
    for name, count in {"a/x": 1, "a/y": 2, "b/labels/z": 3, "b/images/z": 3}.items():
        (path := Path("masks", f"{name}.tif")).parent.mkdir(parents=True, exist_ok=True)
        blocks = np.pad(np.arange(1, count + 1, dtype=np.uint16)[None] * 7, 1)
        tifffile.imwrite(path, blocks.repeat(20, axis=0).repeat(20, axis=1))
    ecpn("measure masks -o out --kind instances")
    assert sizes_of_groups() == {"a": (2, 3), "b": (1, 3)}


def test_a_count_that_fits_nothing_spares_the_earlier_one(sites, segment, ecpn):
    for name in ("north", "east"):
        Path(f"{name}.csv").write_text("Station,b_axis_mm\n" + f"{name},30\n{name},50\n{name},70\n")
    segment("--pixel-size 2mm --compare north.csv")
    ecpn("report out --compare east.csv", status=1)
    assert {row["group"] for row in rows("comparison.csv")} == {"north"}
