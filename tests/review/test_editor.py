import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax.batch import Method, Options, segment_all
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.labels.writing import LabelStrips
from ecpn_jax.io.masks import read_labels
from ecpn_jax.labelled import find_labelled
from ecpn_jax.measuring.running import measure_in_place
from ecpn_jax.results.decisions import Decisions, NamedPoint, write_decisions
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.review.edits import heart_of
from ecpn_jax.review.session import Session

SQUARE = [(0, 0), (200, 0), (200, 100), (0, 100)]


def labels_of(out, name="a"):
    return tifffile.imread(out / name / "labels.tif")


def files_of(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.glob("*.*")
        if path.is_file() and path.name != "result.json"
    }


def drop_feature(folder, label):
    document = json.loads((folder / "grains.geojson").read_text())
    document["features"] = [each for each in document["features"] if each["properties"]["label"] != label]
    (folder / "grains.geojson").write_text(json.dumps(document))


def test_an_edit_is_on_disk_at_once_and_training_takes_it(out, open_session, do):
    before = labels_of(out)
    do(open_session(out).editor("a"), "delete", (450, 250))
    assert np.array_equal(labels_of(out), before * (before != before[250, 450]))
    assert [(pair.name, pair.labels.path.name) for pair in find_labelled(out)] == [("a", "labels.tif")]


def test_a_pause_brings_the_tables_exports_and_report_up_to_date(out, open_session, do, read_table):
    session = open_session(out)
    do(editor := session.editor("a"), "delete", (450, 250))
    do(editor, "name", (50, 50), texts=["=quartz"])
    do(editor, "check")
    session.refresher.run()
    assert (session.refresher.is_behind, session.refresher.problem) == (False, "")
    row = read_table(out / "summary.csv")[0]
    assert (row["grains"], row["corrected"], row["checked"]) == ("22", "1", "1")
    assert {row["class"] for row in read_table(out / "a/grains.csv")} == {"", "'=quartz"}
    for export in ("grains.geojson", "rois.zip"):
        assert np.array_equal(read_labels(out / "a" / export), labels_of(out))
    revision = editor.revision
    editor.catch_up()
    assert editor.revision == revision


def test_undoing_all_in_a_later_session_restores_every_file(out, open_session, do, read_table):
    files, rows = files_of(out / "a"), read_table(out / "summary.csv")
    editor = open_session(out).editor("a")
    steps = [
        ("split", [(350, 200), (350, 300)], []),
        ("add", [(250, 150)], []),
        ("leave-out", SQUARE, []),
        ("scale", SQUARE[:2], ["10 cm"]),
        ("name", [(550, 50)], ["chert"]),
        ("quadrat", [(100, 100), (500, 100), (550, 390), (50, 390)], ["1m", "80cm"]),
        ("check", [], []),
    ]
    for action, points, texts in steps:
        do(editor, action, *points, texts=texts)
        measure_in_place(out / "a")
    edited, session = files_of(out / "a"), open_session(out)
    for _ in steps:
        do(session.editor("a"), "undo")
    with pytest.raises(EcpnError, match="nothing to undo"):
        do(session.editor("a"), "undo")
    session.refresher.run()
    assert read_table(out / "summary.csv") == rows
    again = files_of(out / "a")
    assert again.keys() == files.keys()
    assert {name for name in files if again[name] != files[name]} <= {"overlay.jpg", "figure.svg"}
    for _ in steps:
        do(session.editor("a"), "redo")
    assert all(
        files_of(out / "a")[name] == edited[name] for name in ("labels.tif", "mask.png", "review.json")
    )


def test_a_new_edit_ends_what_could_be_redone(out, open_session, do):
    editor = open_session(out).editor("a")
    for action, *points in (("delete", (50, 50)), ("undo",), ("delete", (150, 50))):
        do(editor, action, *points)
    with pytest.raises(EcpnError, match="nothing to redo"):
        do(editor, "redo")


