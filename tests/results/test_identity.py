"""A sample is known by its content: it has one row, and keeps its correction, whatever things are called."""

import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from scipy import ndimage

import ecpn_jax
from ecpn_jax import EcpnError
from ecpn_jax.batch import Method, Options, plan_batch, planning, run_batch
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.io import files
from ecpn_jax.io.parts import Part
from ecpn_jax.results.records import read_record
from ecpn_jax.roles import Role
from ecpn_jax.samples import reading
from ecpn_jax.samples.sample import Frame, Sample
from ecpn_jax.simulation import simulate


@pytest.fixture
def corrected(photo, segment, correct, ecpn):
    """Photos a and b of 6 and 8 grains, of which a is corrected to 5."""
    photo("a.png", 6)
    photo("b.png", 8)
    segment()
    correct("out/a")
    ecpn("measure out")


@pytest.fixture
def frames(ecpn):
    """Saves frames of one field. The plane-light one is narrower, so that it has a grid of its own."""
    stack = simulate(
        1, shape=(192, 224), rock="quartz_sandstone", grain_size_px=30, angles_deg=(0, 30, 60)
    ).stack
    pictures = dict(zip(("xpl0", "xpl30", "xpl60"), stack.crossed, strict=True)) | {
        "ppl": stack.plane[:, :208]
    }
    Path("photos").mkdir()

    def save(*lights):
        for light in lights:
            Image.fromarray(pictures[light]).save(f"photos/s1_{light}.png")

    return save


def swap(one, other):
    for old, new in ((one, "spare"), (other, one), ("spare", other)):
        Path(old).rename(new)


def tag(path):
    """Adds a comment to a JPEG, as a photo manager adds a place or a keyword."""
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[:2] + b"\xff\xfe\x00\x07hello" + content[2:])


def trained_on():
    fields, problems = folder_fields(Path("out"), "auto")
    assert problems == []
    return {field.name: field.load() for field in fields}


def listing():
    return {path: path.stat().st_mtime_ns for path in Path("out").rglob("*")}


@pytest.mark.parametrize("new", ["site1.png", "north/site1.png", "A.png"])
def test_a_renamed_photo_keeps_its_row_and_is_not_segmented_again(corrected, segment, column, stand_in, new):
    os.renames("photos/a.png", Path("photos", new))
    Path("photos/b.png").rename("photos/z.png")
    before = listing()
    assert f"{Path(new).stem}: " in segment("--dry-run")
    assert listing() == before
    printed = segment()
    assert "2 up to date" in printed and f"is now {Path('out/z')}" in printed and len(stand_in) == 2
    assert column() == {Path(new).stem: "5", "z": "8"}
    assert trained_on()[Path(new).stem].truth.labels.max() == 5


def test_an_edit_that_waits_follows_too(photo, segment, correct, column):
    path = photo("a.png", 6)
    segment()
    correct("out/a", "fixed.geojson")
    path.rename("photos/site1.png")
    segment()
    assert column() == {"site1": "5"}


def test_a_folder_that_the_user_renamed_keeps_that_name(corrected, segment, column):
    Path("out/a").rename("out/river bank")
    for old, new in (("a", "a"), ("a", "site1"), ("site1", "site2")):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
        assert "2 up to date" in segment()
        assert column() == {"river bank": "5", "b": "8"}


def test_swapped_names_are_told_even_at_one_size_and_date(photo, segment, correct, column):
    for path in (photo("a.bmp", 6), photo("b.bmp", 8)):
        os.utime(path, (0, 0))
    segment()
    correct("out/a")
    swap("photos/a.bmp", "photos/b.bmp")
    segment()
    assert column() == {"a": "8", "b": "5"}


def test_a_new_photo_may_take_the_name_that_another_gave_up(corrected, photo, segment, column):
    Path("photos/a.png").rename("photos/c.png")
    photo("a.png", 3)
    segment()
    assert column() == {"a": "3", "b": "8", "c": "5"}


def test_a_true_copy_is_a_sample_of_its_own(corrected, segment, column):
    shutil.copy("photos/a.png", "photos/0.png")
    segment()
    assert column() == {"0": "6", "a": "5", "b": "8"}
    Path("photos/a.png").rename("photos/c.png")
    segment()
    assert column() == {"0": "6", "b": "8", "c": "5"}


