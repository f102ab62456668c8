"""`ecpn classify`, on photos of pale and red discs."""

import csv
import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from ecpn_jax.classifying.classifier import Classifier, Lesson
from ecpn_jax.classifying.files import load_lessons
from ecpn_jax.errors import EcpnError
from ecpn_jax.pipeline import storing
from ecpn_jax.results.decisions import Decisions, NamedPoint, read_decisions, write_decisions

PALE, RED = "quartz", "lithic"
TRUE = {"a": [PALE, RED] * 4, "b": [RED, RED, PALE] * 3, "c": [PALE, PALE, RED] * 2}
EXAMPLES = [f"{name},{label},{TRUE[name][label - 1]}" for name in "ab" for label in (1, 2, 3)]


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def classes(name, out="out"):
    return [row.get("class") for row in rows(f"{out}/{name}/grains.csv")]


def named(name, out="out"):
    table = rows(f"{out}/{name}/grains.csv")
    return {
        int(row["label"]): row["class"] for row in table if row.get("class") and not row["class_probability"]
    }


def write_table(lines, name="examples.csv"):
    Path(name).write_text("\n".join(["sample,label,class", *lines]), "utf-8")


def classify_in_qupath(name, classes, file="grains.geojson"):
    outlines = json.loads(Path("out", name, "grains.geojson").read_text("utf-8"))["features"]
    for label, class_ in classes.items():
        outlines[label - 1]["properties"]["classification"] = class_ and {"name": class_}
    Path("out", name, file).write_text(json.dumps({"type": "FeatureCollection", "features": outlines}))