def test_a_stale_tab_may_edit_elsewhere_but_not_what_another_has_changed(out, open_session, do):
    editor = open_session(out).editor("a")
    stale = editor.revision
    do(editor, "merge", (50, 50), (150, 50))
    for refused in (("delete", (50, 50)), ("undo",), ("check",)):
        with pytest.raises(EcpnError, match="Another tab"):
            do(editor, *refused, revision=stale)
    do(editor, "delete", (550, 350), revision=stale)
    assert len(np.unique(labels_of(out))) - 1 == 21


def test_two_servers_keep_each_other_s_edits(out, open_session, do):
    one, other = (open_session(out).editor("a") for _ in range(2))
    do(one, "delete", (50, 50))
    with pytest.raises(EcpnError, match="Another tab or program"):
        do(other, "delete", (150, 50))
    do(other, "delete", (150, 50))
    assert not labels_of(out)[50, [50, 150]].any()


def test_segment_keeps_the_edits_and_the_editor_follows_what_it_replaces(out, open_session, do):
    session = open_session(out)
    do(session.editor("a"), "delete", (50, 50))
    untouched = session.editor("b")
    segment_all([out.parent / "photos"], out, Options(Method(grain_size=40), pixel_size="2mm"))
    for editor in (session.editor("a"), untouched):
        editor.catch_up()
        do(editor, "delete", (150, 50))
        assert editor.statistics.summary()["unit"] == "mm"
    assert not labels_of(out)[50, [50, 150]].any()
    do(session.editor("a"), "undo")
    do(session.editor("a"), "undo")
    assert labels_of(out)[50, [50, 150]].all()


def test_an_edit_waits_for_a_writer_and_then_sees_its_work(out, open_session, do):
    session, is_held, is_wanted = open_session(out), threading.Event(), threading.Event()
    session.refresher.make_way = is_wanted.set
    editor = session.editor("a")

    def write():
        with sample_lock(out / "a"):
            is_held.set()
            is_wanted.wait(30)
            drop_feature(out / "a", 3)
            measure_in_place(out / "a")

    (writer := threading.Thread(target=write)).start()
    is_held.wait(30)
    with pytest.raises(EcpnError, match="Another tab or program"):
        do(editor, "delete", (550, 350))
    writer.join()
    assert 3 not in editor.draft.labels


def test_another_editor_s_correction_is_taken_in_and_undo_does_not_cross_it(out, open_session, do):
    editor = open_session(out).editor("a")
    do(editor, "delete", (550, 350))
    measure_in_place(out / "a")
    drop_feature(out / "a", 3)
    editor.catch_up()
    with pytest.raises(EcpnError, match="nothing to undo"):
        do(editor, "undo")
    do(editor, "delete", (450, 350))
    assert measure_in_place(out / "a").record.summary["grains"] == 20


def test_edits_here_and_in_another_editor_at_once_are_both_kept_and_named(out, open_session, do):
    editor = open_session(out).editor("a")
    do(editor, "delete", (550, 350))
    drop_feature(out / "a", 3)
    files = files_of(out / "a")
    with pytest.raises(EcpnError, match=r"labels\.tif and grains\.geojson were each edited"):
        do(editor, "delete", (450, 350))
    assert files_of(out / "a") == files


def test_an_area_left_out_after_another_editor_s_correction_keeps_its_grains(out, open_session, do):
    drop_feature(out / "a", 23)
    do(editor := open_session(out).editor("a"), "leave-out", *SQUARE)
    assert measure_in_place(out / "a").record.summary["grains"] == 20
    do(editor, "undo")
    assert measure_in_place(out / "a").record.summary["grains"] == 22


def test_a_given_mask_that_is_all_taken_in_stays_so(out, open_session, do, read_table):
    Image.fromarray(np.indices((400, 600))[1] > 100).save(mask := out.parent / "mask.png")
    segment_all([out.parent / "photos/a.png"], out, Options(mask=mask))
    do(open_session(out).editor("a"), "take-in", (-9, -9), (200, -9), (200, 500), (-9, 500))
    segment_all([out.parent / "photos/a.png"], out, Options(mask=mask))
    assert read_table(out / "summary.csv")[0]["grains"] == "23"