def test_two_rows_of_one_photo_become_the_corrected_one(corrected, segment, column):
    shutil.copy("photos/a.png", "photos/site1.png")
    segment()
    Path("photos/a.png").unlink()
    assert "retired-results/site1" in segment()
    assert column() == {"b": "8", "site1": "5"}


def test_a_backup_of_a_folder_is_left_alone(corrected, segment, column):
    shutil.copytree("out/a", "out/a - Copy")
    assert "2 up to date" in segment()
    assert list(column()) == ["a", "a - Copy", "b"]


def test_a_photo_is_followed_within_a_copy_of_the_project(corrected, segment, column, monkeypatch):
    for name in ("photos", "out"):
        shutil.copytree(name, f"copy/{name}")
    monkeypatch.chdir("copy")
    Path("photos/a.png").rename("photos/c.png")
    segment()
    assert column() == {"b": "8", "c": "5"}


def test_a_run_killed_while_it_moves_folders_loses_nothing(corrected, segment, column, monkeypatch):
    expected, rename = {"a": "5", "b": "8"}, Path.rename
    for fatal in range(4):
        swap("photos/a.png", "photos/b.png")
        expected, steps = {"a": expected["b"], "b": expected["a"]}, itertools.count()

        def dying(path, target, fatal=fatal, steps=steps):
            if next(steps) == fatal:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", dying)
            segment(status=1)
        segment()
        assert column() == expected


def test_shards_that_start_together_move_each_folder_once(corrected, photo, ecpn, column):
    swap("photos/a.png", "photos/b.png")
    photo("c.png", 2)
    plans = [plan_batch(["photos"], "out", Options(Method("ncut"), shard=(index, 3))) for index in (1, 2, 3)]
    with ThreadPoolExecutor(3) as pool:
        statuses = [outcome.status for share in pool.map(list, map(run_batch, plans)) for outcome in share]
    assert statuses == ["up to date", "up to date", "written"]
    ecpn("report out")
    assert column() == {"a": "8", "b": "5", "c": "2"}


def test_planning_hashes_only_what_may_have_moved(corrected, photo, segment, monkeypatch):
    hashed, checksum = [], files.checksum
    monkeypatch.setattr(files, "checksum", lambda path: hashed.append(path.name) or checksum(path))
    photo("new.bmp", 2)
    segment("--dry-run")
    assert hashed == []
    Path("photos/b.png").rename("photos/z.png")
    segment("--dry-run")
    assert hashed == ["z.png"]


@pytest.mark.parametrize(
    ("first", "added", "removed", "frames_trained_on"),
    [
        (["ppl", "xpl0"], ["xpl30"], [], 3),
        (["ppl"], ["xpl0", "xpl30"], [], 3),
        (["ppl", "xpl0", "xpl30"], [], ["xpl30"], 2),
        (["xpl0", "xpl30", "xpl60"], ["ppl"], [], 3),
        (["xpl0", "xpl30", "xpl60"], ["ppl"], ["xpl60"], 2),
    ],
)
def test_a_correction_outlasts_a_change_of_frames(
    frames, segment, correct, column, first, added, removed, frames_trained_on
):
    frames(*first)
    segment("--pixel-size 2um")
    ((name, count),) = column().items()
    shape = read_record(Path("out", name)).shape
    correct(f"out/{name}")
    frames(*added)
    for light in removed:
        Path(f"photos/s1_{light}.png").unlink()
    assert ("your labels stay on s1_xpl0.png" in segment("--pixel-size 2um")) == ("ppl" in added)
    assert "1 up to date" in segment("--pixel-size 2um")
    assert list(column("corrected").values()) == ["1"] and int(*column().values()) < int(count)
    ((stack, truth, _),) = trained_on().values()
    assert (len(stack.frames), stack.shape, truth.labels.shape) == (frames_trained_on, shape, shape)


def test_a_given_scale_reaches_a_correction_that_stays_on_its_frame(frames, segment, correct, column):
    frames("xpl0", "xpl30")
    segment("--pixel-size 1mm")
    correct(*Path("out").glob("[!.]*/"))
    frames("ppl")
    assert "your labels stay on" in segment("--pixel-size 2um")
    assert list(column("pixel_size_mm").values()) == ["0.002"]


