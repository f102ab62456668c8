import csv
import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

from ecpn_jax import Conventions, EcpnError, segment
from ecpn_jax.batch import Method
from ecpn_jax.cli import app
from ecpn_jax.evaluation import evaluate
from ecpn_jax.results.records import read_record

pytestmark = pytest.mark.usefixtures("stand_in")

KEEP = np.indices((90, 120))[0] < 75


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch, pebbles):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(pebbles(7)).save("a.png")
    Image.fromarray(KEEP).save("keep.png")


def ecpn(command):
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert done.exit_code == 0, done.output


def rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def as_written(value):
    return value if isinstance(value, str) else "" if value is None else f"{value:.7g}"


def test_python_and_the_command_give_the_same_numbers_and_files(tmp_path):
    ecpn("segment a.png -o out --method ncut --pixel-size 2mm --mask keep.png --axis a_axis")
    result = segment(
        "a.png", method="ncut", pixel_size="2mm", mask="keep.png", conventions=Conventions("a_axis")
    )
    assert [{key: as_written(value) for key, value in result.summary.items()}] == [
        {key: cell.lstrip("'") for key, cell in row.items()} for row in rows("out/summary.csv")
    ]
    assert list(result.table) == list(rows("out/a/grains.csv")[0])
    assert (result.flags, result.pixel_size_mm, result.scale_source) == (["few grains"], 2, "typed")
    np.testing.assert_array_equal(result.mask, KEEP)
    assert result.save(tmp_path / "saved") == tmp_path / "saved/a"
    for path in (tmp_path / "out").rglob("[!.]*.*"):
        if path.name not in ("result.json", "report.html", "ecpn-results.json"):
            assert path.read_bytes() == (tmp_path / "saved" / path.relative_to(tmp_path / "out")).read_bytes()


def test_it_is_still_three_things(pebbles):
    result = segment(pebbles(), method="ncut")
    labels, edges, table = result
    assert labels is result[0] is result.labels and edges is result.edges and table is result[-1]
    assert len(result) == 3 and result.mask.all() and result.pixel_size_mm is None


def test_a_notebook_shows_the_outlines_on_the_photo(pebbles):
    result = segment(pebbles(), method="ncut")
    picture = np.asarray(Image.open(io.BytesIO(result._repr_png_())))
    assert picture[15, 15].tolist() == [220, 200, 180] and picture[15, 6].tolist() == [255, 214, 10]
    assert "5 grains; D50" in repr(result)


def test_saved_arrays_never_replace_one_another_and_can_be_corrected(pebbles):
    for _ in range(2):
        segment(pebbles(3), method="ncut").save("out")
    with pytest.raises(EcpnError, match="another array"):
        segment(pebbles(4), method="ncut").save("out")
    folder = segment(pebbles(4), method="ncut").save("out", name="b")
    labels = tifffile.imread(folder / "labels.tif")
    tifffile.imwrite(folder / "labels.tif", labels * (labels != 1))
    with pytest.raises(EcpnError, match="holds corrections"):
        segment(pebbles(4), method="ncut").save("out", name="b")
    ecpn("measure out")
    assert [(row["sample"], row["grains"]) for row in rows("out/summary.csv")] == [("array", "3"), ("b", "3")]
    assert Image.open(folder / "overlay.jpg").getpixel((15, 15)) == pytest.approx((220, 200, 180), abs=9)
    with pytest.raises(EcpnError, match="cannot name"):
        segment(pebbles(), method="ncut").save("out", name="../elsewhere")


def test_labels_changed_in_python_are_saved_as_a_correction(tmp_path):
    result = segment("a.png", method="ncut", mask=KEEP)
    result.labels[80:] = 99  # off the sample
    for deleted, left in ((2, 6), (3, 5)):
        result.labels[result.labels == deleted] = 0
        assert result.measured_again().summary["grains"] == left
        result.save("out")
    ecpn("segment a.png -o out --method ncut")
    assert [(row["grains"], row["corrected"]) for row in rows("out/summary.csv")] == [("5", "1")]
    (replaced,) = tmp_path.glob("out/a/labels.earlier-*.tif")
    assert np.unique(tifffile.imread(replaced)).tolist() == [0, 1, 3, 4, 5, 6, 7]


def test_a_result_outlives_the_working_folder_and_the_callers_array(tmp_path, monkeypatch, pebbles):
    photo = pebbles()
    of_file, of_array = segment("a.png", method="ncut"), segment(photo, method="ncut")
    photo[:] = 0
    assert of_array.overlay().getpixel((15, 15)) == (220, 200, 180)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert read_record(of_file.save("out")).frames[0].path == tmp_path.resolve() / "a.png"


def test_an_arrays_results_can_be_given_their_image_file(pebbles):
    segment(pebbles(7), method="ncut").save("out")
    ecpn("measure out --image a.png")
    assert evaluate("out", Method("ncut")).overall.scores["grain_f1"] == 1


def test_facts_follow_their_grains_through_corrections(tmp_path, monkeypatch):
    def with_minerals(method, pixel_size_mm, segmenter=Method.segmenter):
        minerals = {"mineral": np.array(["quartz", "=calcite", *"cdefg"])}
        return lambda stack: replace(segmenter(method, pixel_size_mm)(stack), facts=minerals)

    def facts():
        return {int(row["label"]): (row["confidence"], row["mineral"]) for row in rows("out/a/grains.csv")}

    monkeypatch.setattr(Method, "segmenter", with_minerals)
    ecpn("segment a.png -o out --method ncut")
    first, labels = facts(), tifffile.imread("out/a/labels.tif")
    assert (first[1], first[2][1]) == (("0.7", "quartz"), "'=calcite")
    edited = np.select([labels == 1, labels == 2], [0, 90], labels)
    edited[15, 75] = 0  # a hole at grain 3's centre, which moves no centroid
    tifffile.imwrite("out/a/labels.tif", edited)
    (tmp_path / "out/a/grains.csv").write_text("saved again;by a spreadsheet")
    for command in ("measure out", "segment a.png -o out --method gl-slic"):
        ecpn(command)
        assert facts() == {3: ("", ""), **{n: first[n] for n in range(4, 8)}, 90: first[2]}
    tifffile.imwrite("out/a/labels.tif", labels)
    ecpn("measure out")
    assert facts() == first


def test_a_plain_import_leads_everywhere_and_loads_nothing():
    script = """
import sys, ecpn_jax
assert "numpy" not in sys.modules and {"segment", "predict_maps", "models"} <= set(dir(ecpn_jax))
ecpn_jax.models.ECPN, ecpn_jax.io.masks.read_labels, ecpn_jax.weights.load_weights, ecpn_jax.training.losses
for name in dir(ecpn_jax):
    getattr(ecpn_jax, name)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