def test_tables_that_failed_or_were_left_behind_are_written_later(out, open_session, do, read_table):
    session = open_session(out)
    do(session.editor("a"), "scale", (0, 0), (100, 0), texts=["1 m"], others=[out / "b"])
    do(session.editor("a"), "delete", (50, 50))
    outlines, later = (out / "a/grains.geojson").read_bytes(), open_session(out)
    drop_feature(out / "a", 3)
    later.refresher.run()
    assert "were each edited" in later.refresher.problem
    (out / "a/grains.geojson").write_bytes(outlines)
    later.refresher.run()
    assert [(row["grains"], row["unit"]) for row in read_table(out / "summary.csv")] == [
        ("22", "mm"),
        ("14", "mm"),
    ]
    assert not (later.refresher.problem or open_session(out).refresher.is_behind)


def test_a_damaged_step_ends_undo_and_nothing_else(out, open_session, do):
    do(editor := open_session(out).editor("a"), "delete", (50, 50))
    (step,) = (out / "a/.review").glob("*.done")
    content = step.read_bytes()
    for index in range(0, len(content), 3):
        step.write_bytes(content[:index] + b"\xff" + content[index + 1 :])
        upcoming = editor.history.upcoming(editor.draft.digest, back=True)
        assert upcoming is None or upcoming.patch.after.any()