@pytest.mark.parametrize("name", ["a", "site"])
@pytest.mark.parametrize("is_corrected", [True, False])
def test_a_tagged_photo_is_the_same_picture(photo, segment, correct, column, name, is_corrected):
    path = photo("a.jpg", 6)
    segment()
    if is_corrected:
        correct("out/a", "fixed.geojson")
    tag(path)
    path.rename(f"photos/{name}.jpg")
    segment()
    assert column() == {name: "5" if is_corrected else "6"}
    assert "1 up to date" in segment()
    assert not is_corrected or trained_on()[name].truth.labels.max() == 5


def test_planning_decodes_only_for_work_whose_file_has_changed(photo, segment, correct, monkeypatch):
    paths = [photo("a.jpg", 6), photo("b.jpg", 8)]
    segment()
    correct("out/a")
    decoded, read_parts = [], reading.read_parts
    monkeypatch.setattr(
        reading, "read_parts", lambda path, parts: decoded.append(path.name) or read_parts(path, parts)
    )
    tag(paths[1])
    segment("--dry-run")
    assert decoded == []
    tag(paths[0])
    segment("--dry-run")
    assert decoded.count("a.jpg") == 1


def test_work_stays_with_its_field_when_a_page_is_taken_out(segment, correct, column):
    pictures = [simulate(seed, shape=(192, 224), grain_size_px=30).stack.plane for seed in range(3)]
    Path("photos").mkdir()
    tifffile.imwrite("photos/s.tif", np.stack(pictures))
    segment()
    correct("out/s_3")
    Image.fromarray(np.indices((192, 224))[1] < 100).save("out/s_2/mask.png")
    segment()
    before, areas = column(), column("sample_area_px2")
    tifffile.imwrite("photos/s.tif", np.stack(pictures[1:]))
    segment()
    assert column() == {"s_1": before["s_2"], "s_2": before["s_3"]}
    assert column("corrected") == {"s_1": "0", "s_2": "1"}
    assert column("sample_area_px2") == {"s_1": "19200", "s_2": areas["s_3"]}
    assert np.array_equal(trained_on()["s_2"].stack.frames[0], pictures[2])


def test_a_mask_in_a_folder_follows_a_renamed_photo(photo, segment, column):
    Path("masks").mkdir()
    for name in ("a", "typo"):
        Image.fromarray(np.indices((90, 120))[0] < 30).save(f"masks/{name}.png")
    photo("a.png", 6)
    assert "typo.png: this mask fits no sample" in segment("--mask masks")
    for old, new in (("a", "b"), ("b", "c"), ("c", "c")):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
        assert "1 up to date" in segment("--mask masks")
        assert column() == {new: "4"}
    Path("photos/c.png").rename("photos/d.png")
    photo("a.png", 7)
    assert "a.png has this sample's earlier name, but is no longer its mask" in segment("--mask masks")
    assert column() == {"a": "4", "d": "6"}


def test_saving_from_python_spares_the_row_of_a_namesake_that_has_gone(photo, column):
    ecpn_jax.segment(path := photo("a.png", 6), method="ncut").save("out")
    path.unlink()
    with pytest.raises(EcpnError, match="holds the results of"):
        ecpn_jax.segment(photo("day2/a.png", 3), method="ncut").save("out")
    assert column() == {"a": "6"}


def test_a_correction_outlasts_the_frame_that_it_was_drawn_on(frames, segment, correct, column):
    frames("ppl", "xpl0", "xpl30")
    segment()
    correct(*Path("out").glob("[!.]*/"))
    Path("photos/s1_ppl.png").unlink()
    assert "training needs that file" in segment()
    assert list(column("corrected").values()) == ["1"]


