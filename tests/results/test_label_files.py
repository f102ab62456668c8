"""A label file repeats, replaces or corrects the results of its name, or is of another picture."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage


@pytest.fixture
def label_file(ecpn, pebbles):
    """Saves the labels of so many pebbles. Shifted, they lie on none of the others."""

    def save(name, count, shift=0, **options):
        labels = ndimage.label(pebbles(count)[..., 0] > 127)[0]
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(np.roll(labels, shift, axis=0).astype(np.uint16)).save(name, **options)

    return save


def save_coco(path, counts, top=5):
    images = [{"id": name, "file_name": f"{name}.jpg", "width": 120, "height": 90} for name in counts]
    boxes = [(name, 5 + 20 * n) for name, count in counts.items() for n in range(count)]
    annotations = [
        {"id": n, "image_id": name, "segmentation": [[x, top, x + 15, top, x + 15, top + 20, x, top + 20]]}
        for n, (name, x) in enumerate(boxes)
    ]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"images": images, "annotations": annotations, "categories": []}))


def test_a_correction_counts_until_its_own_entry_in_a_coco_file_changes(ecpn, correct, column):
    save_coco("ann.json", {"a": 5})
    ecpn("measure ann.json -o out")
    correct("out/a", "fixed.geojson")
    ecpn("measure out")
    save_coco("ann.json", {"b": 3, "a": 5})
    ecpn("measure ann.json -o out")
    assert column() == {"a": "4", "b": "3"}
    save_coco("ann.json", {"b": 3, "a": 2})
    assert "fixed.geojson: is kept, but other labels now take its place" in ecpn("measure ann.json -o out")
    assert column() == {"a": "2", "b": "3"}
    ecpn("measure out/a/fixed.geojson")
    assert column() == {"a": "4", "b": "3"}


def test_entries_of_one_name_in_two_coco_files_keep_their_rows(ecpn, column):
    save_coco("day1/ann.json", {"a": 5})
    save_coco("day2/ann.json", {"a": 3}, top=50)
    for day in (1, 2, 2, 1):
        ecpn(f"measure day{day}/ann.json -o out")
    assert column() == {"a": "5", "day2_a": "3"}


def test_an_edit_outlasts_a_new_save_of_the_labels_and_is_named_when_they_change(
    label_file, ecpn, correct, column
):
    label_file("a.png", 6)
    ecpn("measure a.png -o out")
    correct("out/a", "fixed.geojson")
    label_file("a.png", 6, compress_level=0)
    ecpn("measure a.png -o out")
    assert column() == {"a": "5"}
    correct("out/a", "later.geojson")
    label_file("a.png", 3, shift=15)
    printed = ecpn("measure a.png -o out")
    assert "fixed.geojson: is kept" in printed and "later.geojson: is kept" in printed
    assert column() == {"a": "3"}


def test_a_correction_outlasts_segmenting_and_then_the_same_labels(
    label_file, photo, segment, ecpn, correct, column
):
    photo("a.png", 6)
    label_file("a.tif", 6)
    ecpn("measure a.tif -o out --image photos/a.png")
    correct("out/a", "fixed.geojson")
    segment()
    ecpn("measure a.tif -o out --image photos/a.png")
    assert column() == {"a": "5"}


def test_labels_of_another_picture_get_a_row_of_their_own(label_file, ecpn, correct, column):
    label_file("p/a.png", 6)
    ecpn("measure p -o out")
    correct("out/a", "fixed.geojson")
    Path("p").rename("day1")
    label_file("q/a.png", 3, shift=15)
    assert "seems to be of another picture than 'a'" in ecpn("measure q -o out")
    for folder in ("day1", "q"):
        ecpn(f"measure {folder} -o out")
        assert column() == {"a": "5", "q_a": "3"}


@pytest.mark.parametrize(
    ("shift", "pebbles_beside", "expected"),
    [
        (0, None, {"a": "3"}),
        (15, None, {"a": "6", "q_a": "3"}),
        (15, 6, {"a": "3"}),
        (0, 3, {"a": "6", "q_a": "3"}),
    ],
)
def test_labels_correct_a_photo_if_they_come_with_it_or_else_lie_on_its_grains(
    label_file, photo, segment, ecpn, column, pebbles, shift, pebbles_beside, expected
):
    photo("a.jpg", 6)
    segment()
    label_file("q/a.tif", 3, shift)
    if pebbles_beside:
        Image.fromarray(pebbles(pebbles_beside)).save("q/a.jpg", comment="a copy")
    ecpn("measure q/a.tif -o out")
    assert column() == expected


def test_a_correction_saved_elsewhere_counts_for_another_tools_labels(label_file, ecpn, correct, column):
    label_file("p/a.png", 6)
    ecpn("measure p -o out --pixel-size 2mm")
    correct("out/a", "../../a.geojson")
    assert "measured as your correction" in ecpn("measure a.geojson -o out")
    ecpn("measure p -o out")
    assert (column(), column("corrected"), column("pixel_size_mm")) == ({"a": "5"}, {"a": "1"}, {"a": "2"})


def test_a_deleted_correction_that_still_counts_is_named(photo, segment, ecpn, correct, column):
    photo("a.png", 6)
    segment()
    for name in ("v1.geojson", "v2.geojson"):
        correct("out/a", name)
        ecpn("measure out")
    Path("out/a/v2.geojson").unlink()
    printed = ecpn("measure out")
    assert "v2.geojson: is gone, but its grains still count" in printed and "back to v1.geojson" in printed
    assert column() == {"a": "4"}
    ecpn("measure out/a/v1.geojson")
    assert column() == {"a": "5"}