def test_an_edit_that_cannot_be_saved_does_not_show(out, open_session, do, monkeypatch):
    editor, before = open_session(out).editor("a"), labels_of(out)
    do(editor, "delete", (50, 50))

    def fail(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as full_disk, pytest.raises(OSError, match="No space"):
        full_disk.setattr(LabelStrips, "write", fail)
        do(editor, "delete", (150, 50))
    assert editor.draft.labels[50, 150]
    do(editor, "undo")
    assert np.array_equal(labels_of(out), before)


def test_a_scale_for_the_whole_folder_is_undone_for_all(out, open_session, do, read_table):
    session = open_session(out)
    folder, others = session.beside("a")
    assert (folder.name, [other.name for other in others]) == ("photos", ["b"])
    do(session.editor("a"), "scale", (10, 10), (310, 410), texts=["1 000 mm"], others=[others[0].folder])
    session.refresher.run()
    assert [row["pixel_size_mm"] for row in read_table(out / "summary.csv")] == ["2", "2"]
    do(session.editor("a"), "undo")
    assert not list(out.glob("*/review.json"))


@pytest.mark.parametrize(
    ("text", "cause"), [("10", "with a unit"), ("1,000 mm", "thousands"), ("0 cm", "above zero")]
)
def test_a_length_that_is_unclear_is_refused(out, open_session, do, text, cause):
    with pytest.raises(EcpnError, match=cause):
        do(open_session(out).editor("a"), "scale", (0, 0), (100, 0), texts=[text])


def test_a_class_outlives_a_redrawn_outline(out, open_session, do, read_table):
    editor = open_session(out).editor("a")
    do(editor, "name", (50, 50), (150, 50), texts=["  rock   fragment "])
    do(editor, "name", (150, 50), texts=[""])
    do(editor, "draw", (25, 25), (75, 25), (75, 75), (25, 75))
    measure_in_place(out / "a")
    named = [(row["class"], row["area_px2"]) for row in read_table(out / "a/grains.csv") if row["class"]]
    assert named == [("rock fragment", "2500")]


def test_both_parts_of_a_split_grain_have_its_class(out, open_session, do, read_table):
    do(editor := open_session(out).editor("a"), "name", (550, 350), texts=["quartz"])
    assert do(editor, "split", (540, 300), (540, 399)) == "Split a grain"
    measure_in_place(out / "a")
    assert [row["class"] for row in read_table(out / "a/grains.csv")] == [""] * 22 + ["quartz"] * 2


@pytest.mark.parametrize(
    ("small", "large", "merged"),
    [("mica", "quartz", "quartz"), ("mica", None, "mica"), ("not a grain", None, None)],
)
def test_the_largest_named_part_names_a_merged_grain(out, open_session, do, small, large, merged):
    editor = open_session(out).editor("a")
    for point, name in (((150, 50), large), ((50, 50), small)):
        if name:
            do(editor, "name", point, texts=[name])
    do(editor, "merge", (50, 50), (150, 50))
    assert editor.classes.get(editor.draft.labels[50, 50]) == merged


def test_a_grain_keeps_its_class_when_its_middle_is_left_out(out, open_session, do):
    do(editor := open_session(out).editor("a"), "name", (550, 350), texts=["quartz"])
    do(editor, "leave-out", (535, 335), (565, 335), (565, 365), (535, 365))
    assert list(editor.classes.values()) == ["quartz"]


def test_a_name_is_undone_though_another_program_has_added_one(out, open_session, do):
    do(editor := open_session(out).editor("a"), "name", (550, 350), texts=["quartz"])
    write_decisions(out / "a", Decisions(classes=(*editor.decisions.classes, NamedPoint(50, 50, "mica"))))
    editor.catch_up()
    do(editor, "undo")
    assert list(editor.classes.values()) == ["mica"]


def test_classes_keep_their_keys_in_a_later_session(out, open_session, do):
    session = open_session(out)
    names = [session.classes.add(typed) for typed in ("quartz", "feldspat", "feldspar", " Quartz")]
    assert names[3] == "quartz"
    do(session.editor("a"), "name", (50, 50), texts=["feldspar"])
    do(session.editor("b"), "name", (50, 50), texts=["quartz"])
    assert open_session(out).classes.numbers() == {"quartz": 0, "feldspar": 1}


def test_samples_come_by_doubt_and_checked_ones_last(out, open_session, do):
    session = open_session(out)
    assert [row["name"] for row in session.samples()] == ["b", "a"]
    do(session.editor("b"), "check")
    assert [(row["name"], row["checked"]) for row in session.samples()] == [("a", False), ("b", True)]


def test_without_its_image_a_sample_is_edited_on_its_preview(out, open_session, do):
    shutil.rmtree(out.parent / "photos")
    editor = open_session(out / "a").editor("a")
    with pytest.raises(EcpnError, match="cannot see"):
        editor.backdrop.stack()
    assert "a.png: has moved or changed" in editor.backdrop.problem
    do(editor, "add", (250, 150))
    assert np.count_nonzero(labels_of(out) == labels_of(out)[150, 250]) == pytest.approx(
        np.pi * 28**2, rel=0.1
    )


def test_without_stored_edges_the_model_itself_outlines_a_click(out, open_session, do):
    (out / "a/edges.png").unlink()
    do(open_session(out).editor("a"), "add", (255, 145))
    area = np.count_nonzero(labels_of(out) == labels_of(out)[150, 250])
    assert area == pytest.approx(np.pi * 28**2, rel=0.15)


def test_a_folder_without_results_is_refused(tmp_path):
    for path, cause in ((tmp_path, "holds no results"), (tmp_path / "absent", "no such folder")):
        with pytest.raises(EcpnError, match=cause):
            Session(path)
    assert not list(tmp_path.iterdir())


def test_results_of_the_first_release_are_edited(tmp_path, open_session, do):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/stored.zip", tmp_path)
    session = open_session(tmp_path / "out")
    for name in ("untouched", "edited", "corrected"):
        editor = session.editor(name)
        count = editor.statistics.summary()["grains"]
        do(editor, "delete", heart_of(editor.draft, editor.statistics.table["label"][0]))
        assert measure_in_place(editor.folder).record.summary["grains"] == count - 1