def test_a_correction_of_a_map_that_is_now_resampled_stays_on_its_pixels(
    segment, correct, column, pebbles, monkeypatch
):
    Path("photos").mkdir()
    degrees = rasterio.Affine(1e-8, 0, 8, 0, -1e-8, 60)
    with rasterio.open("photos/a.tif", "w", "GTiff", 120, 90, 3, "EPSG:4326", degrees, "uint8") as file:
        file.write(np.moveaxis(pebbles(6), -1, 0))
    with monkeypatch.context() as patch:
        patch.setattr("ecpn_jax.io.georeference._SQUARE_ENOUGH", np.inf)
        segment()
    correct("out/a")
    assert "your labels stay on a.tif" in segment()
    assert "may not be the size that was given" in segment("--pixel-size 9mm", status=1)
    stack, truth, _ = trained_on()["a"]
    assert column() == {"a": "5"} and stack.shape == truth.labels.shape == (90, 120)


def test_files_that_become_one_sample_leave_one_row_and_lose_nothing(frames, segment, correct, column):
    frames("ppl", "xpl0", "xpl30")
    segment("--separate")
    for name in ("s1_ppl", "s1_xpl0"):
        correct(f"out/{name}")
    other = Path("out/s1_xpl0/grains.geojson").read_bytes()
    assert "with your corrections, as retired-results/s1_xpl0" in segment()
    assert list(column("corrected").values()) == ["1"]
    assert Path("out/retired-results/s1_xpl0/grains.geojson").read_bytes() == other
    assert "1 up to date" in segment()
    segment("--separate")
    assert column("corrected") == {"s1_ppl": "1", "s1_xpl0": "1", "s1_xpl30": "0"}
    assert Path("out/s1_xpl0/grains.geojson").read_bytes() == other
    assert [path.name for path in Path("out/retired-results").iterdir()] == ["s1_xpl30"]


def test_the_pages_of_one_file_are_known_apart(ecpn, segment, correct, column, pebbles, monkeypatch):
    def by_page(paths, **_):
        (path,) = Path(*paths).iterdir()
        parts = [Part((90, 120), series=page, scene=str(page)) for page in range(2)]
        whole = Sample(path.stem, (path,), (), path.with_suffix(""))
        return [
            replace(whole, name=f"{path.stem}_{p.scene}", frames=(Frame(path, p, Role()),)) for p in parts
        ]

    Path("photos").mkdir()
    for count in (4, 7):
        tifffile.imwrite("photos/slide.tif", pebbles(count), append=True)
    monkeypatch.setattr(planning, "survey", lambda paths, **_: (by_page(paths), {}))
    segment()
    correct("out/slide_1")
    Path("photos/slide.tif").rename("photos/core.tif")
    segment()
    assert column() == {"core_0": "4", "core_1": "6"}


def test_a_renamed_label_file_keeps_its_row_and_its_correction(ecpn, correct, column, pebbles):
    tifffile.imwrite("a.tif", ndimage.label(pebbles(6)[..., 0] > 127)[0])
    Image.fromarray(pebbles(6)).save("a.jpg")
    ecpn("measure a.tif -o out")
    correct("out/a")
    for suffix in (".tif", ".jpg"):
        Path(f"a{suffix}").rename(f"site1{suffix}")
    ecpn("measure site1.tif -o out")
    assert column() == {"site1": "5"} and list(trained_on()) == ["site1"]


def test_another_tools_labels_of_a_photo_keep_their_own_row(photo, ecpn, segment, column, pebbles):
    tifffile.imwrite("sam.tif", ndimage.label(pebbles(4)[..., 0] > 127)[0])
    ecpn(f"measure sam.tif -o out --image {photo('a.png', 6)}")
    segment()
    assert column() == {"a": "6", "sam": "4"}


def test_saving_from_python_follows_a_renamed_photo(corrected, column):
    early = ecpn_jax.segment("photos/b.png", method="ncut")
    for old, new in ("ac", "bd"):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
    assert ecpn_jax.segment("photos/d.png", method="ncut").save("out") == early.save("out") == Path("out/d")
    assert read_record(Path("out/d")).frames[0].path.name == "d.png"
    result = ecpn_jax.segment("photos/c.png", method="ncut")
    with pytest.raises(EcpnError, match="holds corrections"):
        result.save("out")
    assert np.unique(trained_on()["c"].truth.labels).tolist() == [0, 1, 2, 3, 4, 5]
    result.labels[result.labels > 2] = 0
    result.save("out")
    assert column() == {"c": "2", "d": "8"}
