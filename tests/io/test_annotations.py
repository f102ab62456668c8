"""labelme and COCO files, as the tools lay them out."""

import base64
import json
from pathlib import Path

import imagecodecs
import numpy as np
import pycocotools.mask
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from ecpn_jax import EcpnError
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.evaluation import evaluate
from ecpn_jax.io.masks import read_truth
from ecpn_jax.measuring.files import find_label_files
from ecpn_jax.measuring.request import Request
from ecpn_jax.measuring.running import measure_files
from ecpn_jax.segmenters.method import Method

COUNTS = {"a.png": 3, "b.png": 5}


def saved(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def runs(mask):
    packed = pycocotools.mask.encode(np.asfortranarray(mask, np.uint8))
    return {"size": packed["size"], "counts": packed["counts"].decode()}


def coco(labels_by_name):
    images = [
        {"id": n, "file_name": name, "height": len(labels), "width": labels.shape[1]}
        for n, (name, labels) in enumerate(labels_by_name.items())
    ]
    annotations = [
        {"image_id": n, "segmentation": runs(labels == grain), "iscrowd": int(grain < 0)}
        for n, labels in enumerate(labels_by_name.values())
        for grain in np.unique(labels[labels != 0])
    ]
    return {"images": images, "annotations": annotations}


def labelme(*shapes):
    return {"shapes": [{"label": "grain", **shape} for shape in shapes], "imageHeight": 90, "imageWidth": 120}


def painted(mask):
    rows, columns = ndimage.find_objects(mask.astype(int))[0]
    picture = base64.b64encode(imagecodecs.png_encode(mask[rows, columns].astype(np.uint8))).decode()
    return {
        "shape_type": "mask",
        "points": [[columns.start, rows.start], [columns.stop - 1, rows.stop - 1]],
        "mask": picture,
    }


@pytest.mark.parametrize("seed", range(4))
def test_run_lengths_read_as_pycocotools_wrote_them(tmp_path, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 70)), (seed * 4, 1))
    labels = np.digitize(noise, np.quantile(noise, [0.1, 0.3, 0.4, 0.8])) - 1
    assert (read_truth(saved(tmp_path / "a.json", coco({"a.png": labels}))).labels == labels).all()


def test_coco_polygons_and_plain_run_lengths(tmp_path):
    document = coco({"a.png": np.zeros((10, 20), int)})
    outlines = [
        [[1, 1, 5, 1, 5, 4, 1, 4], [7, 1, 9, 1, 9, 2, 7, 2]],
        {"size": [10, 20], "counts": [155, 20, 25]},
    ]
    document["annotations"] = [{"image_id": 0, "segmentation": outline} for outline in outlines]
    assert np.bincount(read_truth(saved(tmp_path / "a.json", document)).labels.ravel()).tolist() == [
        166,
        14,
        20,
    ]


def test_labelme_shapes(tmp_path):
    document = labelme(
        {"points": [[0, 0], [20, 0], [20, 10], [0, 10]], "group_id": 0},
        {"points": [[40, 20], [30, 10]], "shape_type": "rectangle", "group_id": 0},
        {"points": [[60, 50], [72, 66]], "shape_type": "circle"},
        {"points": [[0, 80], [99, 80], [99, 85]], "shape_type": "linestrip"},
        {"points": [[100, 0], [110, 5]], "shape_type": "rectangle", "label": "__ignore__"},
    )
    values, areas = np.unique(read_truth(saved(tmp_path / "a.json", document)).labels, return_counts=True)
    assert values.tolist() == [-1, 0, 1, 2] and areas[[0, 2, 3]] == pytest.approx(
        [50, 300, 400 * np.pi], rel=0.01
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (
            {**coco({"a": np.eye(3)}), "annotations": [{"id": 7, "image_id": 0, "bbox": [0, 0, 1, 1]}]},
            "only a box",
        ),
        ({**coco({"a": np.eye(3)}), "annotations": coco({"a": np.eye(4)})["annotations"]}, "does not fit"),
        (coco({"a": np.eye(3), "b": np.eye(3)}), "lists 2 images"),
        ({"shapes": []}, "lacks 'imageWidth'"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, document, cause):
    with pytest.raises(EcpnError, match=f"a.json: .*{cause}"):
        read_truth(saved(tmp_path / "a.json", document))


@pytest.mark.parametrize(
    ("images", "files"),
    [
        (".", "{}.json"),
        ("images", "labels/{}.json"),
        (".", "_annotations.coco.json"),
        ("images", "annotations/instances.json"),
        ("images", "labels/all.json"),
    ],
)
def test_sets_are_measured_scored_and_trained_on(tmp_path, monkeypatch, pebbles, stand_in, images, files):
    monkeypatch.chdir(tmp_path)
    Path("set", images).mkdir(parents=True)
    truth = {name: ndimage.label(pebbles(count)[..., 0] > 127)[0] for name, count in COUNTS.items()}
    for name, count in COUNTS.items():
        Image.fromarray(pebbles(count)).save(Path("set", images, name))
        shapes = (painted(truth[name] == grain) for grain in range(1, count + 1))
        path = saved(Path("set", files.format(name[0])), labelme(*shapes) if "{}" in files else coco(truth))
    fields, problems = folder_fields(Path("set"), "auto")
    assert not problems and [field.load().truth.labels.max() for field in fields] == [3, 5]
    assert evaluate(Path("set"), Method("ncut")).overall.scores["grain_pq"] == 1
    for _ in range(2):
        outcomes = list(measure_files(find_label_files([path.parent]), Path("out"), Request()))
        assert [(o.name, o.record.frames[0].path.name) for o in outcomes] == [("a", "a.png"), ("b", "b.png")]
    assert all((tifffile.imread(f"out/{name[0]}/labels.tif") == truth[name]).all() for name in COUNTS)


def test_frames_with_labels_of_their_own_stay_apart(tmp_path, crops):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    for name, path in zip("ab", sorted((crops / "sections/loose_sand").glob("*.jpg")), strict=False):
        (tmp_path / f"images/{name}.jpg").symlink_to(path)
    for name, count in (("a", 1), ("b", 2)):
        (tmp_path / f"labels/{name}.tif").touch()
        fields, problems = folder_fields(tmp_path, "auto")
        assert (len(fields), problems) == (count, [])
    (tmp_path / "labels/a.tif").unlink()
    assert "b.tif: is of a later frame" in folder_fields(tmp_path, "auto")[1][0]