@pytest.fixture(autouse=True)
def results(segment, pebbles, plain_features):
    Path("photos").mkdir()
    for name, kinds in TRUE.items():
        photo = pebbles(len(kinds))
        for number, kind in enumerate(kinds):
            cell = photo[30 * (number // 4) :, 30 * (number % 4) :][:30, :30]
            cell[cell[..., 0] > 127] = np.add((220, 200, 180) if kind == PALE else (190, 70, 50), number)
        Image.fromarray(photo).save(f"photos/{name}.png")
    segment()
    write_table(EXAMPLES)


def test_a_table_of_examples_names_every_grain(ecpn, plain_features):
    with mock.patch.object(storing, "write_folder", wraps=storing.write_folder) as writing:
        printed = ecpn("classify out --examples examples.csv")
    assert writing.call_count == len(TRUE)
    assert {name: classes(name) for name in TRUE} == TRUE
    assert (len(named("a")), named("c")) == (3, {})
    assert all(0.5 < float(row["class_probability"]) <= 1 for row in rows("out/c/grains.csv"))
    assert "c: 4 quartz, 2 lithic" in printed and "Holding out each sample, 100% of 6" in printed
    assert json.loads(Path("out/classification.json").read_text())["confusion"] == [[3, 0], [0, 3]]
    shares = {
        row["class"]: row["of_grains_percent"] for row in rows("out/composition.csv") if row["name"] == "c"
    }
    assert float(shares[PALE]) == pytest.approx(200 / 3)

    shutil.rmtree("photos")
    ecpn("classify out")
    assert len(plain_features) == 3


def test_the_accuracy_is_of_samples_that_were_not_learnt_from(ecpn):
    swapped = {PALE: RED, RED: PALE}
    write_table([*EXAMPLES[:3], *(f"b,{label},{swapped[TRUE['b'][label - 1]]}" for label in (1, 2, 3))])
    assert " 0% of 6 examples" in ecpn("classify out --examples examples.csv")


def test_what_is_not_a_grain_leaves_the_statistics_until_it_is_forgotten(ecpn, column):
    write_table([line.replace(RED, "Not a grain") for line in EXAMPLES])
    ecpn("classify out --examples examples.csv")
    assert column() == {"a": "4", "b": "3", "c": "4"}
    assert rows("out/groups.csv")[0]["grains"] == "11"
    ecpn("classify out --forget")
    assert column() == {"a": "7", "b": "7", "c": "6"}
    assert not list(Path("out").glob("classifi*"))


def test_predictions_outlast_new_settings_and_lapse_with_an_outline(ecpn, segment, erase):
    ecpn("classify out --examples examples.csv")
    assert "3 up to date" in segment()
    segment("--pixel-size 1mm")
    ecpn("measure out -o copy")
    assert classes("c") == classes("c", "copy") == TRUE["c"]
    labels = np.array(Image.open("out/c/labels.tif"))
    labels[15, 6] = 0
    Image.fromarray(labels).save("out/c/labels.tif")
    ecpn("measure out")
    assert classes("c") == ["", *TRUE["c"][1:]]
    ecpn("classify out")
    assert classes("c") == TRUE["c"]


def test_a_saved_classifier_names_another_folder_and_stays_with_it(ecpn):
    ecpn("classify out --examples examples.csv")
    ecpn("segment photos/c.png -o other --method ncut")
    shutil.move("out/classifier.safetensors", "mine.safetensors")
    assert b"photos" not in Path("mine.safetensors").read_bytes()
    ecpn("classify other --classifier mine.safetensors")
    assert classes("c", "other") == TRUE["c"]
    Path("mine.safetensors").unlink()
    write_table(["c,1,Quartz"])
    assert "7 grains in 3 samples, with those of mine.safetensors" in ecpn(
        "classify other --examples examples.csv"
    )
    assert set(classes("c", "other")) == {"Quartz", RED}


@pytest.mark.parametrize("content", [b"", b"\x80\x04not a classifier", None])
def test_a_damaged_classifier_is_refused(ecpn, content):
    ecpn("classify out --examples examples.csv")
    whole = Path("out/classifier.safetensors").read_bytes()
    Path("bad").write_bytes(whole[:-9] if content is None else content)
    with pytest.raises(EcpnError, match="damaged"):
        load_lessons(Path("bad"))


def test_classes_from_qupath_reach_the_table_and_can_be_taken_back(ecpn):
    classify_in_qupath("a", {1: PALE, 2: RED, 3: RED})
    ecpn("measure out")
    assert named("a") == {1: PALE, 2: RED, 3: RED}
    classify_in_qupath("a", {3: None})
    ecpn("classify out")
    assert (named("a"), classes("a"), classes("b")) == ({1: PALE, 2: RED}, TRUE["a"], TRUE["b"])
    ecpn("measure out/a/grains.geojson -o fresh")
    assert named("a", "fresh") == {1: PALE, 2: RED}


def test_exports_never_turn_a_prediction_into_an_example(ecpn):
    ecpn("classify out --examples examples.csv")
    classify_in_qupath("a", {8: "mica"}, "mine.geojson")
    ecpn("classify out")
    assert named("a") == {1: PALE, 2: RED, 3: PALE, 8: "mica"}


def test_a_changed_table_replaces_its_earlier_rows_and_the_same_one_undoes_nothing(ecpn):
    write_table([*EXAMPLES, "c,1,mica"])
    ecpn("classify out --examples examples.csv")
    decisions = read_decisions(Path("out/a"))
    in_review = (*decisions.classes, NamedPoint(15, 15, "feldspar"))
    write_decisions(Path("out/a"), Decisions(classes=in_review, read_from=decisions.read_from))
    write_table(EXAMPLES)
    ecpn("classify out --examples examples.csv")
    assert (named("a")[1], named("c")) == ("feldspar", {})


def test_only_the_changed_rows_of_a_copy_of_grains_csv_are_examples(ecpn):
    ecpn("classify out --examples examples.csv")
    Path("out/c/mine.csv").write_text(Path("out/c/grains.csv").read_text().replace(PALE, "mica", 1))
    for _ in range(2):
        ecpn("classify out --examples out/c/mine.csv")
        assert named("c") == {1: "mica"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("d,1,quartz", "row 8: there is no sample 'd'"),
        ("c,7,quartz", "row 8: c has no grain 7"),
        ("A.PNG,1,mica", "row 8: that grain has another class in row 2"),
    ],
)
def test_a_faulty_table_changes_nothing(ecpn, line, cause):
    write_table([*EXAMPLES, line])
    assert cause in ecpn("classify out --examples examples.csv", status=1)
    assert not list(Path("out").glob("*/review.json"))


def test_one_class_is_too_few_but_reaches_the_table(ecpn):
    assert "no grain has a class yet" in ecpn("classify out", status=1)
    write_table(["a,1,quartz", "a,3,Quartz"])
    assert "all the named grains are 'quartz'" in ecpn("classify out --examples examples.csv", status=1)
    assert len(named("a")) == 2


def test_a_sample_without_its_image_fails_alone(ecpn):
    Path("photos/c.png").unlink()
    assert "c.png: has moved or changed" in ecpn("classify out --examples examples.csv", status=1)
    assert (classes("b"), set(classes("c"))) == (TRUE["b"], {None})


def test_samples_are_classified_by_the_frames_that_they_share_with_the_examples():
    def lesson(picture, count, *blocks):
        features = {name: np.arange(count, dtype=np.float32)[:, None] % 2 for name in blocks}
        return Lesson(picture, np.arange(count), np.resize([PALE, RED], count), np.ones(count), features)

    learner = Classifier([lesson("a", 20, "shape", "plane", "crossed"), lesson("b", 2, "shape", "plane")])
    assert learner.blocks_for(["shape", "plane", "crossed", "angles"]) == {"shape", "plane", "crossed"}
    assert learner.blocks_for(["shape", "plane"]) == {"shape", "plane"}
    assert len(learner.trial().names) == 22
    with pytest.raises(EcpnError, match="same light"):
        learner.blocks_for(["shape", "other"])


def test_a_new_row_moves_no_earlier_name_to_a_renumbered_grain(ecpn):
    ecpn("classify out --examples examples.csv")
    labels = np.array(Image.open("out/a/labels.tif"))
    Image.fromarray(np.where(labels > 0, 9 - labels, 0)).save("out/a/labels.tif")
    ecpn("measure out")
    write_table([*EXAMPLES, "a,4,quartz"])
    ecpn("classify out --examples examples.csv")
    assert named("a") == {8: PALE, 7: RED, 6: PALE, 4: PALE}


def test_another_table_of_the_same_name_adds_its_examples(ecpn):
    ecpn("classify out --examples examples.csv")
    Path("later").mkdir()
    write_table(["c,1,quartz"], "later/examples.csv")
    assert "from 7 grains" in ecpn("classify out --examples later/examples.csv")


def test_a_class_is_taken_off_by_a_later_export_under_another_name(ecpn):
    classify_in_qupath("a", {1: PALE, 2: RED}, "first.geojson")
    ecpn("measure out")
    classify_in_qupath("a", {2: None}, "second.geojson")
    ecpn("measure out")
    assert named("a") == {1: PALE}


def test_no_accuracy_is_given_if_most_examples_cannot_be_tried(ecpn):
    write_table(EXAMPLES[:4])
    assert "cannot be told" in ecpn("classify out --examples examples.csv")


def test_predictions_go_when_their_examples_do(ecpn):
    ecpn("classify out --examples examples.csv")
    write_table(EXAMPLES[:1])
    ecpn("classify out --examples examples.csv", status=1)
    assert set(classes("c")) == {None} and not Path("out/classification.json").exists()


def test_a_scale_needs_no_new_look_at_the_images(ecpn):
    ecpn("classify out --examples examples.csv")
    shutil.rmtree("photos")
    ecpn("measure out --pixel-size 1mm")
    ecpn("classify out")
    assert classes("c") == TRUE["c"]
